// topo itself, in a worker, so that a long computation leaves the page free and can be stopped.
"use strict";
/* global byId */
/* exported Engine, Stopped */

class Stopped extends Error {}

/** @returns {Promise<WebAssembly.Module>} */
async function compileModule() {
  const packed = Uint8Array.from(atob(byId("module", HTMLScriptElement).text), (c) => c.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

class Engine {
  static #module = compileModule();
  static #script = URL.createObjectURL(new Blob([byId("worker", HTMLScriptElement).text]));

  /** @type {Promise<Worker> | null} */
  #worker = null;
  /** @type {{resolve: (value: string) => void, reject: (error: Error) => void}[]} */
  #waiting = [];

  /**
   * @param {FunctionName} name
   * @param {...unknown} values
   * @returns {Promise<string>}
   */
  call(name, ...values) {
    this.#worker ??= this.#start();
    this.#worker.then((worker) => worker.postMessage({ name, values }));
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /**
   * Runs `topo` with these words, and these files in its folder.
   * @param {string[]} words
   * @param {Map<string, UserFile>} files
   * @returns {Promise<Reply>}
   */
  async run(words, files) {
    const texts = Object.fromEntries([...files].map(([name, file]) => [name, file.text]));
    return JSON.parse(await this.call("run", JSON.stringify({ words, files: texts })));
  }

  /** Ends what is running. Those who wait for it get `Stopped`. */
  stop() {
    if (this.#waiting.length > 0) this.#discard(new Stopped());
  }

  /** @param {Error} reason */
  #discard(reason) {
    this.#worker?.then((worker) => {
      worker.onmessage = null;
      worker.terminate();
    });
    this.#worker = null;
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }

  async #start() {
    const worker = new Worker(Engine.#script);
    worker.onmessage = ({ data }) => {
      // After a failure the module's memory cannot be trusted.
      if ("failure" in data) this.#discard(new Error(data.failure));
      else this.#waiting.shift()?.resolve(data.value);
    };
    worker.postMessage(await Engine.#module);
    return worker;
  }
}
