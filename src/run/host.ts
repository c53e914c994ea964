import type { Target } from "../target/target.ts";
import type { Compiler } from "./compiler.ts";
import type { Machine } from "./jit/machine.ts";
import type { PassRunner } from "./optimize.ts";
import type { WasiOptions } from "./wasm/minimal-wasi.ts";

/** A compiler, and the triple that it is to compile for. */
export interface Toolchain {
  readonly compiler: Compiler;
  readonly triple: string;
  /** Whether that is the compiler's own default, and so this machine. */
  readonly isNative: boolean;
  /** The target of the machine that an installed compiler runs on. */
  readonly hostTarget?: Target;
}

/** How far a toolchain has to get: to optimised IR, to machine code, or to a linked file. */
export type Stage = "optimize" | "compile" | "link";

/** A file that the user named. */
export interface UserFile {
  /** Absolute, so that no tool takes it for an option. */
  readonly path: string;
  readonly folder: string;
  /** Throws if it cannot be read. */
  check(): void;
  read(): Uint8Array;
}

/** What differs between Node and a browser. */
export interface Host {
  /** The best tools for a triple, or for this machine. Throws a ToolError that says what to install. */
  toolchain(triple: string | undefined, stage: Stage): Toolchain;
  bundledCompiler(): Compiler;
  nativeMachine(): Machine;
  passRunner(): PassRunner;
  locate(path: string): UserFile;
  /** Where the output of WebAssembly in this thread goes. */
  readonly write: WasiOptions["write"];
}
