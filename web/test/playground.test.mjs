// The playground, opened from disk. `web/build` must have written it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NARROW, ROOT, openFile, overflow, topo, write } from "./browser.mjs";

const sample = (path) => readFileSync(join(ROOT, "tests", path), "utf8");

async function playground(t, options) {
  const page = await openFile(t, join(ROOT, "target/topo.html"), options);
  await shown(page, "topo show dgx-h100");
  return page;
}

/** Waits for the answer to a command with these words in it, and returns the command. */
async function shown(page, words) {
  await page.locator("#command", { hasText: words }).waitFor();
  await page.locator("#stop").waitFor({ state: "hidden" });
  return page.locator("#command").textContent();
}

/** The page on show is, byte for byte, what the command on show prints. */
async function assertAgrees(page, words) {
  const command = await shown(page, words);
  const line = command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
  assert.equal(await page.locator("#problems").textContent(), "");
  const onShow = await page.locator("#page").getAttribute("srcdoc");
  assert.ok(onShow.startsWith(topo(...line.slice(1))), command);
}

const ask = (page, title) => page.locator("#questions label", { hasText: title }).click();

async function saved(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  return readFileSync(await file.path(), "utf8");
}

test("every question gives the page of the command that it shows", async (t) => {
  const page = await playground(t);
  await assertAgrees(page, "topo show");
  await page.selectOption("#system", "hgx-a100");
  await ask(page, "Compare");
  await page.getByLabel("Second system").selectOption("l40s-2-2-4");
  await assertAgrees(page, "diff hgx-a100 l40s-2-2-4");
  await page.fill("#nodes", "4");
  await page.locator("#nodes").blur();
  for (const title of ["Collective", "Serve", "Train", "Check", "Advise"]) {
    await ask(page, title);
    await assertAgrees(page, `topo ${title.toLowerCase()} hgx-a100`);
  }
  await ask(page, "Picture");
  await assertAgrees(page, "topo show hgx-a100 --nodes 4");
});

test("a paste is recognised and put to its use", async (t) => {
  const page = await playground(t);
  for (const [name, path, words] of [
    ["capture.txt", "captures/hwloc.xml", "show capture.txt"],
    ["run.log", "logs/all-reduce.log", "verify dgx-h100 run.log"],
  ]) {
    await page.selectOption("#system", "dgx-h100");
    await page.selectOption("#file", "");
    write(name, sample(path));
    await page.fill("#text", sample(path));
    await assertAgrees(page, words);
  }
});

test("a dropped file may be UTF-16, and a dump gets its hosts", async (t) => {
  const page = await playground(t);
  const dump = "SwitchName=s0 Nodes=gpu[1-2]\r\nSwitchName=s1 Nodes=gpu[3-4]\r\nSwitchName=top Switches=s[0-1]\r\n";
  const bytes = [...readFileSync(write("topology.conf", Buffer.from(`\ufeff${dump}`, "utf16le")))];
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], "topology.conf"));
    return transfer;
  }, bytes);
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await assertAgrees(page, "fabric topology.conf");
  await page.selectOption("#hosts", "dgx-h100");
  await ask(page, "Collective");
  await assertAgrees(page, "--hosts dgx-h100");
});

test("a mistake is shown at its line, and what the user typed stays text", async (t) => {
  const page = await playground(t);
  await page.fill("#text", 'extends = "hgx-a100"\n\nset = ["gpu0.part=<img src=x onerror=alert(1)>"]\n');
  await page.getByRole("button", { name: "system.toml, line 3" }).click();
  assert.equal(await page.locator("#lines mark").textContent(), "3");
  assert.equal(await page.locator("#text").evaluate((text) => text.selectionStart), 22);
  assert.match(await page.locator("#problems").textContent(), /<img src=x/);
  assert.equal(await page.locator("img").count(), 0);
});

test("clicks fail a part and change a speed, and the saved file has both", async (t) => {
  const page = await playground(t);
  const part = (selector) => page.frameLocator("#page").locator(`[data-selector="${selector}"]`).first();
  await part("nic0").click();
  await page.click("#fail");
  await assertAgrees(page, "--fail nic0");
  await part("nic1").press("Enter");
  await page.fill("#speed", "100 Gbps");
  await page.press("#speed", "Enter");
  await assertAgrees(page, "nic1.speed=100 Gbps");

  const metrics = (...words) => JSON.parse(topo("analyze", ...words, "--json")).metrics;
  const byFlags = metrics("dgx-h100", "--fail", "nic0", "--set", "nic1.speed=100 Gbps");
  assert.deepEqual(metrics(write("saved.toml", await saved(page))), byFlags);
  await page.getByRole("button", { name: "Undo --fail nic0" }).click();
  await assertAgrees(page, "show dgx-h100 --set");
});

test("a long computation leaves the page free, and can be stopped", async (t) => {
  const page = await playground(t);
  await ask(page, "Advise");
  await shown(page, "topo advise");
  await page.fill("#nodes", "100000");
  await page.locator("#nodes").blur();
  await page.click("#stop");
  assert.equal(await page.locator("#warnings").textContent(), "Stopped.");
  await page.selectOption("#system", "hgx-a100");
  await assertAgrees(page, "advise hgx-a100");
});

test("it fits a phone, and the keyboard changes the question", async (t) => {
  const page = await playground(t, { viewport: NARROW });
  await page.getByRole("radio", { name: "Picture" }).focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await shown(page, "topo collective");
  assert.equal(await overflow(page), 0);
});

test("another system or file takes nothing away from this one", async (t) => {
  const page = await playground(t);
  await page.fill("#setting", "nic*.speed=200Gbps");
  await page.press("#setting", "Enter");
  await shown(page, "--set");
  await page.selectOption("#system", "hgx-a100");
  await shown(page, "topo show hgx-a100 --format");
  await page.click("#copy");
  await shown(page, "show system.toml");
  await page.setInputFiles("#picker", write("system.toml", 'extends = "mi300x"\n'));
  await shown(page, "show system-2.toml");
  await page.selectOption("#system", "dgx-h100");
  await assertAgrees(page, "show dgx-h100 --set");
});

test("a capture takes its GPUs' part", async (t) => {
  const page = await playground(t);
  await page.setInputFiles("#picker", write("node.xml", sample("captures/hwloc.xml")));
  await page.selectOption("#gpu", "a100-sxm-80gb");
  await assertAgrees(page, "show node.xml --gpu a100-sxm-80gb");
});
