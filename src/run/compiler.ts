import type { Target } from "../target/target.ts";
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

/** A tool that comes with Clang. "ar" is LLVM's or the system's, whichever there is. */
export type Companion = "llvm-ar" | "ar" | "dsymutil";

/** Tells a step's inputs from others in less time than it takes to write them. */
export interface Summary {
  /** A number that most edits change. */
  readonly checksum: number;
  /** Bytes that differ whenever the inputs do. */
  readonly fingerprint: Content;
}

/** One run of a tool in a build. An argument that equals the name of any of its files stands for that file. */
export interface Step extends Omit<Job, "signal"> {
  /** Clang, unless given. Only Clang gets `-o` added. */
  readonly tool?: Companion;
  /** What to show while it runs, such as "linking". */
  readonly progress: string;
  /** The outputs of earlier steps that it reads. */
  readonly needs?: readonly string[];
  /** Files that it may write beside its output, such as an import library. */
  readonly sideOutputs?: readonly string[];
  /** Names for files that it makes and the user does not want. */
  readonly scratch?: readonly string[];
  /** Whether it reads nothing but its inputs, so that its output can be cached. */
  readonly isSelfContained?: boolean;
  readonly summary?: Summary;
  /** Whether it can share a run of Clang with others like it. Its one input is IR, and its output that name with ".o". */
  readonly sharesRun?: boolean;
  /** Arguments that only save time, and may make it fail. It is then run again without them. */
  readonly shortcutArgs?: readonly string[];
  /** Whether the linker's command is all that matters of this link, so that it can be run without Clang. */
  readonly isPlainLink?: boolean;
  /** The linker's flag that, with a folder appended, makes it keep and reuse ThinLTO's objects. */
  readonly ltoCacheFlag?: string;
}

/** All the steps of a build. */
export interface Recipe {
  /** Steps that need no other, and so can run at once. */
  readonly compiles: readonly Step[];
  /** Steps that follow those, in order. Its first call reads the inputs, and so comes before anything is awaited. */
  joins(): readonly Step[];
  /** Throws if an input is not valid. It may run while the inputs compile, but before anything is awaited. */
  check(): void;
  /** The name of the result, which lies in a folder with nothing but the files that belong beside it. */
  readonly output: string;
}

/** What a build made. */
export interface Product {
  readonly bytes: Uint8Array;
  /** The files that belong beside it, such as a .pdb, by their paths from its folder. */
  readonly sideFiles: ReadonlyMap<string, Uint8Array>;
}

/** Who hears of a build, and can stop it. */
export interface Observer {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: { step: string; done: number; total: number }) => void;
  readonly onWarning?: (text: string) => void;
}

/** The C library of a target, where Clang does not find it by itself. */
export interface OtherLibrary {
  /** The folder of another kind of library, which Clang would link in its place. */
  readonly mistaken: string | undefined;
  /** The folders of its own headers, and of its own objects, as far as they are installed. */
  readonly headers: readonly string[];
  readonly objects: string | undefined;
}

/** What is installed along with a Clang. */
export interface Installation {
  /** Whether Clang is started through a script or the like, which may do more than start it. */
  isWrapped(): boolean;
  /** The path of Clang, or of one of its companions. Throws a ToolError if that is missing. */
  pathOf(tool: Companion | undefined): string;
  /** Whether Clang will find an lld of this name that can read its bitcode. */
  hasLld(name: string): boolean;
  /** The path of libgcc or compiler-rt's builtins for the target that `flags` choose, if that is installed. */
  helperLibrary(flags: readonly string[]): string | undefined;
  /** Gives undefined if Clang finds the C library of `target`, which `flags` choose. */
  otherLibrary(flags: readonly string[], target: Target): OtherLibrary | undefined;
}

/** The system's Clang, or the WebAssembly build. Neither leaves a file behind, and both read all inputs at once. */
export interface Compiler {
  /** The major version of its LLVM. */
  readonly llvm: number;
  /** The triple that it compiles for by default. */
  readonly triple: string;
  /** Absent for the WebAssembly build, which sees no files. */
  readonly installation?: Installation;
  /** Gives the output file's bytes, or throws a ToolError. */
  invoke(job: Job): Promise<Uint8Array>;
  build(recipe: Recipe, observer: Observer): Promise<Product>;
}

export const LEVELS = ["0", "1", "2", "3", "s", "z"] as const;

/** An optimisation level, as in Clang's `-O`. "s" and "z" optimise for size. */
export type Level = 0 | 1 | 2 | 3 | "s" | "z";

/** Whether a library is given as a file, and not by the name that follows `-l`. */
export function isLibraryPath(library: string): boolean {
  return /[\\/]|\.(a|o|obj|lib|dll|dylib|so(\.[\d.]+)?)$/i.test(library);
}

export const ENGINES = ["clang", "jit", "wasm"] as const;

/** A way to run a module: the system's Clang, the system's libLLVM, or the WebAssembly build of Clang. */
export type Engine = (typeof ENGINES)[number];

export const EMITS = ["exe", "shared", "archive", "obj", "asm", "llvm", "bitcode"] as const;

/** What `build` makes: an executable, a shared library, a static archive, an object file, assembly, IR text or bitcode. */
export type Emit = (typeof EMITS)[number];

export const SANITIZERS = ["address", "thread"] as const;

/** AddressSanitizer, which finds bad memory accesses, or ThreadSanitizer, which finds data races. */
export type Sanitizer = (typeof SANITIZERS)[number];
