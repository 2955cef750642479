// The maps of clusters, the plots and the decision page, as a reader meets them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NARROW, ROOT, WIDE, openReport, overflow, topo, write } from "./browser.mjs";

const file = (path) => join(ROOT, path);
const QUOTES = ["a", "b", "c"].map((name) => file(`docs/quotes/${name}.toml`));
const CHAT = file("docs/examples/chat.toml");
const DUMP = file("tests/fabrics/ibnetdiscover.txt");
const LOG = file("tests/logs/all-reduce.log");
const TRAIN = ["train", "dgx-h100", "--nodes", "4", "--model", "llama-3-70b", "--sequence", "4096", "--batch", "64"];
const HOSTILE = "<img src=x onerror=alert(1)>&'";
/** A4 less its margins. */
const PAPER = { width: 700, height: 1000 };
const PAGES = {
  "a cluster": ["show", "superpod-h100", "--fail", "n37/nic3"],
  "a rack": ["show", "gb200-nvl72"],
  "a dump": ["fabric", DUMP],
  "a dump with hosts": ["show", DUMP, "--hosts", "dgx-a100"],
  "a collective": ["collective", "dgx-h100", "all-reduce"],
  "a log": ["verify", "dgx-a100", LOG],
  training: TRAIN,
  serving: ["serve", "l40s-2-2-4", "hgx-a100", "--model", "llama-3-70b", "--input", "2048", "--output", "128"],
  quotes: ["diff", ...QUOTES, "--spec", CHAT],
  designs: ["size", "--spec", CHAT, "--from", QUOTES[0], QUOTES[1]],
};

const tile = (page, name) => page.locator(`.tile[data-selector="${name}"]`);
const titles = (page, selector) => page.$$eval(selector, (tiles) => tiles.map((it) => it.title));
const lead = (page) => page.locator(".lead").first().textContent();
const shownPicture = (page) => page.locator("[data-drawn]:visible figcaption strong").textContent();

async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.keyboard.press("Enter");
}

/** The labels of maps and plots that are under 10 px, cut off by their box, or on top of another. */
function unreadableLabels(page) {
  return page.$$eval(".plot text, .tile, .tile small", (labels) => {
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
    const isUnreadable = (label) => {
      if (parseFloat(getComputedStyle(label).fontSize) * (label.getScreenCTM?.().a ?? 1) < 10) return true;
      const plot = label.closest(".scroll");
      if (!plot) return false;
      const [box, frame] = [label.getBoundingClientRect(), plot.getBoundingClientRect()];
      const others = [...plot.querySelectorAll("text")].filter((other) => other !== label);
      const isCut = box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
      return isCut || others.some((other) => overlap(box, other.getBoundingClientRect()));
    };
    return labels.filter(isUnreadable).map((label) => label.textContent);
  });
}

/** A list of cables: units of 32 hosts on 8 rails, under 4 spines. */
function railFabric(units) {
  const lines = ["#StartDevice,StartPort,EndDevice,EndPort,Speed"];
  for (let leaf = 0; leaf < units * 8; leaf++) {
    for (let port = 0; port < 32; port++) {
      const host = `gpu${String(Math.floor(leaf / 8) * 32 + port).padStart(3, "0")}`;
      const speed = host === "gpu300" && leaf % 8 === 5 ? "100G" : "400G";
      lines.push(`leaf${leaf},Port ${port + 1},${host},${host} mlx5_${leaf % 8},${speed}`);
    }
    for (let spine = 0; spine < 4; spine++) lines.push(`leaf${leaf},Port ${spine + 33},spine${spine},Port ${leaf + 1},400G`);
  }
  return write("cables.csv", lines.join("\n") + "\n");
}

for (const [name, words] of Object.entries(PAGES)) {
  test(`the page of ${name} fits a desk, a phone and paper`, async (t) => {
    const page = await openReport(t, words);
    assert.ok((await page.locator(".map, .plot").count()) > 0);
    for (const viewport of [WIDE, NARROW]) {
      await page.setViewportSize(viewport);
      assert.equal(await overflow(page), 0);
      assert.deepEqual(await unreadableLabels(page), []);
    }
    assert.doesNotMatch(await page.locator("main").innerText(), /`|NaN/);

    await page.setViewportSize(PAPER);
    await page.emulateMedia({ media: "print" });
    const boxes = await page.$$eval(".tile, .plot svg, th, td", (all) => all.map((it) => it.getBoundingClientRect().toJSON()));
    assert.ok(boxes.every((box) => box.right <= PAPER.width + 1));
    assert.equal(await page.locator(".tile:not(:visible)").count(), 0);
  });
}

test("a cluster shows its faults, and a host leads to the picture of its kind", async (t) => {
  const page = await openReport(t, [...PAGES["a cluster"], "--fail", "n70", "--fail", "spine3"]);
  assert.deepEqual(await titles(page, ".tile.bad"), ["spine3", "n37", "n70"]);
  assert.equal(await page.locator(".group").count(), 4);
  assert.equal(await tile(page, "leaf11").locator("small").textContent(), "nic3");
  assert.match(await shownPicture(page), /n37,/);

  await tile(page, "n100").click();
  assert.match(await shownPicture(page), /n0,/);
  assert.deepEqual(await titles(page, ".group .cabled"), [24, 25, 26, 27, 28, 29, 30, 31].map((n) => `leaf${n}`));

  await search(page, "N37");
  assert.match(await shownPicture(page), /n37,/);
  assert.match(await page.locator(".details tr.faulty").innerText(), /nic3\s+leaf11\s+.*down/);
  await page.getByRole("button", { name: "Look inside it" }).click();
  assert.equal(await page.locator("[data-drawn]:visible .scroll:focus").count(), 1);
});

test("a warning about every node leaves the odd one to stand out", async (t) => {
  const page = await openReport(t, ["show", "hgx-a100", "--nodes", "6", "--set", "n*/nic*.speed=400Gbps", "--fail", "n4/gpu0"]);
  assert.ok((await page.locator(".items .doubtful").count()) > 0);
  assert.deepEqual(await titles(page, ".tile.bad, .tile.doubtful"), ["n4"]);
});

test("a map works by keyboard", async (t) => {
  const page = await openReport(t, PAGES["a rack"], { viewport: NARROW });
  await page.getByRole("searchbox").focus();
  for (const key of ["Tab", "Tab", "Tab", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await titles(page, ".picked"), ["n2"]);
  assert.equal(await page.locator(".scale-up .cabled").count(), 18);
  assert.equal(await overflow(page), 0);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".picked, .tile.cabled, .strands").count(), 0);
});

test("one host is found among 4,096 adapters, and only its cables are drawn", async (t) => {
  const page = await openReport(t, ["fabric", railFabric(16)]);
  assert.equal(await page.locator(".hosts .tile").count(), 512);
  assert.deepEqual(await titles(page, ".tile.doubtful, .tile.bad"), ["gpu300"]);
  await page.getByRole("searchbox").fill("gpu30");
  assert.equal(await page.locator(".found").count(), 10);
  await search(page, "gpu300");
  assert.equal(await page.locator(".strands line").count(), 8);
  assert.match(await page.locator(".details tr.faulty").innerText(), /mlx5_5\s+leaf77\s+13\s+100 Gb\/s/);
  const box = await page.locator(".picked").boundingBox();
  assert.ok(box.y >= 0 && box.y < WIDE.height, "it is scrolled into view");
  await search(page, "no such host");
  assert.match(await page.locator(".details").innerText(), /^0 found/);
});

test("--fail takes the selectors of a dump's tiles, and its node has a block for each tier", async (t) => {
  const dump = write("odd.csv", readFileSync(file("tests/fabrics/cables.csv"), "utf8").replace(/leaf(\d)/g, "$1.edge"));
  const bare = await openReport(t, ["show", dump]);
  const selectors = await bare.$$eval(".tile", (tiles) => tiles.map((it) => [it.title, it.dataset.selector]));
  const failed = selectors.filter(([name]) => ["1.edge", "gpu01"].includes(name));
  const page = await openReport(t, ["show", dump, "--hosts", "dgx-a100", ...failed.flatMap(([, it]) => ["--fail", it])]);
  assert.deepEqual(await titles(page, ".tile[aria-label$=failed]"), ["1.edge", "gpu01"]);
  assert.equal(await page.locator('[data-drawn]:visible [data-name="tier 1"]').count(), 1);
});

test("names stay text in a map, a plot and a choice", async (t) => {
  const cables = readFileSync(file("tests/fabrics/cables.csv"), "utf8").replaceAll("spine1", HOSTILE);
  const map = await openReport(t, ["fabric", write("hostile.csv", cables)]);
  await search(map, "leaf1");
  await map.locator(".details").getByRole("button", { name: HOSTILE }).first().click();
  assert.equal(await map.locator(".details h3 span").textContent(), HOSTILE);
  assert.equal(await map.locator("img").count(), 0);

  const quote = write(`${HOSTILE}.toml`, readFileSync(QUOTES[0]));
  const decision = await openReport(t, ["diff", quote, QUOTES[1], "--spec", CHAT]);
  assert.ok((await lead(decision)).startsWith(`Choose ${HOSTILE}.toml:`));
  assert.equal(await decision.locator(".bars p span").first().textContent(), `${HOSTILE}.toml`);
  assert.equal(await decision.locator("img").count(), 0);
});

test("measured points stand where the axis says", async (t) => {
  for (const units of ["bytes", "bits"]) {
    const page = await openReport(t, [...PAGES["a log"], "--units", units]);
    const middle = async (locator) => locator.boundingBox().then((box) => box.y + box.height / 2);
    const [zero, top] = [page.locator("line.grid[y1]").first(), page.locator("line.grid[y1]").last()];
    const most = await page.locator("text[text-anchor=end]").last().textContent();
    const point = page.locator("circle.measured").last();
    const share = ((await middle(zero)) - (await middle(point))) / ((await middle(zero)) - (await middle(top)));
    const stated = Number((await point.textContent()).match(/: ([\d.]+)/)[1]);
    assert.ok(Math.abs((share * Number(most.replace("k", "e3"))) / stated - 1) < 0.02);
    assert.ok((await page.locator(".plot-key").innerText()).includes("healthy range"));
  }
});

test("the bars of a step are the shares that the report lists", async (t) => {
  const listed = [...topo(...TRAIN).matchAll(/time in (.+?) +(\d+)%/g)].map(([, cause, share]) => [cause, Number(share)]);
  const page = await openReport(t, TRAIN);
  const drawn = await page.$$eval(".bars .bar", (bars) =>
    bars.map((bar) => {
      const [track, filled] = [...bar.children].map((rect) => rect.getBoundingClientRect().width);
      return [bar.previousElementSibling.firstChild.textContent, (100 * filled) / track];
    }),
  );
  assert.ok(listed.length > 2);
  assert.deepEqual(drawn.map(([cause]) => cause), listed.map(([cause]) => cause));
  // The report rounds to whole per cents, and the browser to parts of a pixel.
  for (const [index, [cause, share]] of listed.entries()) {
    assert.ok(Math.abs(drawn[index][1] - share) < 0.6, `${cause}: ${drawn[index][1]} for ${share}`);
  }
});

test("a decision page has its parts in order", async (t) => {
  for (const words of [PAGES.quotes, PAGES.designs]) {
    const page = await openReport(t, words);
    assert.match(await lead(page), /a\.toml.*250,000 EUR/);
    const headings = await page.locator("h2").allTextContents();
    assert.deepEqual(headings.slice(0, 3), ["Requirements", "Tokens per second", "Cost"]);
    assert.ok((await page.locator(".picture").count()) >= 2);
  }
});

test("a choice is named only where the spec and the prices make it", async (t) => {
  const spec = (line) => write("spec.toml", `require = ["${line}"]`);
  const quote = (name, lines) => write(name, `extends = "dgx-h100"\n${lines}`);
  const [a, b] = QUOTES;
  const cases = [
    [[a, b], "gpu_count >= 8", /^Choose a\.toml: the cheapest .* 250,000 EUR/],
    [[a, b], "wall_power <= 10 kW", /^Choose b\.toml: it is the only one that passes/],
    [[a, b], "gpu_count >= 16", /^No choice: none/],
    [[a, "dgx-h100"], "gpu_count >= 8", /^No choice yet: .* prices are missing or in doubt for dgx-h100/],
    [[a, quote("usd.toml", 'currency = "USD"\nprice = 1')], "gpu_count >= 8", /^No choice yet: .* one currency/],
    [[a, quote("tie.toml", 'currency = "EUR"\nprice = 250000')], "gpu_count >= 8", /^No single choice/],
  ];
  for (const [systems, line, sentence] of cases) {
    assert.match(await lead(await openReport(t, ["diff", ...systems, "--spec", spec(line)])), sentence);
  }
  const unpriced = await openReport(t, ["diff", a, "dgx-h100", "--spec", spec("price <= 260000")]);
  assert.match(await unpriced.locator(".lead + .items").innerText(), /^dgx-h100: .* could change the choice/);
  const onlyJobs = write("jobs.toml", readFileSync(CHAT, "utf8").replace(/^require.*$/m, ""));
  assert.match(await lead(await openReport(t, ["diff", a, b, "--spec", onlyJobs])), /chooses no system/);
  assert.doesNotMatch(await (await openReport(t, ["diff", a, b])).locator("main").innerText(), /Choose/);
});

test("diff --spec says what check does, as text and as JSON", () => {
  const words = ["l40s-2-2-4", "hgx-a100", "--spec", file("docs/quotes/node.toml")];
  const [, table] = topo("check", ...words).split("\n\n");
  assert.match(table, /gpu_count/);
  assert.ok(topo("diff", ...words).includes(table));
  assert.deepEqual(JSON.parse(topo("diff", ...words, "--json")).check.results, JSON.parse(topo("check", ...words, "--json")).results);
});
