// What can be asked, and the command that each question is.
"use strict";
/* exported QUESTIONS, wordsOf */

/**
 * @typedef {object} Parameter
 * @property {string} label
 * @property {string} value What it is now. An empty one is left out of the command.
 * @property {string} [flag] Without one, the value follows the system.
 * @property {string[]} [choices]
 * @property {"system" | "model" | "log" | "spec" | "prices"} [takes] Its choices are all of this kind.
 * @property {string} [missing] What to say if it is empty, where the command needs it.
 *
 * @typedef {object} Question
 * @property {string} title
 * @property {string} command
 * @property {Parameter[]} parameters
 * @property {boolean} [needsDump] It reads the dump alone, with no hosts and no changes.
 */

// Questions share these, so that a choice holds for all of them.
/** @type {Parameter} */
const OTHER = { label: "Second system", value: "", takes: "system" };
/** @type {Parameter} */
const MODEL = { label: "Model", flag: "--model", value: "llama-3-70b", takes: "model" };
/** @type {Parameter} */
const RENT = { label: "Price per GPU-hour", flag: "--hourly", value: "" };
/** @type {Parameter} */
const PRICES = { label: "Prices", flag: "--prices", value: "", takes: "prices" };
/** @type {Parameter} */
const TENSOR_PARALLEL = { label: "tp (empty: best)", flag: "--tp", value: "" };

/** @type {Question[]} */
const QUESTIONS = [
  { title: "Picture", command: "show", parameters: [] },
  {
    title: "Compare",
    command: "diff",
    parameters: [OTHER, { label: "Spec", flag: "--spec", value: "", takes: "spec" }, PRICES],
  },
  {
    title: "Collective",
    command: "collective",
    parameters: [
      {
        label: "Operation",
        value: "all-reduce",
        choices: ["all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast", "sendrecv"],
      },
    ],
  },
  {
    title: "Serve",
    command: "serve",
    parameters: [
      OTHER,
      MODEL,
      { label: "Tokens in", flag: "--input", value: "2048" },
      { label: "Tokens out", flag: "--output", value: "128" },
      { label: "Precision", flag: "--precision", value: "", choices: ["", "bf16", "fp8", "fp4", "int4"] },
      { label: "TPOT limit, as 50ms", flag: "--tpot", value: "" },
      TENSOR_PARALLEL,
      RENT,
    ],
  },
  {
    title: "Train",
    command: "train",
    parameters: [
      OTHER,
      MODEL,
      { label: "Sequence", flag: "--sequence", value: "8192" },
      { label: "Batch", flag: "--batch", value: "128" },
      { label: "Precision", flag: "--precision", value: "", choices: ["", "bf16", "fp8"] },
      { label: "Tokens in all", flag: "--tokens", value: "" },
      TENSOR_PARALLEL,
      RENT,
    ],
  },
  {
    title: "Check",
    command: "check",
    parameters: [OTHER, { label: "Spec", flag: "--spec", value: "", takes: "spec" }, PRICES],
  },
  {
    title: "Verify a log",
    command: "verify",
    parameters: [{ label: "Log", value: "", takes: "log", missing: "Paste or drop a benchmark's log first." }],
  },
  { title: "Advise", command: "advise", parameters: [PRICES] },
  { title: "Fabric", command: "fabric", parameters: [], needsDump: true },
];

/**
 * @param {Question} question
 * @param {string} system
 * @param {string[]} changes The flags that change the system.
 * @returns {string[]} The words after `topo`.
 */
function wordsOf(question, system, changes) {
  const words = [question.command, system];
  for (const { flag, value } of question.parameters) {
    if (value === "") continue;
    if (flag) words.push(flag);
    words.push(value);
  }
  return [...words, ...(question.needsDump ? [] : changes), "--format", "html"];
}
