// The optional package koffi, which calls C from Node. It is loaded on first use.
import { createRequire } from "node:module";
import { ToolError } from "../errors.ts";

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
  unregister(address: bigint): void;
  address(value: unknown): bigint;
  view(address: bigint, length: number): ArrayBuffer;
}

/** As much as a program's main thread usually has. */
const STACK_SIZE = 8 << 20;

let koffi: Koffi | undefined;

export function loadKoffi(): Koffi {
  if (koffi) return koffi;
  try {
    koffi = createRequire(import.meta.url)("koffi") as Koffi;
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

/** The address of a symbol, if the library or one that it depends on has it. */
export function findSymbol(library: Library, name: string): bigint | undefined {
  try {
    return loadKoffi().address(library.symbol(name));
  } catch {
    return undefined;
  }
}
