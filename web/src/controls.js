// Shows the state in the controls, and offers changes to a part that was clicked.
"use strict";
/* global byId, element, state, systemKind, namesOf, answer */
/* exported refresh, tabOf, offerChanges, addEdit */

/** Brings the controls in line with the state, and asks the question again. */
function refresh() {
  fill(byId("system", HTMLSelectElement), namesOf("system"), state.system);
  fill(byId("hosts", HTMLSelectElement), ["", ...namesOf("system")], state.hosts, "not known");
  fill(byId("file", HTMLSelectElement), [...state.files.keys(), ""], state.editing, "a new file");
  byId("hosts-field", HTMLElement).hidden = systemKind() !== "dump";
  const otherCaptures = namesOf("capture").filter((name) => name !== state.system);
  fill(byId("gpu", HTMLSelectElement), ["", ...state.builtIn.gpu], state.gpu);
  fill(byId("with", HTMLSelectElement), ["", ...otherCaptures], state.companion);
  byId("capture-fields", HTMLElement).hidden = systemKind() !== "capture";
  byId("remove", HTMLButtonElement).disabled = !state.editing;
  byId("edits", HTMLElement).replaceChildren(...state.edits.map(undoButtonOf));
  byId("parameters", HTMLElement).replaceChildren(...state.question.parameters.map(fieldOf));
  for (const radio of byId("questions", HTMLElement).querySelectorAll("input")) {
    radio.checked = radio.value === state.question.command;
  }
  offerChanges(null);
  answer();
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
