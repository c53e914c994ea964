// What the extension of a file says that it holds.
import { UsageError } from "../../support/errors.ts";
import { checkChoice } from "../../support/options.ts";
import type { Target } from "../../target/target.ts";
import { EMITS, type Emit } from "../compiler.ts";

interface FileKind {
  readonly extension: RegExp;
  /** Reads on from "names". */
  readonly description: string;
  /** The outputs that may have this name, with the default first. */
  readonly emits: readonly Emit[];
  /** The one object format that has such files. */
  readonly format?: Target["objectFormat"];
  /** What `build` does with such an input, if it is not IR. */
  readonly input?: "source" | "c++" | "object" | "library";
}

const FILE_KINDS: readonly FileKind[] = [
  { extension: /\.ll$/i, description: "IR text", emits: ["llvm"] },
  { extension: /\.bc$/i, description: "bitcode", emits: ["bitcode"] },
  { extension: /\.(o|obj)$/i, description: "an object file", emits: ["obj"], input: "object" },
  { extension: /\.(s|asm|ptx)$/i, description: "assembly", emits: ["asm"], input: "source" },
  { extension: /\.(a|lib)$/i, description: "a static archive", emits: ["archive"], input: "library" },
  { extension: /\.so(\.\d+)*$/, description: "a shared library", emits: ["shared"], input: "library" },
  { extension: /\.dylib$/i, description: "a Mach-O library", emits: ["shared"], format: "macho", input: "library" },
  { extension: /\.dll$/i, description: "a Windows DLL", emits: ["shared"], format: "coff", input: "library" },
  { extension: /\.exe$/i, description: "an executable", emits: ["exe"] },
  { extension: /\.wasm$/i, description: "a WebAssembly file", emits: ["exe", "shared", "obj"], format: "wasm" },
  { extension: /\.[cm]$/, description: "a source file", emits: [], input: "source" },
  { extension: /\.(C|cc|cpp|cxx|mm)$/, description: "a C++ source file", emits: [], input: "c++" },
  { extension: /\.(h|hpp|[cm]?[jt]s|json|html|wat|ld|def|pdb|hex)$/i, description: "another kind of file", emits: [] },
];

export function kindOfFile(path: string): FileKind | undefined {
  return FILE_KINDS.find(({ extension }) => extension.test(path));
}

/** A path's last part, with either kind of slash. */
export function baseName(path: string): string {
  return path.replace(/.*[\\/]/, "");
}

/** Refuses to write `emit` to a file whose extension promises something else. */
export function checkExtension(name: string, emit: Emit): void {
  const kind = kindOfFile(name);
  if (kind === undefined || kind.emits.includes(emit)) return;
  throw new UsageError(`"${name}" names ${kind.description}, but the output is "${emit}". Choose another name for it.`);
}

/** What to make: what was asked for, or else what the output's extension says. */
export function chooseEmit(name: string, asked: Emit | undefined, hasMain: boolean): Emit {
  const kind = kindOfFile(name);
  const implied = kind?.format === "wasm" && !hasMain ? "shared" : kind?.emits[0];
  const emit = checkChoice("kind of output", asked ?? implied ?? "exe", EMITS);
  checkExtension(name, emit);
  return emit;
}

/** Refuses a name such as "demo.dll" for a target that has no such files. */
export function checkFormat(name: string, target: Target): void {
  const kind = kindOfFile(name);
  if (kind?.format === undefined || kind.format === target.objectFormat) return;
  throw new UsageError(`"${name}" names ${kind.description}, but the target is ${target}. Choose another name for it.`);
}
