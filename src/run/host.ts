import type { Compiler } from "./compiler.ts";
import type { Machine } from "./jit/machine.ts";
import type { WasiOptions } from "./wasm/minimal-wasi.ts";

/** A compiler, and the triple that it is to compile for. */
export interface Toolchain {
  readonly compiler: Compiler;
  readonly triple: string;
  /** Whether that is the compiler's own default, and so this machine. */
  readonly isNative: boolean;
}

/** How far a toolchain has to get: to optimised IR, to machine code, or to a linked file. */
export type Stage = "optimize" | "compile" | "link";

/** What differs between Node and a browser. */
export interface Host {
  /** The best tools for a triple, or for this machine. Throws a ToolError that says what to install. */
  toolchain(triple: string | undefined, stage: Stage): Toolchain;
  bundledCompiler(): Compiler;
  nativeMachine(): Machine;
  /** Finds a library file, for a compiler that can see it or, with `read`, for one that cannot. */
  locate(path: string): { readonly path: string; readonly folder: string; read(): Uint8Array };
  /** Where the output of WebAssembly in this thread goes. */
  readonly write: WasiOptions["write"];
}
