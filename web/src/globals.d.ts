/** The functions of src/cli/playground.rs. */
type FunctionName = "run" | "kind_of" | "decode" | "with_edits";

interface Call {
  name: FunctionName;
  values: unknown[];
}

declare const wasm_bindgen: Record<FunctionName, (...values: unknown[]) => string> & {
  initSync(options: { module: WebAssembly.Module }): void;
};

interface Problem {
  message: string;
  help?: string | null;
  file?: string | null;
  line?: number | null;
}

interface Reply {
  command: string;
  result: string;
  warnings: string[];
  problems: Problem[];
}

/** `kind` is a name of `FileKind`, in src/input/kind.rs. */
interface UserFile {
  text: string;
  kind: string;
}

interface Edit {
  flag: "--fail" | "--set";
  value: string;
}

/** A device or a link that was clicked in a picture. */
interface Part {
  selector: string;
  speedKey?: string;
  speed?: string;
}
