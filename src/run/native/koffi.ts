// The optional package koffi, which calls C from Node. It is loaded on first use.
import { ToolError } from "../errors.ts";
import { STACK_SIZE } from "../jit/runtime/system.ts";
import { requireNow } from "../packages.ts";

// biome-ignore lint/suspicious/noExplicitAny: a foreign function's types are given at run time
export type ForeignFunction = (...args: any[]) => any;
type TypeSpec = string | object;

export interface Library {
  func(name: string, returns: TypeSpec, params: readonly TypeSpec[]): ForeignFunction;
  symbol(name: string): unknown;
}

/** What we use of koffi 3, declared here so that irsmith builds when it is not installed. */
export interface Koffi {
  load(path: string | null): Library;
  config(settings: { sync_stack_size: number }): void;
  proto(returns: TypeSpec, params: readonly TypeSpec[]): object;
  pointer(type: TypeSpec): object;
  decode: ((address: bigint, type: TypeSpec) => ForeignFunction) & { string(address: bigint): string };
  register(body: ForeignFunction, type: TypeSpec): bigint;
  alloc(type: TypeSpec, count: number): unknown;
  free(address: bigint): void;
  errno(value: number): number;
  readonly node: { readonly env: unknown };
  address(value: unknown): bigint;
  view(address: bigint, length: number): ArrayBuffer;
}

let koffi: Koffi | undefined;

export function loadKoffi(): Koffi {
  if (koffi) return koffi;
  try {
    koffi = requireNow<Koffi>("koffi");
  } catch (error) {
    const [cause] = String(error).split("\n");
    throw new ToolError(`The JIT needs the package koffi (${cause}). Install it with npm install koffi.`);
  }
  try {
    koffi.config({ sync_stack_size: STACK_SIZE });
  } catch {
    // The application has used koffi already, and its settings stand.
  }
  return koffi;
}

/** They are never let go: koffi closes a library whose object is collected, and on Bun that aborts the process. */
const libraries = new Map<string | null, Library>();

/** Opens a shared library for good. Null stands for the whole process. */
export function openShared(file: string | null): Library {
  const library = libraries.get(file) ?? loadKoffi().load(file);
  libraries.set(file, library);
  return library;
}

/** The address of a symbol, if the library or one that it depends on has it. */
export function findSymbol(library: Library, name: string): bigint | undefined {
  try {
    return loadKoffi().address(library.symbol(name));
  } catch {
    return undefined;
  }
}
