import { decodeText, encodeText } from "../../../support/text.ts";
import type { Machine, Raw } from "../machine.ts";
import { type Codec, expected, hasChanged, Mismatch } from "./codecs.ts";
import { arrayCodec } from "./compounds.ts";
import { holdsFloats, isBuffer, isCopied, isObject, isTypedArray } from "./kinds.ts";
import type { Lent, Loan } from "./loan.ts";

export type JsFunction = (...args: unknown[]) => unknown;

export interface PointerShape {
  /** The codec of what it points to, if that has one. It is made on demand, since a type may refer to itself. */
  readonly pointee?: () => Codec | undefined;
  readonly takesStrings?: boolean;
  readonly givesStrings?: boolean;
  /** For a pointer to a function: makes one that leads to `body`. */
  readonly lendFunction?: (body: JsFunction, loan: Loan) => bigint;
}

const terminated = (text: string) => encodeText(`${text}\0`);

/** A string that lies in lent memory. Lending that again keeps its distance from other pointers into the same memory. */
class LentString {
  readonly #text: string;
  readonly #lent: Lent;
  readonly #offset: number;

  constructor(text: string, lent: Lent, address: bigint) {
    this.#text = text;
    this.#lent = lent;
    this.#offset = Number(address - lent.address);
  }

  lendAgain(loan: Loan): bigint {
    const { bytes, owner } = this.#lent;
    // Code may have edited a string's copy with nothing to carry the edit back, as when its struct went by value.
    const wanted = terminated(this.#text).subarray(0, bytes.length - this.#offset);
    const isIntact = owner !== undefined || wanted.every((byte, index) => byte === bytes[this.#offset + index]);
    if (!isIntact) return loan.lend(terminated(this.#text));
    return loan.lend(bytes, isCopied(owner) ? undefined : owner) + BigInt(this.#offset);
  }
}

/** Refuses an Int32Array for a `double *`, and the like. Bytes may stand for anything. */
function checkElements(view: ArrayBufferView, pointee: Codec | undefined): void {
  const type = pointee?.scalar?.type;
  if (!pointee || !type || !isTypedArray(view) || view.BYTES_PER_ELEMENT === 1 || pointee.size === 1) return;
  if (view.BYTES_PER_ELEMENT === pointee.size && holdsFloats(view) === (type === "float" || type === "double")) return;
  expected(`an array of ${type} elements`, view);
}

export function pointerCodec(machine: Machine, shape: PointerShape): Codec {
  const size = machine.target.pointerBits / 8;
  const limit = 1n << BigInt(machine.target.pointerBits);
  const addressAt = (view: DataView, offset: number) =>
    size === 8 ? view.getBigUint64(offset, true) : BigInt(view.getUint32(offset, true));

  /** The codec of the copy that is made of an object or an array. */
  function codecFor(value: object): Codec | undefined {
    const pointee = shape.pointee?.();
    return pointee && Array.isArray(value) ? arrayCodec(pointee, value.length) : pointee;
  }

  function lend(value: unknown, loan: Loan): bigint | undefined {
    if (shape.lendFunction) {
      return typeof value === "function" ? shape.lendFunction(value as JsFunction, loan) : undefined;
    }
    if (typeof value === "string") return shape.takesStrings ? loan.lend(terminated(value)) : undefined;
    if (typeof value === "function") throw new Mismatch("is a function, which needs a C function pointer type");
    if (!isObject(value)) return undefined;
    if (value instanceof LentString) return value.lendAgain(loan);
    if (ArrayBuffer.isView(value)) {
      checkElements(value, shape.pointee?.());
      return loan.isPlaced(value) ? loan.addressOf(value, undefined) : loan.lend(value, value);
    }
    if (isBuffer(value)) return loan.lend(new Uint8Array(value), value);
    const codec = codecFor(value);
    return codec || loan.isPlaced(value) ? loan.addressOf(value, codec) : undefined;
  }

  function toRaw(value: unknown, loan?: Loan): bigint {
    if (value === null) return 0n;
    if (typeof value === "bigint" && value >= 0n && value < limit) return value;
    if (!loan) return expected("an address (a bigint) or null", value);
    const kinds = shape.lendFunction ? "a function" : `${shape.takesStrings ? "a string, " : ""}a typed array`;
    return lend(value, loan) ?? expected(`${kinds}, an address (a bigint) or null`, value);
  }

  /** A pointer just past the end of lent memory is an empty string, and the end of that memory ends any string. */
  function stringAt(address: bigint, loan: Loan | undefined): string | undefined {
    const lent = loan?.lentAt(address);
    if (lent === undefined) return machine.stringAt(address);
    const rest = lent.bytes.subarray(Number(address - lent.address));
    const end = rest.indexOf(0);
    return decodeText(rest, 0, end < 0 ? rest.length : end);
  }

  function fromRaw(raw: Raw, loan?: Loan): unknown {
    const address = BigInt.asUintN(size * 8, BigInt(raw));
    if (address === 0n) return null;
    return (shape.givesStrings ? stringAt(address, loan) : loan?.ownerOf(address, shape.pointee?.())) ?? address;
  }

  return {
    size,
    shape: "ptr",
    lends: true,
    isLossy: shape.takesStrings,
    scalar: { type: "pointer", toRaw, fromRaw },
    write(view, offset, value, loan) {
      if (size === 8) view.setBigUint64(offset, toRaw(value, loan), true);
      else view.setUint32(offset, Number(toRaw(value, loan)), true);
    },
    read: (view, offset, loan) => fromRaw(addressAt(view, offset), loan),
    update(change, offset, value) {
      const address = addressAt(change.after, offset);
      if (hasChanged(change, offset, size)) return fromRaw(address, change.loan);
      if (typeof value !== "string" || address === 0n) return value;
      // The pointer is the same, but the code may have written through it.
      const text = stringAt(address, change.loan);
      return text === undefined || value.startsWith(`${text}\0`) ? value : text;
    },
    survey(value, survey) {
      const codec = isCopied(value) ? codecFor(value) : undefined;
      if (codec) survey.addPointee(value as object, codec);
    },
    renewal(view, offset, value, loan) {
      const address = addressAt(view, offset);
      const lent = typeof value === "string" ? loan.lentAt(address) : undefined;
      return lent && new LentString(value as string, lent, address);
    },
  };
}
