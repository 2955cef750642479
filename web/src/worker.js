
// Runs topo away from the page's own thread. It follows the script that wasm-bindgen wrote.
/* global wasm_bindgen */

// The first message is the compiled module, and each later one a call of one of its functions.
self.onmessage = (/** @type {MessageEvent<WebAssembly.Module>} */ first) => {
  wasm_bindgen.initSync({ module: first.data });
  self.onmessage = (/** @type {MessageEvent<Call>} */ { data }) => {
    try {
      self.postMessage({ value: wasm_bindgen[data.name](...data.values) });
    } catch (error) {
      self.postMessage({ failure: String(error) });
    }
  };
};
