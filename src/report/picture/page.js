"use strict";
const diagram = document.getElementById("diagram");
const panel = document.getElementById("path");
const paths = JSON.parse(diagram.dataset.paths);
const ends = new Set(Object.keys(paths).flatMap((pair) => pair.split("-")));
let chosen = [];

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function choose(block) {
  chosen = chosen.length === 1 && chosen[0] !== block ? [chosen[0], block] : [block];
  diagram.querySelectorAll(".chosen, .on-path").forEach((old) => old.classList.remove("chosen", "on-path"));
  chosen.forEach((end) => end.classList.add("chosen"));
  const names = chosen.map((end) => end.dataset.name);
  const fallback = names.length === 1 ? `From ${names[0]}: click the other end.` : `No route from ${names.join(" to ")}.`;
  const [summary, wires] = paths[chosen.map((end) => end.dataset.block).join("-")] ?? [fallback, []];
  const hops = document.createElement("ol");
  for (const number of wires) {
    const wire = diagram.querySelector(`[data-wire="${number}"]`);
    wire.classList.add("on-path");
    hops.append(element("li", wire.querySelector("title").textContent));
  }
  diagram.classList.toggle("tracing", wires.length > 0);
  panel.replaceChildren(element("p", summary), hops);
}

for (const block of diagram.querySelectorAll("[data-block]")) {
  if (!ends.has(block.dataset.block)) continue;
  block.setAttribute("role", "button");
  block.setAttribute("tabindex", "0");
  block.addEventListener("click", () => choose(block));
  block.addEventListener("keydown", (event) => event.key === "Enter" && choose(block));
}
