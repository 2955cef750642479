// The playground: it turns what the user chose into a command, and shows that command's page.
"use strict";
/* global byId, element, download, Engine, Stopped, Editor, QUESTIONS, wordsOf */

/** How long typing must rest before the file is read, in milliseconds. */
const TYPING_PAUSE = 300;
const SYSTEM_KINDS = ["topology", "capture", "dump", "unknown"];
/** The name of a pasted file, by its kind. */
const NAMES = new Map([
  ["topology", "system.toml"],
  ["spec", "spec.toml"],
  ["prices", "prices.toml"],
  ["capture", "capture.txt"],
  ["dump", "fabric.txt"],
  ["log", "run.log"],
  ["model", "config.json"],
]);

/** One answers the question and may be stopped, and the other does the small things. */
const answerer = new Engine();
const helper = new Engine();

const state = {
  /** @type {Map<string, UserFile>} */
  files: new Map(),
  /** The file in the editor; empty for one that is yet to be pasted. */
  editing: "",
  system: "dgx-h100",
  hosts: "",
  /** @type {Edit[]} */
  edits: [],
  question: QUESTIONS[0],
  /** @type {Part | null} */
  part: null,
  page: "",
  /** @type {{system: string[], model: string[]}} */
  builtIn: { system: [], model: [] },
};

const nodesField = byId("nodes", HTMLInputElement);
const frame = byId("page", HTMLIFrameElement);
const editor = new Editor(onTyping);
let typingTimer = 0;

// ---- The command

function systemKind() {
  return state.files.get(state.system)?.kind;
}

function hostFlags() {
  return systemKind() === "dump" && state.hosts ? ["--hosts", state.hosts] : [];
}

function copies() {
  return Number(nodesField.value) > 1 ? nodesField.value : null;
}

function changeFlags() {
  const count = copies();
  const edits = state.edits.flatMap(({ flag, value }) => [flag, value]);
  return [...hostFlags(), ...(count ? ["--nodes", count] : []), ...edits];
}

/** @returns {string | undefined} What the user must still give. */
function whatIsMissing() {
  const { question } = state;
  if (question.needsDump && systemKind() !== "dump") return "Paste or drop a fabric dump first.";
  if (question.command === "diff" && !question.parameters[0].value && changeFlags().length === 0) {
    return "Choose a second system, or change this one in its picture.";
  }
  return question.parameters.find(({ value, missing }) => missing && !value)?.missing;
}

async function answer() {
  answerer.stop();
  frame.classList.add("stale");
  const missing = whatIsMissing();
  if (missing) {
    showReply({ command: "", result: "", warnings: [missing], problems: [] });
    return;
  }
  setBusy(true);
  try {
    showReply(await answerer.run(wordsOf(state.question, state.system, changeFlags()), state.files));
  } catch (error) {
    if (error instanceof Stopped) return;
    const message = `topo stopped, perhaps for want of memory (${error}).`;
    showReply({ command: "", result: "", warnings: [], problems: [{ message }] });
  }
}

/** @param {boolean} isBusy */
function setBusy(isBusy) {
  byId("status", HTMLElement).textContent = isBusy ? "Working…" : "";
  byId("stop", HTMLButtonElement).hidden = !isBusy;
}

/** @param {Reply} reply */
function showReply({ command, result, warnings, problems }) {
  setBusy(false);
  byId("command", HTMLElement).textContent = command;
  byId("warnings", HTMLElement).replaceChildren(...warnings.map((text) => element("li", {}, text)));
  showProblems(problems);
  state.page = result;
  byId("save-page", HTMLButtonElement).disabled = !result;
  if (!result) return;
  frame.srcdoc = result + element("script", { text: byId("bridge", HTMLScriptElement).text }).outerHTML;
  frame.classList.remove("stale");
}

/** @param {Problem[]} problems */
function showProblems(problems) {
  const here = problems.filter(({ file }) => file === state.editing);
  editor.mark(here.flatMap(({ line }) => line ?? []));
  const items = problems.map(({ message, help, file, line }) => {
    const item = element("li", {}, help ? `${message}\n${help}` : message);
    if (file && line) {
      const onclick = () => {
        if (file !== state.editing) openInEditor(file);
        editor.goTo(line);
      };
      item.prepend(element("button", { type: "button", onclick }, `${file}, line ${line}`));
    }
    return item;
  });
  byId("problems", HTMLElement).replaceChildren(...items);
}

// ---- The controls

/** @param {string} kind */
function namesOf(kind) {
  const kinds = kind === "system" ? SYSTEM_KINDS : [kind];
  const own = [...state.files].filter(([, file]) => kinds.includes(file.kind)).map(([name]) => name);
  return kind === "system" || kind === "model" ? [...own, ...state.builtIn[kind]] : own;
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} choices
 * @param {string} chosen
 * @param {string} [nameOfNone]
 */
function fill(select, choices, chosen, nameOfNone = "–") {
  select.replaceChildren(...choices.map((value) => element("option", { value }, value || nameOfNone)));
  select.value = chosen;
}

/** @param {Parameter} parameter */
function fieldOf(parameter) {
  const { label, value, takes, choices } = parameter;
  const field = takes || choices ? element("select", {}) : element("input", { value });
  if (field instanceof HTMLSelectElement) fill(field, choices ?? ["", ...namesOf(takes ?? "")], value);
  field.addEventListener("change", () => {
    parameter.value = field.value.trim();
    answer();
  });
  return element("label", {}, label, field);
}

/** @param {Edit} edit */
function undoButtonOf(edit) {
  const onclick = () => {
    state.edits = state.edits.filter((other) => other !== edit);
    refresh();
  };
  const text = `${edit.flag} ${edit.value}`;
  return element("li", {}, element("button", { type: "button", ariaLabel: `Undo ${text}`, onclick }, `${text} ×`));
}

/** @param {Question} question */
function tabOf(question) {
  const onchange = () => {
    state.question = question;
    refresh();
  };
  const radio = element("input", { type: "radio", name: "question", value: question.command, onchange });
  return element("label", {}, radio, question.title);
}

/** Brings the controls in line with the state, and asks the question again. */
function refresh() {
  fill(byId("system", HTMLSelectElement), namesOf("system"), state.system);
  fill(byId("hosts", HTMLSelectElement), ["", ...namesOf("system")], state.hosts, "not known");
  fill(byId("file", HTMLSelectElement), [...state.files.keys(), ""], state.editing, "a new file");
  byId("hosts-field", HTMLElement).hidden = systemKind() !== "dump";
  byId("remove", HTMLButtonElement).disabled = !state.editing;
  byId("edits", HTMLElement).replaceChildren(...state.edits.map(undoButtonOf));
  byId("parameters", HTMLElement).replaceChildren(...state.question.parameters.map(fieldOf));
  for (const radio of byId("questions", HTMLElement).querySelectorAll("input")) {
    radio.checked = radio.value === state.question.command;
  }
  offerChanges(null);
  answer();
}

/** @param {string} name */
function chooseSystem(name) {
  state.system = name;
  state.edits = [];
  nodesField.value = "1";
}

/** @param {string} command */
function chooseQuestion(command) {
  state.question = QUESTIONS.find((question) => question.command === command) ?? state.question;
}

// ---- Changes by clicking

/** @param {Part | null} part */
function offerChanges(part) {
  state.part = part;
  byId("part", HTMLElement).hidden = !part;
  byId("part-name", HTMLElement).textContent = part?.selector ?? "";
  byId("speed-field", HTMLElement).hidden = !part?.speedKey;
  byId("set-speed", HTMLElement).hidden = !part?.speedKey;
  byId("speed", HTMLInputElement).value = part?.speed ?? "";
}

/** @param {Edit} edit */
function addEdit(edit) {
  /** @param {Edit} other */
  const target = (other) => `${other.flag} ${other.value.split("=")[0]}`;
  state.edits = [...state.edits.filter((other) => target(other) !== target(edit)), edit];
  refresh();
}

// ---- Files

/** @param {string} name */
function openInEditor(name) {
  state.editing = name;
  byId("file", HTMLSelectElement).value = name;
  editor.show(state.files.get(name)?.text ?? "");
}

/** @param {string} wanted */
function freeName(wanted) {
  let name = wanted;
  for (let number = 2; state.files.has(name); number++) name = wanted.replace(/(\.\w+)?$/, `-${number}$1`);
  return name;
}

/**
 * Keeps a file. One that is new, or has become of another kind, is put to its use at once.
 * @param {string} name Empty for a paste.
 * @param {string} text
 * @returns {Promise<string>} Its name.
 */
async function keep(name, text) {
  const kind = await helper.call("kind_of", text);
  const kept = name || freeName(NAMES.get(kind) ?? "pasted.txt");
  const before = state.files.get(kept)?.kind;
  // A file that is broken while it is being typed stays what it was.
  state.files.set(kept, { text, kind: kind === "unknown" ? (before ?? kind) : kind });
  if (!before || (kind !== before && kind !== "unknown")) putToUse(kept, kind);
  return kept;
}

/**
 * @param {string} name
 * @param {string} kind
 */
function putToUse(name, kind) {
  if (SYSTEM_KINDS.includes(kind)) {
    chooseSystem(name);
    if (kind === "dump") chooseQuestion("fabric");
    else if (state.question.needsDump) chooseQuestion("show");
    return;
  }
  /** @param {Question} question */
  const slotsOf = (question) => question.parameters.filter(({ takes }) => takes === kind);
  for (const slot of QUESTIONS.flatMap(slotsOf)) slot.value = name;
  if (slotsOf(state.question).length === 0) {
    state.question = QUESTIONS.findLast((question) => slotsOf(question).length > 0) ?? state.question;
  }
}

/** @param {string} text */
function onTyping(text) {
  clearTimeout(typingTimer);
  const name = state.editing;
  typingTimer = window.setTimeout(async () => {
    const kept = await keep(name, text);
    if (state.editing === name) state.editing = kept;
    refresh();
  }, TYPING_PAUSE);
}

/** @param {Iterable<File>} files */
async function openFiles(files) {
  for (const file of [...files]) {
    const text = await helper.call("decode", new Uint8Array(await file.arrayBuffer()));
    // A leading dash would make the name a flag.
    openInEditor(await keep(file.name.replace(/^-/, "_"), text));
  }
  refresh();
}

function removeFile() {
  const name = state.editing;
  state.files.delete(name);
  for (const parameter of QUESTIONS.flatMap((question) => question.parameters)) {
    if (parameter.takes && parameter.value === name) parameter.value = "";
  }
  if (state.hosts === name) state.hosts = "";
  if (state.system === name) chooseSystem(namesOf("system")[0]);
  openInEditor("");
  refresh();
}

// ---- The system as a topology file

/** @returns {Promise<string | null>} Without the changes. Null, with the problems shown, if it cannot be had. */
async function topologyOfSystem() {
  const file = state.files.get(state.system);
  if (file?.kind === "topology") return file.text;
  const words = file ? ["import", state.system, ...hostFlags()] : ["new", "--from", state.system];
  const { result, problems } = await helper.run(words, state.files);
  showProblems(problems);
  return result || null;
}

async function editAsToml() {
  const text = await topologyOfSystem();
  if (text === null) return;
  if (systemKind() !== "topology") {
    state.system = freeName("system.toml");
    state.files.set(state.system, { text, kind: "topology" });
  }
  openInEditor(state.system);
  refresh();
}

/** Copies of a file of the user's are a cluster file that names it, so both are saved. */
async function saveToml() {
  let text = await topologyOfSystem();
  if (text === null) return;
  let name = systemKind() === "topology" ? state.system : "system.toml";
  const count = copies();
  if (count) {
    const isBuiltIn = !state.files.has(state.system);
    if (!isBuiltIn) download(name, text);
    const node = JSON.stringify(isBuiltIn ? state.system : name);
    text = `format = 1\n\n[[node]]\nid = "n[0-${Number(count) - 1}]"\ntopology = ${node}\n`;
    name = freeName("cluster.toml");
  }
  /** @param {Edit["flag"]} flag */
  const valuesOf = (flag) => state.edits.filter((edit) => edit.flag === flag).map(({ value }) => value);
  const hasEdits = state.edits.length > 0;
  download(name, hasEdits ? await helper.call("with_edits", text, valuesOf("--set"), valuesOf("--fail")) : text);
}

// ---- Start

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
  on("hosts", "change", (name) => {
    state.hosts = name;
    refresh();
  });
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
 * @param {"systems" | "models"} list
 * @returns {Promise<string[]>}
 */
async function builtInNames(list) {
  const { result } = await helper.run(["list", list, "--json"], state.files);
  return JSON.parse(result)[list].map((/** @type {{id: string}} */ { id }) => id);
}

async function start() {
  setBusy(true);
  state.builtIn = { system: await builtInNames("systems"), model: await builtInNames("models") };
  byId("questions", HTMLElement).append(...QUESTIONS.map(tabOf));
  listenToControls();
  listenToWindow();
  openInEditor("");
  refresh();
}

start();
