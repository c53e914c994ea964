// Reads C strings. A `char *` need not lead to one: it may be the end of an arena, or dangle, and C would not mind.
import { concatBytes, decodeText } from "../../../support/text.ts";
import { loadKoffi } from "../../native/koffi.ts";
import type { RawFunction } from "../machine.ts";
import { systemFunction } from "./c-library.ts";
import { POINTER_SIZE, pointers, setPointer, viewAt } from "./foreign.ts";

/** No page is smaller, so a read that stays within this much succeeds or fails as a whole. */
const PAGE_SIZE = 4096n;
const IOVEC_SIZE = 2 * POINTER_SIZE;

type Reader = (address: bigint) => Uint8Array | undefined;

/** Asks Linux to do the reading, which fails where a load would crash. Undefined elsewhere, or if that is forbidden. */
function checkedReader(): Reader | undefined {
  const copy = systemFunction("process_vm_readv", { returns: "int32", params: ["int32", ...pointers(5)] });
  if (copy === undefined) return undefined;
  const page = new Uint8Array(Number(PAGE_SIZE));
  const vectors = new DataView(new ArrayBuffer(2 * IOVEC_SIZE));
  const [pageAt, localAt] = [loadKoffi().address(page), loadKoffi().address(vectors.buffer)];
  setPointer(vectors, 0, pageAt);
  setPointer(vectors, POINTER_SIZE, PAGE_SIZE);
  const restOfPage = (address: bigint) => {
    setPointer(vectors, IOVEC_SIZE, address);
    setPointer(vectors, IOVEC_SIZE + POINTER_SIZE, PAGE_SIZE - (address % PAGE_SIZE));
    const count = Number(copy(process.pid, localAt, 1n, localAt + BigInt(IOVEC_SIZE), 1n, 0n));
    return count > 0 ? page.subarray(0, count) : undefined;
  };
  if (restOfPage(localAt) === undefined) return undefined;

  return (address) => {
    const pieces: Uint8Array[] = [];
    for (let at = address, piece = restOfPage(at); piece; at += BigInt(piece.length), piece = restOfPage(at)) {
      const end = piece.indexOf(0);
      if (end >= 0)
        return pieces.length === 0 ? piece.subarray(0, end) : concatBytes([...pieces, piece.subarray(0, end)]);
      pieces.push(piece.slice());
    }
    return undefined;
  };
}

let strlen: RawFunction | undefined;

function readDirectly(address: bigint): Uint8Array {
  strlen ??= systemFunction("strlen", { returns: "pointer", params: ["pointer"] }) as RawFunction;
  return new Uint8Array(viewAt(address, Number(strlen(address)) + 1).buffer).subarray(0, -1);
}

/** The string at an address where there is sure to be one. It need not be UTF-8. */
export const textAt = (address: bigint): string => decodeText(readDirectly(address));

let reader: Reader | undefined;

/** The string at an address, or undefined if it is known that memory ends before a NUL. */
export function stringAt(address: bigint): string | undefined {
  reader ??= checkedReader() ?? readDirectly;
  const bytes = reader(address);
  return bytes && decodeText(bytes);
}
