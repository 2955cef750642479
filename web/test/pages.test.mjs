// The pages of `--format html`, as a reader meets them.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { NARROW, ROOT, WIDE, openFile, openReport, overflow, topo, write } from "./browser.mjs";

const BUILT_INS = readdirSync(join(ROOT, "topologies")).map((file) => basename(file, ".toml"));
const CAPTURE = join(ROOT, "tests/captures/smi-topo.txt");
const SLOW_LINK = ["--set", "gpu6:sw6.trained=PCIe 4.0 x8"];
/** A4 less its margins. */
const PAPER = { width: 700, height: 1000 };
const REPORTS = [
  ["show", "dgx-2"],
  ["show", "dgx-h100", "--fail", "gpu5", ...SLOW_LINK],
  ["diff", "dgx-2", "dgx-h100", "mi300x", "l40s-2-2-4", "gb200-tray", "hgx-a100"],
  ["analyze", CAPTURE],
  ["matrix", "dgx-2", "--bandwidth"],
  ["path", "dgx-h100", "gpu0", "nic7"],
  ["check", "hgx-a100", "--require", "gpu_to_gpu >= 900 GB/s bidirectional"],
  ["bom", "superpod-h100"],
  ["advise", "l40s-2-2-4"],
  ["fabric", join(ROOT, "tests/fabrics/ibnetdiscover.txt")],
];

const device = (page, name) => page.locator(`[data-name="${name}"]`);
const status = (page) => page.locator(".status").textContent();

/** The size of the smallest text in any diagram, as it is shown. */
function smallestLabel(page) {
  return page.$$eval("svg text", (texts) =>
    Math.min(...texts.map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)),
  );
}

/** The texts of a diagram that leave their box or the diagram, or lie on another. */
function misplacedLabels(page) {
  return page.$$eval("svg text", (texts) => {
    const boxes = texts.map((text) => text.getBoundingClientRect());
    const overlap = (a, b) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
    const isMisplaced = (text, index) => {
      const frame = (text.closest("g")?.querySelector("rect") ?? text.closest("svg")).getBoundingClientRect();
      const spills = boxes[index].left < frame.left - 1 || boxes[index].right > frame.right + 1;
      return spills || boxes.slice(0, index).some((other) => overlap(other, boxes[index]));
    };
    return texts.filter(isMisplaced).map((text) => text.textContent);
  });
}

test("every built-in can be read whole at 1280 × 800", async (t) => {
  for (const name of BUILT_INS) {
    await t.test(name, async (t) => {
      const page = await openReport(t, ["show", name]);
      assert.ok((await smallestLabel(page)) >= 9.99);
      assert.deepEqual(await misplacedLabels(page), []);
      assert.equal(await page.$eval(".picture > .scroll", (box) => box.scrollWidth - box.clientWidth), 0);
    });
  }
});

for (const words of REPORTS) {
  test(`${words[0]} ${basename(words[1])} fits a desk, a phone and paper`, async (t) => {
    const page = await openReport(t, words);
    for (const viewport of [WIDE, NARROW]) {
      await page.setViewportSize(viewport);
      assert.equal(await overflow(page), 0);
      assert.ok((await smallestLabel(page)) >= 9.99);
    }
    assert.equal(await page.locator(":is(table, svg, pre):not(.scroll[tabindex='0'] *)").count(), 0);
    assert.doesNotMatch(await page.locator("main").innerText(), /`/);

    await page.setViewportSize(PAPER);
    await page.emulateMedia({ media: "print" });
    const rightEdges = await page.$$eval("th, td, svg, pre", (all) => all.map((it) => it.getBoundingClientRect().right));
    assert.ok(Math.max(...rightEdges) <= PAPER.width + 1, `${Math.max(...rightEdges)} px`);
  });
}

test("the title, the faults and the answer come before the diagram", async (t) => {
  const page = await openReport(t, ["show", "dgx-h100", "--fail", "gpu5", ...SLOW_LINK], { viewport: NARROW });
  const order = await page.$$eval("main > *", (all) => all.map((it) => it.className || it.localName));
  assert.deepEqual(order.slice(0, 3), ["h1", "faults", "lead"]);
  assert.deepEqual(await page.locator(".faults li").allTextContents(), [
    "Failed: gpu5",
    "Degraded: sw6 – gpu6 (PCIe 4.0 x8, 16 GB/s instead of 64)",
  ]);
  const box = await device(page, "gpu5").boundingBox();
  assert.ok(box.x >= 0 && box.x + box.width <= NARROW.width, "the diagram is scrolled to the fault");
});

test("a diagram zooms in its own box", async (t) => {
  const page = await openReport(t, ["show", "dgx-h100"]);
  const before = await smallestLabel(page);
  await page.getByRole("button", { name: "Zoom in" }).click({ clickCount: 2 });
  assert.ok((await smallestLabel(page)) > before * 1.5);
  assert.equal(await overflow(page), 0);
  await page.getByRole("button", { name: "Fit" }).click();
  assert.ok(Math.abs((await smallestLabel(page)) - before) < 0.1);
});

test("a clicked path has the hops and the total of `topo path`", async (t) => {
  const cases = [
    ["dgx-h100", "gpu0", "nic7"],
    ["dgx-h100", "gpu0", "gpu5"],
    ["dgx-h100", "nvme[0-3]", "gpu1"],
    ["l40s-2-2-4", "gpu0", "gpu3"],
    ["dgx-1-v100", "gpu0", "gpu7"],
    ["gh200", "cpu0", "gpu0"],
  ];
  for (const [system, from, to] of cases) {
    const page = await openReport(t, ["show", system]);
    await device(page, from).click();
    await device(page, to).click();
    const rows = await page.$$eval(".hops tbody tr", (all) => all.map((row) => [...row.cells].map((it) => it.textContent)));
    const [, , nominal, expected] = rows.pop();

    const printed = topo("path", system, from.replace("[0-3]", "0"), to, "--format", "markdown").replaceAll("\\", "");
    const table = printed.split("\n\n").find((block) => block.startsWith("| Hop"));
    const [header, , ...hops] = table.trim().split("\n").map((line) => line.split("|").slice(1, -1).map((it) => it.trim()));
    const columns = [header[0], "hardware", "nominal", "= expected", ""].map((title) => header.indexOf(title));
    assert.deepEqual(rows, hops.map((hop) => columns.map((column) => hop[column] ?? "")));
    assert.match(printed, new RegExp(`\\*\\*${nominal} GB/s one-way.* Expect (about )?${expected.replace("~", "")} GB/s`));
    for (const note of await page.locator(".hops p").allTextContents()) {
      assert.ok(printed.includes(note.replace(/\s/g, " ")), note);
    }
    assert.ok((await page.locator(".lit").count()) > 0);
  }
});

test("a path is chosen and cleared by keyboard, or cleared by its button", async (t) => {
  const page = await openReport(t, ["show", "l40s-2-2-4"]);
  const invitation = await status(page);
  const reached = [];
  for (let presses = 0; presses < 20; presses++) {
    await page.keyboard.press("Tab");
    const name = await page.evaluate(() => document.activeElement.dataset.name);
    if (name) reached.push(name);
    if (name === "gpu0") await page.keyboard.press("Enter");
    if (name === "nic0") await page.keyboard.press("Space");
  }
  assert.equal(new Set(reached).size, await page.locator("[data-block]").count());
  assert.match(await status(page), /^gpu0 → nic0 by pcie: 32\sGB\/s one-way/);
  assert.equal(await page.locator(".lit").count(), 2);

  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".lit, .chosen, .hops *").count(), 0);
  await device(page, "gpu1").click();
  await page.getByRole("button", { name: "Clear" }).click();
  assert.equal(await page.locator(".lit, .chosen").count(), 0);
  assert.equal(await status(page), invitation);
});

test("a click beside a thin link still hits it", async (t) => {
  const page = await openReport(t, ["show", "dgx-2"]);
  const box = await page.$eval('[data-selector="sw4:gpu0"], [data-selector="gpu0:sw4"]', (it) => it.getBoundingClientRect().toJSON());
  await page.mouse.click(box.x + box.width / 2 + 4, box.y + box.height / 2);
  assert.match(await status(page), /^sw4 – gpu0: PCIe 3.0 x16/);
});

test("the theme follows the reader's, and the matrix has a key", async (t) => {
  const page = await openReport(t, ["show", "hgx-a100"]);
  const lightness = (selector, property) =>
    page.$eval(selector, (it, property) => Number(getComputedStyle(it)[property].match(/\d+/g)[1]), property);
  for (const [colorScheme, isLight] of [["light", true], ["dark", false]]) {
    await page.emulateMedia({ colorScheme });
    assert.equal((await lightness("body", "backgroundColor")) > 128, isLight);
    assert.equal((await lightness("[data-name=gpu0] rect", "fill")) > 128, isLight);
    assert.equal((await lightness("[data-name=gpu0] text", "fill")) < 128, isLight);
  }
  const shades = (selector) =>
    page.$$eval(selector, (all) => all.map((it) => `${it.textContent} ${getComputedStyle(it).backgroundColor}`));
  const [key, cells] = [await shades(".heat-key .shade"), await shades("td.shade")];
  assert.ok(key.length > 1 && key.every((shade) => cells.includes(shade)));
});

test("a user's text stays text", async (t) => {
  const name = `</title></script><img src=x onerror="document.body.remove()"> "] & -->`;
  const file = write("odd.toml", `extends = "workstation"\nname = '${name}'\n`);
  for (const words of [["show", file], ["analyze", file], ["diff", file, "--remove", "gpu1"]]) {
    const page = await openReport(t, words);
    assert.equal(await page.locator("img").count(), 0);
    if (words[0] !== "diff") assert.ok((await page.locator("h1").textContent()).includes(name));
  }
});

test("a page works in a sandbox that allows only inline scripts and styles", async (t) => {
  const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
  const host = `<meta http-equiv="Content-Security-Policy" content="${policy}"><iframe sandbox="allow-scripts" width="1200" height="700"></iframe>`;
  const page = await openFile(t, write("host.html", host));
  await page.$eval("iframe", (frame, html) => (frame.srcdoc = html), topo("show", "gh200", "--format", "html"));
  const frame = page.frameLocator("iframe");
  await frame.locator("[data-name=gpu0][role=button]").click();
  await device(frame, "nic0").click();
  assert.match(await status(frame), /^gpu0 → nic0/);
});

test("the command takes every selector, and every speed is the present one", async (t) => {
  const systems = [
    ["dgx-h100", ...SLOW_LINK],
    ["hgx-a100", "--nodes", "2"],
    ["superpod-h100"],
    ["gb200-nvl72"],
    ["nvlink-switch-256"],
    ["power8-mesh"],
    ["mi300x"],
    [CAPTURE],
  ];
  for (const system of systems) {
    const page = await openReport(t, ["show", ...system]);
    const parts = await page.$$eval("[data-selector]", (all) => all.map((it) => ({ ...it.dataset })));
    const settings = parts.filter((it) => it.speedKey).flatMap((it) => ["--set", `${it.speedKey}=${it.speed}`]);
    assert.ok(parts.length > 0 && settings.length > 0);
    const rates = (...edits) => topo("show", ...system, ...edits, "--format", "dot").match(/[\d.]+\sGB\/s/g);
    assert.deepEqual(rates(...settings), rates(), system[0]);
    // Links and devices apart, as each alone leaves a system that can be drawn.
    for (const kind of ["wire", "block"]) {
      const failures = parts.filter((it) => kind in it).flatMap((it) => ["--fail", it.selector]);
      assert.match(topo("show", ...system, ...failures), /failed/, system[0]);
    }
  }
});
