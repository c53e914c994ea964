// Calls and memory in this process, by address. Every machine that koffi runs on is little-endian.
import { encodeText } from "../../../support/text.ts";
import { type ForeignFunction, loadKoffi } from "../../native/koffi.ts";
import type { RawFunction, RawSignature } from "../machine.ts";

export const POINTER_SIZE = process.arch === "ia32" || process.arch === "arm" ? 4 : 8;
export const PROCEDURE: RawSignature = { returns: "void", params: [] };
export const TAKES_POINTER: RawSignature = { returns: "void", params: ["pointer"] };

export const pointers = (count: number): RawSignature["params"] => Array(count).fill("pointer");
export const cString = (text: string): Uint8Array => encodeText(`${text}\0`);

/** koffi never frees a type, so each is made once. */
const types = new Map<string, { prototype: object; pointer: object }>();

function typeOf({ returns, params }: RawSignature) {
  const key = `${returns}(${params})`;
  let type = types.get(key);
  if (!type) {
    const [result, ...rest] = [returns, ...params].map((scalar) => (scalar === "pointer" ? "uintptr_t" : scalar));
    const prototype = loadKoffi().proto(result, rest);
    type = { prototype, pointer: loadKoffi().pointer(prototype) };
    types.set(key, type);
  }
  return type;
}

/** The code at an address, as a function. It must not lead to a callback of the user's: see `Dispatcher.bind`. */
export function functionAt(address: bigint, signature: RawSignature): RawFunction {
  return loadKoffi().decode(address, typeOf(signature).prototype);
}

/** A C function pointer to `body`, for this thread alone. It lasts as long as the process. */
export function pointerTo(body: ForeignFunction, signature: RawSignature): bigint {
  return loadKoffi().register(body, typeOf(signature).pointer);
}

export function viewAt(address: bigint, length: number): DataView {
  return new DataView(loadKoffi().view(address, length));
}

export function getPointer(view: DataView, offset = 0): bigint {
  return POINTER_SIZE === 8 ? view.getBigUint64(offset, true) : BigInt(view.getUint32(offset, true));
}

export function setPointer(view: DataView, offset: number, value: bigint): void {
  if (POINTER_SIZE === 8) view.setBigUint64(offset, value, true);
  else view.setUint32(offset, Number(value), true);
}

export const readPointer = (address: bigint): bigint => getPointer(viewAt(address, POINTER_SIZE));

/** Zeroed memory that stays when JavaScript's thread ends, which other threads may outlive. */
export function allocate(size: number): bigint {
  return loadKoffi().address(loadKoffi().alloc("uint8", size));
}

/** Frees what `allocate` gave. */
export const free = (address: bigint): void => loadKoffi().free(address);

/** An array of pointers to strings and other pointers. It lasts as long as the result is reachable. */
export function pointerArray(items: readonly (string | bigint)[]): { address: bigint; parts: unknown[] } {
  const parts = items.map((item) => (typeof item === "string" ? cString(item) : item));
  const view = new DataView(new ArrayBuffer(items.length * POINTER_SIZE));
  for (const [index, part] of parts.entries()) {
    setPointer(view, index * POINTER_SIZE, typeof part === "bigint" ? part : loadKoffi().address(part));
  }
  return { address: loadKoffi().address(view.buffer), parts: [view, ...parts] };
}
