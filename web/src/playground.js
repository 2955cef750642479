// Starts the playground, and ties each event to what it does.
"use strict";
/* global byId, download, QUESTIONS, state, chooseSystem, answerer, frame, setBusy, showReply, refresh, tabOf */
/* global offerChanges, addEdit, helper, openInEditor, openFiles, removeFile, editAsToml, saveToml */

/**
 * @param {string} id
 * @param {string} type
 * @param {(value: string) => void} handler It gets the control's value.
 */
function on(id, type, handler) {
  const control = byId(id, HTMLElement);
  control.addEventListener(type, (event) => {
    event.preventDefault();
    handler("value" in control ? String(control.value) : "");
  });
}

function listenToControls() {
  const picker = byId("picker", HTMLInputElement);
  on("system", "change", (name) => {
    chooseSystem(name);
    refresh();
  });
  for (const [id, key] of /** @type {const} */ ([["hosts", "hosts"], ["gpu", "gpu"], ["with", "companion"]])) {
    on(id, "change", (name) => {
      state[key] = name;
      refresh();
    });
  }
  on("setter", "submit", () => addEdit({ flag: "--set", value: byId("setting", HTMLInputElement).value.trim() }));
  on("nodes", "change", refresh);
  on("file", "change", (name) => {
    openInEditor(name);
    refresh();
  });
  on("open", "click", () => picker.click());
  on("picker", "change", () => openFiles(picker.files ?? []).then(() => (picker.value = "")));
  on("remove", "click", removeFile);
  on("copy", "click", editAsToml);
  on("save", "click", saveToml);
  on("save-page", "click", () => download(`${state.question.command}.html`, state.page));
  on("stop", "click", () => {
    answerer.stop();
    showReply({ command: "", result: "", warnings: ["Stopped."], problems: [] });
  });
  on("fail", "click", () => addEdit({ flag: "--fail", value: state.part?.selector ?? "" }));
  on("part", "submit", () => {
    addEdit({ flag: "--set", value: `${state.part?.speedKey}=${byId("speed", HTMLInputElement).value}` });
  });
}

function listenToWindow() {
  // Nothing is stored, so the browser is to ask first.
  window.addEventListener("beforeunload", (event) => {
    if (state.files.size > 0 || state.edits.length > 0) event.preventDefault();
  });
  window.addEventListener("message", ({ source, data }) => {
    if (source === frame.contentWindow && !state.question.needsDump) offerChanges(data);
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    window.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") openFiles(event.dataTransfer.files);
    });
  }
}

/**
 * @param {"systems" | "models" | "parts"} list
 * @param {string} [kind] Of the parts that are wanted.
 * @returns {Promise<string[]>}
 */
async function builtInNames(list, kind) {
  const { result } = await helper.run(["list", list, "--json"], state.files);
  /** @type {{id: string, kind?: string}[]} */
  const entries = JSON.parse(result)[list];
  return entries.filter((entry) => !kind || entry.kind === kind).map(({ id }) => id);
}

async function start() {
  setBusy(true);
  state.builtIn = {
    system: await builtInNames("systems"),
    model: await builtInNames("models"),
    gpu: await builtInNames("parts", "gpu"),
  };
  byId("questions", HTMLElement).append(...QUESTIONS.map(tabOf));
  listenToControls();
  listenToWindow();
  openInEditor("");
  refresh();
}

start();
