// Runs inside the answer's frame, and tells the playground which part was chosen there.
"use strict";

/** @param {Event} event */
function reportPart(event) {
  const part = event.target instanceof Element ? event.target.closest("[data-selector]") : null;
  if (part instanceof SVGElement || part instanceof HTMLElement) {
    const { selector, speedKey, speed } = part.dataset;
    parent.postMessage({ selector, speedKey, speed }, "*");
  }
}

// A picture turns Enter on a device into a click.
document.addEventListener("click", reportPart, true);
