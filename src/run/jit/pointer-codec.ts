import { decodeText, encodeText } from "../../support/text.ts";
import { arrayCodec, type Codec, expected, Mismatch } from "./codecs.ts";
import { isTypedArray, type Loan } from "./loan.ts";
import type { Machine, Raw } from "./machine.ts";

export type JsFunction = (...args: unknown[]) => unknown;

export interface PointerShape {
  /** The codec of what it points to, if that has one. It is made on demand, since a type may refer to itself. */
  readonly pointee?: () => Codec | undefined;
  /** Whether the code promises not to write through it. */
  readonly isConst?: boolean;
  readonly takesStrings?: boolean;
  readonly givesStrings?: boolean;
  /** For a pointer to a function: makes one that leads to `body`. */
  readonly lendFunction?: (body: JsFunction, loan: Loan) => bigint;
}

export function readString(machine: Machine, address: bigint): string {
  return decodeText(machine.bytes(address, machine.stringLength(address)));
}

function terminated(text: string): Uint8Array {
  return encodeText(`${text}\0`);
}

/** Refuses an Int32Array for a `double *`, and the like. Bytes may stand for anything. */
function checkElements(view: ArrayBufferView, pointee: Codec | undefined): void {
  const type = pointee?.scalar?.type;
  if (!pointee || !type || !isTypedArray(view) || view.BYTES_PER_ELEMENT === 1 || pointee.size === 1) return;
  const holdsFloats = view instanceof Float32Array || view instanceof Float64Array;
  if (view.BYTES_PER_ELEMENT === pointee.size && holdsFloats === (type === "float" || type === "double")) return;
  expected(`an array of ${type} elements`, view);
}

/** Copies an object or array into memory for the call, and the code's changes back afterwards. */
function lendCopy(value: object, pointee: Codec, isConst: boolean | undefined, loan: Loan): bigint {
  const known = loan.addressOf(value);
  if (known !== undefined) return known;
  const codec = Array.isArray(value) ? arrayCodec(pointee, value.length) : pointee;
  const view = new DataView(new ArrayBuffer(codec.size));
  const address = loan.lend(view, value);
  loan.beforeCall(() => codec.write(view, 0, value, loan));
  if (!isConst && !Object.isFrozen(value)) loan.afterCall(() => Object.assign(value, codec.read(view, 0, loan)));
  return address;
}

export function pointerCodec(machine: Machine, shape: PointerShape): Codec {
  const size = machine.target.pointerBits / 8;
  const limit = 1n << BigInt(machine.target.pointerBits);

  function lend(value: unknown, loan: Loan): bigint | undefined {
    if (shape.lendFunction)
      return typeof value === "function" ? shape.lendFunction(value as JsFunction, loan) : undefined;
    if (typeof value === "string") return shape.takesStrings ? loan.lend(terminated(value)) : undefined;
    if (value instanceof ArrayBuffer) return loan.lend(new Uint8Array(value), value);
    const pointee = shape.pointee?.();
    if (ArrayBuffer.isView(value)) {
      checkElements(value, pointee);
      return loan.lend(value, value);
    }
    if (typeof value === "function") throw new Mismatch("is a function, which needs a C function pointer type");
    return pointee && typeof value === "object" && value ? lendCopy(value, pointee, shape.isConst, loan) : undefined;
  }

  function toRaw(value: unknown, loan?: Loan): bigint {
    if (value === null) return 0n;
    if (typeof value === "bigint" && value >= 0n && value < limit) return value;
    if (!loan) return expected("an address (a bigint) or null", value);
    const kinds = shape.lendFunction ? "a function" : `${shape.takesStrings ? "a string, " : ""}a typed array`;
    return lend(value, loan) ?? expected(`${kinds}, an address (a bigint) or null`, value);
  }

  function fromRaw(raw: Raw, loan?: Loan): unknown {
    const address = BigInt.asUintN(size * 8, BigInt(raw));
    if (address === 0n) return null;
    return shape.givesStrings ? readString(machine, address) : (loan?.ownerOf(address) ?? address);
  }

  return {
    size,
    lends: true,
    scalar: { type: "pointer", toRaw, fromRaw },
    write(view, offset, value, loan) {
      if (size === 8) view.setBigUint64(offset, toRaw(value, loan), true);
      else view.setUint32(offset, Number(toRaw(value, loan)), true);
    },
    read: (view, offset, loan) =>
      fromRaw(size === 8 ? view.getBigUint64(offset, true) : view.getUint32(offset, true), loan),
  };
}

/** `char name[length]`, as a string that ends at the first NUL. */
export function charArrayCodec(elements: Codec): Codec {
  const { size } = elements;
  const bytesOf = (view: DataView, offset: number) => new Uint8Array(view.buffer, view.byteOffset + offset, size);
  return {
    size,
    write(view, offset, value) {
      if (typeof value !== "string") return elements.write(view, offset, value);
      const text = encodeText(value);
      if (text.length > size) throw new Mismatch(`must fit in ${size} bytes, but takes ${text.length}`);
      bytesOf(view, offset).fill(0).set(text);
    },
    read(view, offset) {
      const bytes = bytesOf(view, offset);
      return decodeText(bytes, 0, bytes.includes(0) ? bytes.indexOf(0) : size);
    },
  };
}
