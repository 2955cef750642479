// The map of a cluster: a search, and the cables, findings and picture of the tile that is chosen.
// All that it says of them comes with the page, from details.rs.
(() => {
  "use strict";

  /**
   * @typedef {object} Details
   * @property {string[]} texts
   * @property {number[][]} cables
   * @property {string[]} findings
   * @property {Record<number, number[] | undefined>} marks
   * @property {number[][]} drawn
   * @property {Record<number, string | undefined>} names
   */
  /** @typedef {{ peer: number, port: string, farPort: string, link: string, isFaulty: boolean }} Cable */

  const MOST_LISTED = 40;
  const SVG = "http://www.w3.org/2000/svg";
  /** @type {Record<string, number | undefined>} */
  const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

  /**
   * @param {ParentNode} parent
   * @param {string} selector
   */
  function findAll(parent, selector) {
    return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
  }

  /**
   * @param {string} tag
   * @param {string} className
   * @param {(string | Node)[]} children
   */
  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  /**
   * @param {string} text
   * @param {string} className
   * @param {() => void} action
   */
  function button(text, className, action) {
    const made = element("button", className, text);
    made.addEventListener("click", action);
    return made;
  }

  /** @param {HTMLElement} tile */
  function memberOf(tile) {
    return Number(tile.dataset.member);
  }

  /**
   * A row is one stop for Tab, and the arrow keys move within it.
   * @param {HTMLElement} row
   */
  function addArrowKeys(row) {
    const tiles = findAll(row, ".tile");
    for (const tile of tiles.slice(1)) tile.tabIndex = -1;
    row.addEventListener("keydown", (event) => {
      const step = ARROWS[event.key];
      if (!step) return;
      event.preventDefault();
      tiles[tiles.indexOf(/** @type {HTMLElement} */ (event.target)) + step]?.focus();
    });
  }

  class NetworkMap {
    /** @param {HTMLElement} figure */
    constructor(figure) {
      this.figure = figure;
      /** @type {Details} */
      this.details = JSON.parse(figure.dataset.details ?? "");
      this.floor = findAll(figure, ".floor")[0];
      this.panel = findAll(figure, ".details")[0];
      this.search = /** @type {HTMLInputElement} */ (figure.querySelector("input"));
      this.pictures = findAll(document, "[data-drawn]");
      this.tiles = findAll(figure, ".tile");
      /** @type {HTMLElement[][]} A generated tier is one member with many tiles. */
      this.tilesOf = [];
      for (const tile of this.tiles) (this.tilesOf[memberOf(tile)] ??= []).push(tile);
      this.strands = document.createElementNS(SVG, "svg");
      this.strands.classList.add("strands");
      /** @type {HTMLElement | undefined} */
      this.picked = undefined;
    }

    start() {
      for (const row of findAll(this.figure, ".tier")) addArrowKeys(row);
      for (const tile of this.tiles) {
        tile.addEventListener("click", () => (tile === this.picked ? this.clear() : this.pick(tile)));
      }
      this.search.addEventListener("input", () => this.find());
      this.search.addEventListener("keydown", (event) => {
        const [first] = event.key === "Enter" ? this.matches() : [];
        if (!first) return;
        // Or the key would go on to press the tile, which now gets the focus.
        event.preventDefault();
        this.goTo(first);
      });
      document.addEventListener("keydown", (event) => {
        if (event.key === "Escape") this.clear();
      });
      new ResizeObserver(() => this.drawStrands()).observe(this.floor);
      this.search.hidden = this.panel.hidden = false;
      this.clear();
    }

    clear() {
      this.search.value = "";
      const marked = findAll(this.figure, ".tile.bad").concat(findAll(this.figure, ".tile.doubtful"));
      const hint = element("p", "", "Choose a host or a switch to see its cables.");
      const heading = element("h3", "", `${marked.length} marked`);
      this.show(undefined, [], "", marked.length > 0 ? [heading, this.list(marked), hint] : [hint]);
      this.figure.classList.remove("narrowed");
    }

    /** The tiles whose names hold the search's text. One that is all of it comes first. */
    matches() {
      const text = this.search.value.trim().toLowerCase();
      const found = this.tiles.filter((tile) => text && tile.title.toLowerCase().includes(text));
      return found.sort((a, b) => Number(b.title.length === text.length) - Number(a.title.length === text.length));
    }

    find() {
      if (this.search.value === "") {
        this.clear();
        return;
      }
      const found = this.matches();
      this.show(undefined, found, "found", [this.heading(`${found.length} found`), this.list(found)]);
    }

    /** @param {HTMLElement} tile */
    goTo(tile) {
      // By a click, so that whatever listens for clicks learns of it too.
      if (tile !== this.picked) tile.click();
      tile.focus({ preventScroll: true });
      tile.scrollIntoView({ block: "nearest" });
    }

    /** @param {HTMLElement} tile */
    pick(tile) {
      const member = memberOf(tile);
      const cables = this.cablesOf(member);
      const whole = this.details.names[member];
      const findings = this.details.marks[member] ?? [];
      const peers = cables.flatMap((cable) => this.tilesOf[cable.peer]);
      this.show(tile, peers, "cabled", [
        this.heading(tile.title),
        ...findings.map((number) => element("p", "finding", this.details.findings[number])),
        ...this.showPicture(tile),
        ...(whole ? [element("p", "", `These are the cables of ${whole} together.`)] : []),
        cables.length > 0 ? this.table(cables) : element("p", "", "It has no cables."),
      ]);
    }

    /**
     * @param {number} member
     * @returns {Cable[]}
     */
    cablesOf(member) {
      const texts = this.details.texts;
      const cables = [];
      for (const [a, b, atA, atB, link, fault] of this.details.cables) {
        if (a !== member && b !== member) continue;
        const [peer, near, far] = a === member ? [b, atA, atB] : [a, atB, atA];
        if (!this.tilesOf[peer]) continue;
        cables.push({ peer, port: texts[near], farPort: texts[far], link: texts[link], isFaulty: fault > 0 });
      }
      return cables.sort((a, b) => a.port.localeCompare(b.port, "en", { numeric: true }));
    }

    /**
     * Puts the picture of a host's kind under the map, and returns the words that lead to it.
     * @param {HTMLElement} tile
     */
    showPicture(tile) {
      if (this.pictures.length === 0 || !tile.closest(".hosts")) return [];
      const number = this.details.drawn.findIndex((alike) => alike.includes(memberOf(tile)));
      if (number < 0) return [element("p", "", "This page has no picture of its inside.")];
      const picture = this.pictures[number];
      for (const other of this.pictures) other.hidden = other !== picture;
      const [drawn] = this.tilesOf[this.details.drawn[number][0]];
      const text = drawn === tile ? "Look inside it" : `Look inside ${drawn.title}, which is like it`;
      return [element("p", "", button(text, "link", () => findAll(picture, ".scroll")[0].focus()))];
    }

    /** @param {string} text */
    heading(text) {
      const clear = () => {
        const next = this.picked ?? this.search;
        this.clear();
        next.focus({ preventScroll: true });
      };
      return element("h3", "", element("span", "", text), button("Clear", "", clear));
    }

    /** @param {HTMLElement[]} tiles */
    list(tiles) {
      const listed = tiles.slice(0, MOST_LISTED);
      const items = listed.map((tile) => element("li", "", button(tile.title, "link", () => this.goTo(tile))));
      if (tiles.length > listed.length) items.push(element("li", "", `and ${tiles.length - listed.length} more`));
      return element("ul", "", ...items);
    }

    /** @param {Cable[]} cables */
    table(cables) {
      const rows = cables.map((cable) => {
        const [peer] = this.tilesOf[cable.peer];
        const link = button(this.details.names[cable.peer] ?? peer.title, "link", () => this.goTo(peer));
        const cells = [cable.port, link, cable.farPort, cable.link].map((content) => element("td", "", content));
        return element("tr", cable.isFaulty ? "faulty" : "", ...cells);
      });
      const titles = ["Port", "To", "Its port", "Link"].map((title) => element("th", "", title));
      return element("table", "", element("thead", "", element("tr", "", ...titles)), element("tbody", "", ...rows));
    }

    /**
     * @param {HTMLElement | undefined} picked
     * @param {HTMLElement[]} lit
     * @param {string} className For those that are lit.
     * @param {HTMLElement[]} content Of the panel.
     */
    show(picked, lit, className, content) {
      for (const old of findAll(this.floor, ".picked, .cabled, .found")) old.classList.remove("picked", "cabled", "found");
      this.picked = picked;
      picked?.classList.add("picked");
      for (const tile of lit) tile.classList.add(className);
      this.figure.classList.add("narrowed");
      this.panel.replaceChildren(...content);
      this.panel.scrollTop = 0;
      this.drawStrands();
    }

    /** A line from the chosen tile to each member that it is cabled to. */
    drawStrands() {
      this.strands.remove();
      if (!this.picked) return;
      const origin = this.floor.getBoundingClientRect();
      /** @type {(tile: HTMLElement) => number[]} */
      const middle = (tile) => {
        const box = tile.getBoundingClientRect();
        return [box.x + box.width / 2 - origin.x, box.y + box.height / 2 - origin.y];
      };
      const [x1, y1] = middle(this.picked);
      const lines = this.cablesOf(memberOf(this.picked)).map((cable) => {
        const tiles = this.tilesOf[cable.peer];
        const [x2, y2] = middle(tiles[Math.floor(tiles.length / 2)]);
        const line = document.createElementNS(SVG, "line");
        for (const [name, value] of Object.entries({ x1, y1, x2, y2 })) line.setAttribute(name, String(value));
        line.classList.toggle("faulty", cable.isFaulty);
        return line;
      });
      this.strands.replaceChildren(...lines);
      this.floor.prepend(this.strands);
    }
  }

  for (const figure of findAll(document, "figure.map")) new NetworkMap(figure).start();
})();
