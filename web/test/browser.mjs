// What the tests share: the command, and Chromium with no network.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const FOLDER = mkdtempSync(join(tmpdir(), "topo-pages-"));
export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 390, height: 800 };

const BINARY = process.env.TOPO ?? join(ROOT, "target/debug/topo");
const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });

after(async () => {
  await browser.close();
  rmSync(FOLDER, { recursive: true });
});

/** What `topo` prints, run in FOLDER. A verdict against the system is no failure. */
export function topo(...words) {
  const run = spawnSync(BINARY, words, { cwd: FOLDER, encoding: "utf8", maxBuffer: 1 << 28 });
  assert.ok([0, 1].includes(run.status), run.stderr ?? run.error);
  return run.stdout;
}

export function write(name, content) {
  const path = join(FOLDER, name);
  writeFileSync(path, content);
  return path;
}

/** Opens a file. The test fails if a script does, or if the page asks for anything outside it. */
export async function openFile(test, path, options = {}) {
  const context = await browser.newContext({ viewport: WIDE, offline: true, ...options });
  const [page, url] = [await context.newPage(), pathToFileURL(path).href];
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  context.on("request", (request) => {
    if (request.url() !== url && !/^(blob|data):/.test(request.url())) complaints.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(complaints, []);
  });
  await page.goto(url);
  return page;
}

/** Opens what the command prints with `--format html`. */
export function openReport(test, words, options) {
  return openFile(test, write("report.html", topo(...words, "--format", "html")), options);
}

/** By how many pixels the page as a whole scrolls sideways. */
export function overflow(page) {
  return page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
}
