// The user's files: pasted, typed or dropped, and each put to the use that its kind has.
"use strict";
/* global byId, Engine, Editor, QUESTIONS, SYSTEM_KINDS, state, chooseSystem, chooseQuestion, namesOf, freeName */
/* global refresh */
/* exported helper, editor, openInEditor, openFiles, removeFile */

/** How long typing must rest before the file is read, in milliseconds. */
const TYPING_PAUSE = 300;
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

/** It does the small things, and is never stopped. */
const helper = new Engine();
const editor = new Editor(onTyping);
let typingTimer = 0;

/** @param {string} name */
function openInEditor(name) {
  state.editing = name;
  byId("file", HTMLSelectElement).value = name;
  editor.show(state.files.get(name)?.text ?? "");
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
    const name = file.name.replace(/^-/, "_");
    // It never replaces what the user has typed under that name.
    openInEditor(await keep(state.files.get(name)?.text === text ? name : freeName(name), text));
  }
  refresh();
}

function removeFile() {
  const name = state.editing;
  // What was just typed into it would bring it back.
  clearTimeout(typingTimer);
  state.files.delete(name);
  for (const parameter of QUESTIONS.flatMap((question) => question.parameters)) {
    if (parameter.takes && parameter.value === name) parameter.value = "";
  }
  if (state.hosts === name) state.hosts = "";
  if (state.system === name) chooseSystem(namesOf("system")[0]);
  openInEditor("");
  refresh();
}
