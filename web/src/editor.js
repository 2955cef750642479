// The text of one file, with its line numbers and its errors.
"use strict";
/* global byId, element */
/* exported Editor */

class Editor {
  #text = byId("text", HTMLTextAreaElement);
  #lines = byId("lines", HTMLPreElement);
  /** @type {number[]} */
  #badLines = [];

  /** @param {(text: string) => void} onChange */
  constructor(onChange) {
    this.#text.addEventListener("input", () => {
      this.#number();
      onChange(this.#text.value);
    });
    this.#text.addEventListener("scroll", () => this.#follow());
  }

  /** @param {string} text */
  show(text) {
    this.#text.value = text;
    this.mark([]);
  }

  /** @param {number[]} lines */
  mark(lines) {
    this.#badLines = [...new Set(lines)].sort((a, b) => a - b);
    this.#number();
  }

  /** @param {number} line */
  goTo(line) {
    const lines = this.#text.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    this.#text.focus();
    this.#text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.#text.scrollTop = (line - 3) * parseFloat(getComputedStyle(this.#text).lineHeight);
  }

  #number() {
    const numbers = this.#text.value.split("\n").map((_, index) => `${index + 1}\n`);
    this.#lines.replaceChildren();
    let done = 0;
    for (const line of this.#badLines) {
      this.#lines.append(numbers.slice(done, line - 1).join(""), element("mark", {}, `${line}`), "\n");
      done = line;
    }
    // The text may scroll further, by the height of its scroll bar.
    this.#lines.append(`${numbers.slice(done).join("")}\n\n`);
    this.#follow();
  }

  #follow() {
    this.#lines.scrollTop = this.#text.scrollTop;
  }
}
