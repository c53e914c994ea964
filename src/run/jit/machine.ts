// What a JIT needs of an engine. ORC and WebAssembly each provide it; all marshalling is written once, above it.
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import type { Level } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { DESCRIPTOR_PREFIX } from "./runtime/thread-locals.ts";

/** A type that both engines pass without help. The names are koffi's. */
export type Scalar = `${"u" | ""}int${8 | 16 | 32 | 64}` | "float" | "double" | "pointer";

/** A function with more parameters goes through an adapter. */
export const MOST_SCALAR_PARAMS = 12;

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
  /** From now on, a call through the pointer is an error. */
  release(): void;
  /** Undoes `release`, unless the address may have gone to another callback since. */
  reopen(): boolean;
}

/** Before a symbol's name, it keeps a linker from finding that symbol, which `lookUp` is to provide. */
export const GIVEN_PREFIX = "irsmith.given.";

export interface LoadRequest {
  /** The IR of each module. They may refer to one another, and only the first has constructors. */
  readonly units: readonly Uint8Array[];
  /** The symbols that the units define and the caller will ask for. */
  readonly defined: readonly string[];
  /** The symbols that the first unit declares. */
  readonly declared: readonly string[];
  /** The address that `imports` or `uses` has for a symbol. It takes precedence over those in libraries. */
  readonly lookUp: (name: string) => bigint | undefined;
  readonly libraries: readonly string[];
  readonly level: Level;
  readonly signal?: AbortSignal;
}

/** Compiled and linked code. */
export interface Code {
  /** The address of each of the request's `defined` symbols. */
  readonly addresses: ReadonlyMap<string, bigint>;
  /** The address of a symbol that IR does not describe, such as one that assembly or an object file defines. */
  find?(name: string): bigint | undefined;
  runConstructors(): void;
  /** Runs the destructors, if the constructors were started, and frees the code. `then` is called once it is gone. */
  free(then: () => void): void;
}

export interface Machine {
  readonly engine: "jit" | "wasm";
  readonly target: Target;
  /** The major version of the LLVM that reads the units. */
  readonly llvm: number;
  /** Whether `pin` gives a place for a copy, because code cannot reach JavaScript's buffers. */
  readonly copiesBuffers: boolean;
  /** Makes the engine ready for the methods below. */
  start(): Promise<void>;
  load(request: LoadRequest): Promise<Code>;
  bind(address: bigint, signature: RawSignature): RawFunction;
  /** Calls a function on another thread, on an engine that has threads. */
  readonly callAsync?: (address: bigint, signature: RawSignature, args: readonly Raw[]) => Promise<Raw>;
  callback(body: RawFunction, signature: RawSignature): Callback;
  /** A new address for a function that has one, which can be released as a callback's can. */
  alias(address: bigint): Callback;
  /** Calls `release` once the code can no longer be using the memory that the current callback returns. */
  whenResultExpires(release: () => void): void;
  /** A view of memory, good until code next runs. */
  bytes(address: bigint, length: number): Uint8Array;
  /** Undefined if the engine can tell that memory ends before a NUL. */
  stringAt(address: bigint): string | undefined;
  pin(buffer: ArrayBufferLike): bigint;
  unpin(address: bigint): void;
}

/** The error for symbols that nothing defines. */
export function unresolved(names: readonly string[]): ToolError {
  const list = [...new Set(names.map((name) => name.replace(DESCRIPTOR_PREFIX, "")))].sort();
  return new ToolError(
    `Unresolved symbol${list.length > 1 ? "s" : ""}: ${list.join(", ")}. ` +
      "Define each in the module, or provide it through an import, a library or an earlier module.",
  );
}

/** What a callback does once it has been released. */
export function staleCallback(): never {
  throw new UsageError(
    "The code called a callback that no longer exists. One that is passed as an argument lasts for that call only, " +
      "unless it goes through retain(). Imports and retained callbacks last until dispose().",
  );
}
