// Zoom for every diagram, and the path between two devices that the reader chooses.
// All figures and their wording come with the page, from paths.rs.
(() => {
  "use strict";

  /** @typedef {{ summary: string, wires: number[], rows: number[], notes: string[] }} Path */
  /** @typedef {{ header: string[], rows: string[][], paths: Record<string, Path | undefined> }} Paths */

  const ZOOM_STEP = 1.25;
  const [LEAST_WIDTH, MOST_ZOOM] = [200, 4];
  const NUMERIC_COLUMNS = [2, 3];

  /**
   * @param {Element} parent
   * @param {string} selector
   */
  function find(parent, selector) {
    return /** @type {HTMLElement} */ (parent.querySelector(selector));
  }

  /**
   * @param {Element} parent
   * @param {string} selector
   */
  function findAll(parent, selector) {
    return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
  }

  /**
   * @param {string} tag
   * @param {(string | Node)[]} children
   */
  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  /** @param {Element} part A block or a wire. */
  function description(part) {
    return find(part, "title").textContent ?? "";
  }

  /** @param {HTMLElement} figure */
  function addZoom(figure) {
    const [box, svg] = [find(figure, ".scroll"), find(figure, "svg")];
    const natural = Number(svg.getAttribute("width"));
    for (const button of findAll(figure, "[data-zoom]")) {
      button.addEventListener("click", () => {
        const before = svg.getBoundingClientRect().width;
        const middle = (box.scrollLeft + Math.min(box.clientWidth, before) / 2) / before;
        let width = button.dataset.zoom === "in" ? before * ZOOM_STEP : before / ZOOM_STEP;
        if (button.dataset.zoom === "fit") width = Math.min(box.clientWidth, natural);
        width = Math.min(Math.max(width, LEAST_WIDTH), natural * MOST_ZOOM);
        svg.style.setProperty("--zoomed", `${width}px`);
        box.scrollLeft = middle * width - box.clientWidth / 2;
      });
    }
    find(figure, ".buttons").hidden = false;
  }

  /**
   * In a narrow window the fault could be off to the side.
   * @param {HTMLElement} figure
   */
  function scrollToFault(figure) {
    const fault = figure.querySelector("[data-block].fault") ?? figure.querySelector(".fault");
    if (!fault) return;
    const box = find(figure, ".scroll");
    const [inner, outer] = [fault.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollLeft += inner.left + inner.width / 2 - (outer.left + outer.width / 2);
  }

  /**
   * @param {Paths} all
   * @param {Path} path
   */
  function hopTable(all, path) {
    /** @type {(tag: string, texts: string[]) => HTMLElement} */
    const row = (tag, texts) => {
      const cells = texts.map((text) => element(tag, text));
      for (const column of NUMERIC_COLUMNS) cells[column].className = "number";
      return element("tr", ...cells);
    };
    const body = element("tbody", ...path.rows.map((number) => row("td", all.rows[number])));
    const box = element("div", element("table", element("thead", row("th", all.header)), body));
    return Object.assign(box, { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Hops" });
  }

  /** What the reader has chosen in one diagram: nothing, one block or wire, or the two ends of a path. */
  class Choice {
    /** @param {HTMLElement} figure */
    constructor(figure) {
      this.figure = figure;
      /** @type {Paths} */
      this.all = JSON.parse(figure.dataset.paths ?? '{"paths":{}}');
      this.ends = new Set(Object.keys(this.all.paths).flatMap((pair) => pair.split("-")));
      /** @type {HTMLElement | undefined} The first end of a path, while the second is awaited. */
      this.start = undefined;
      this.clear();
    }

    clear() {
      this.start = undefined;
      this.show(this.ends.size > 0 ? "Click two devices to see the path between them." : "", [], []);
    }

    /** @param {HTMLElement} block */
    chooseBlock(block) {
      const start = this.start;
      this.start = undefined;
      if (start === block) {
        this.clear();
      } else if (!this.ends.has(block.dataset.block ?? "")) {
        this.show(description(block), [block], this.wiresOf(block));
      } else if (start) {
        this.showPath(start, block);
      } else {
        this.start = block;
        this.show(`From ${description(block)}: click the other end.`, [block], this.wiresOf(block));
      }
    }

    /** @param {HTMLElement} wire */
    chooseWire(wire) {
      this.start = undefined;
      this.show(description(wire), [], [wire]);
    }

    /** @param {HTMLElement} block */
    wiresOf(block) {
      return findAll(this.figure, `[data-ends~="${block.dataset.block}"]`);
    }

    /**
     * @param {HTMLElement} from
     * @param {HTMLElement} to
     */
    showPath(from, to) {
      const path = this.all.paths[`${from.dataset.block}-${to.dataset.block}`];
      if (!path) {
        this.show(`No route from ${from.dataset.name} to ${to.dataset.name}.`, [from, to], []);
        return;
      }
      const wires = path.wires.map((number) => find(this.figure, `[data-wire="${number}"]`));
      this.show(path.summary, [from, to], wires);
      find(this.figure, ".hops").append(hopTable(this.all, path), ...path.notes.map((note) => element("p", note)));
    }

    /**
     * @param {string} status
     * @param {HTMLElement[]} blocks
     * @param {HTMLElement[]} wires
     */
    show(status, blocks, wires) {
      for (const old of findAll(this.figure, ".chosen, .lit")) old.classList.remove("chosen", "lit");
      for (const block of blocks) block.classList.add("chosen");
      for (const wire of wires) wire.classList.add("lit");
      const isEmpty = blocks.length + wires.length === 0;
      this.figure.classList.toggle("tracing", !isEmpty);
      find(this.figure, ".clear").hidden = isEmpty;
      find(this.figure, ".status").textContent = status;
      this.figure.querySelector(".hops")?.replaceChildren();
    }
  }

  /**
   * Enter and Space become a click, so that whatever listens for clicks works by keyboard too.
   * @param {HTMLElement} block
   */
  function makeButton(block) {
    block.setAttribute("role", "button");
    block.setAttribute("tabindex", "0");
    block.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      block.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    });
  }

  /** @param {HTMLElement} figure */
  function addChoice(figure) {
    const choice = new Choice(figure);
    for (const block of findAll(figure, "[data-block]")) {
      makeButton(block);
      block.addEventListener("click", () => choice.chooseBlock(block));
    }
    for (const wire of findAll(figure, "[data-wire]")) {
      wire.addEventListener("click", () => choice.chooseWire(wire));
    }
    find(figure, ".clear").addEventListener("click", () => {
      choice.clear();
      // The button hides, and would take the focus with it.
      find(figure, ".scroll").focus({ preventScroll: true });
    });
    document.addEventListener("keydown", (event) => {
      if (event.key === "Escape") choice.clear();
    });
  }

  for (const figure of findAll(document.body, "figure.picture")) {
    addZoom(figure);
    addChoice(figure);
    scrollToFault(figure);
  }
})();
