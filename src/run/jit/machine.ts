// What a JIT needs of an engine. ORC and WebAssembly each provide it; all marshalling is written once, above it.
import type { Target } from "../../target/target.ts";
import type { Level } from "../compiler.ts";
import { ToolError } from "../errors.ts";

/** A type that both engines pass without help. The names are koffi's. */
export type Scalar = `${"u" | ""}int${8 | 16 | 32 | 64}` | "float" | "double" | "pointer";

export interface RawSignature {
  readonly returns: Scalar | "void";
  readonly params: readonly Scalar[];
}

/** Pointers and 64-bit integers go in as bigints. What comes out may be a number, or have stray high bits. */
export type Raw = number | bigint;
export type RawFunction = (...args: Raw[]) => Raw;

/** A C function pointer that leads to JavaScript. */
export interface Callback {
  readonly address: bigint;
  release(): void;
}

export interface Declared {
  readonly name: string;
  readonly isFunction: boolean;
}

export interface LoadRequest {
  /** The IR of each module. They may refer to one another. */
  readonly units: readonly Uint8Array[];
  /** The symbols that the units define and the caller will ask for. */
  readonly defined: readonly string[];
  /** The symbols that the first unit declares. */
  readonly declared: readonly Declared[];
  /** Addresses that take precedence over those in libraries. */
  readonly symbols: ReadonlyMap<string, bigint>;
  readonly libraries: readonly string[];
  readonly level: Level;
  readonly signal?: AbortSignal;
}

/** Compiled and linked code. */
export interface Code {
  /** The address of each of the request's `defined` symbols. */
  readonly addresses: ReadonlyMap<string, bigint>;
  runConstructors(): void;
  /** Runs the destructors, if the constructors were started, and frees the code. */
  free(): void;
}

export interface Machine {
  readonly engine: "jit" | "wasm";
  readonly target: Target;
  /** The major version of the LLVM that reads the units. */
  readonly llvm: number;
  /** Whether `pin` gives a place for a copy, because code cannot reach JavaScript's buffers. */
  readonly copiesBuffers: boolean;
  load(request: LoadRequest): Promise<Code>;
  bind(address: bigint, signature: RawSignature): RawFunction;
  callback(body: RawFunction, signature: RawSignature): Callback;
  /** A view of memory, good until code next runs. */
  bytes(address: bigint, length: number): Uint8Array;
  stringLength(address: bigint): number;
  pin(buffer: ArrayBufferLike): bigint;
  unpin(address: bigint): void;
}

/** The error for symbols that nothing defines. */
export function unresolved(names: readonly string[]): ToolError {
  const list = [...new Set(names)].sort().join(", ");
  return new ToolError(
    `Unresolved symbol${names.length > 1 ? "s" : ""}: ${list}. ` +
      "Define each in the module, or provide it through an import, a library or an earlier module.",
  );
}

/** A name less the byte by which IR asks for it to be left undecorated. */
export function symbolName(name: string): string {
  return name.startsWith("\x01") ? name.slice(1) : name;
}
