// What the user has chosen, and the flags that say so.
"use strict";
/* global byId, QUESTIONS */
/* exported SYSTEM_KINDS, state, chooseSystem, chooseQuestion, systemKind, namesOf, freeName, hostFlags, copies */
/* exported gpuFlags, companions, changeFlags */

const SYSTEM_KINDS = ["topology", "capture", "dump", "unknown"];

const state = {
  /** @type {Map<string, UserFile>} */
  files: new Map(),
  /** The file in the editor; empty for one that is yet to be pasted. */
  editing: "",
  system: "dgx-h100",
  hosts: "",
  /** For a capture: the GPUs' part, and a second capture of the same machine. */
  gpu: "",
  companion: "",
  /** @type {Edit[]} */
  edits: [],
  question: QUESTIONS[0],
  /** @type {Part | null} */
  part: null,
  page: "",
  /** @type {{system: string[], model: string[], gpu: string[]}} */
  builtIn: { system: [], model: [], gpu: [] },
};

const nodesField = byId("nodes", HTMLInputElement);

/**
 * What was changed in each system that has been left, for when the user comes back.
 * @type {Map<string, {edits: Edit[], nodes: string, gpu: string, companion: string}>}
 */
const changesLeft = new Map();

/** @param {string} name */
function chooseSystem(name) {
  changesLeft.set(state.system, { edits: state.edits, nodes: nodesField.value, gpu: state.gpu, companion: state.companion });
  const { nodes, ...changes } = changesLeft.get(name) ?? { edits: [], nodes: "1", gpu: "", companion: "" };
  Object.assign(state, { system: name, ...changes });
  nodesField.value = nodes;
}

/** @param {string} command */
function chooseQuestion(command) {
  state.question = QUESTIONS.find((question) => question.command === command) ?? state.question;
}

function systemKind() {
  return state.files.get(state.system)?.kind;
}

/** @param {string} kind */
function namesOf(kind) {
  const kinds = kind === "system" ? SYSTEM_KINDS : [kind];
  const own = [...state.files].filter(([, file]) => kinds.includes(file.kind)).map(([name]) => name);
  return kind === "system" || kind === "model" ? [...own, ...state.builtIn[kind]] : own;
}

/** @param {string} wanted */
function freeName(wanted) {
  let name = wanted;
  for (let number = 2; state.files.has(name); number++) name = wanted.replace(/(\.\w+)?$/, `-${number}$1`);
  return name;
}

function hostFlags() {
  return systemKind() === "dump" && state.hosts ? ["--hosts", state.hosts] : [];
}

function gpuFlags() {
  return systemKind() === "capture" && state.gpu ? ["--gpu", state.gpu] : [];
}

function companions() {
  return systemKind() === "capture" && state.files.has(state.companion) ? [state.companion] : [];
}

function copies() {
  return Number(nodesField.value) > 1 ? nodesField.value : null;
}

function changeFlags() {
  const count = copies();
  const edits = state.edits.flatMap(({ flag, value }) => [flag, value]);
  const merges = companions().flatMap((name) => ["--with", name]);
  return [...hostFlags(), ...gpuFlags(), ...merges, ...(count ? ["--nodes", count] : []), ...edits];
}
