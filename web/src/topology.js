// The chosen system as a topology file, to edit or to save.
"use strict";
/* global download, state, systemKind, freeName, hostFlags, copies, showProblems, refresh, helper, openInEditor */
/* global gpuFlags, companions */
/* exported editAsToml, saveToml */

/** @returns {Promise<string | null>} Without the changes. Null, with the problems shown, if it cannot be had. */
async function topologyOfSystem() {
  const file = state.files.get(state.system);
  if (file?.kind === "topology") return file.text;
  const importing = ["import", state.system, ...companions(), ...hostFlags(), ...gpuFlags()];
  const words = file ? importing : ["new", "--from", state.system];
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
