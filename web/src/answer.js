// Runs the chosen command, and shows its page or its problems.
"use strict";
/* global byId, element, Engine, Stopped, wordsOf, state, systemKind, changeFlags, editor, openInEditor */
/* exported answerer, frame, answer, setBusy, showReply, showProblems */

/** It is stopped whenever the question changes. */
const answerer = new Engine();
const frame = byId("page", HTMLIFrameElement);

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
