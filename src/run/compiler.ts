/** A file's content, or a function that gives it to a sink piece by piece, perhaps in one reused buffer. */
export type Content = string | Uint8Array | ((sink: (bytes: Uint8Array) => void) => void);

/** One run of Clang. */
export interface Job {
  /** What the run is for, as in "Clang could not link". */
  readonly action: string;
  /** The arguments, without `-o`. One that equals a key of `inputs` names that file. */
  readonly args: readonly string[];
  /** The files to give to Clang, by name or relative path. */
  readonly inputs: Readonly<Record<string, Content>>;
  /** The name of the file that Clang is to write. */
  readonly output: string;
  readonly signal?: AbortSignal;
}

/** The system's Clang, or the WebAssembly build. Neither leaves a file behind. */
export interface Compiler {
  /** The major version of its LLVM. */
  readonly llvm: number;
  /** How many jobs are worth running at once. */
  readonly parallelism: number;
  /** Gives the output file's bytes, or throws a ToolError. */
  invoke(job: Job): Promise<Uint8Array>;
}

export const LEVELS = ["0", "1", "2", "3", "s", "z"] as const;

/** How hard LLVM optimises, as in Clang's `-O`. "s" and "z" optimise for size. */
export type Level = 0 | 1 | 2 | 3 | "s" | "z";

/** Whether a library is given as a file, and not by the name that follows `-l`. */
export function isLibraryPath(library: string): boolean {
  return /[\\/]|\.(a|o|obj|lib|dll|dylib|so(\.[\d.]+)?)$/.test(library);
}

export const ENGINES = ["clang", "jit", "wasm"] as const;

/** A way to run a module: the system's Clang, the system's libLLVM, or the WebAssembly build of Clang. */
export type Engine = (typeof ENGINES)[number];

export const EMITS = ["exe", "shared", "obj", "asm"] as const;

/** What `build` makes: an executable, a shared library, an object file or assembly. */
export type Emit = (typeof EMITS)[number];
