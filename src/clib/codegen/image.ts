// The bytes of a static object, with the addresses that the linker fills in, and the IR constant that says the same.
import { arrayType, structType } from "../../ir/compound-types.ts";
import { wrappedInt } from "../../ir/constants.ts";
import type { DataLayout } from "../../ir/data-layout.ts";
import { type ArrayType, i8, ptr, type StructType, type Type, type VectorType } from "../../ir/types.ts";
import type { Constant } from "../../ir/value.ts";
import { decodeFloat, encodeFloat } from "../../support/floats.ts";

/** A run of zeros at least this long is left out of the bytes, so that a sparse array costs only what it holds. */
const LONG_GAP = 4096;

interface Run {
  readonly offset: number;
  readonly bytes: number[];
}

export class Image {
  private readonly layout: DataLayout;
  private readonly isBigEndian: boolean;
  /** In order of address. Bytes that are in none are zero. */
  private readonly runs: Run[] = [];
  private readonly symbolic = new Map<number, { readonly size: number; readonly value: Constant }>();
  private symbolicRead = 0;

  constructor(layout: DataLayout, isBigEndian: boolean) {
    this.layout = layout;
    this.isBigEndian = isBigEndian;
  }

  /** The run that holds some bytes, grown or made if need be. Writes start in order, or within an earlier one. */
  private runFor(offset: number, size: number): Run {
    let run = this.runs.at(-1);
    if (!run || offset - run.offset - run.bytes.length >= LONG_GAP) {
      run = { offset: run || offset >= LONG_GAP ? offset : 0, bytes: [] };
      this.runs.push(run);
    }
    while (run.offset + run.bytes.length < offset + size) run.bytes.push(0);
    return run;
  }

  setInteger(offset: number, size: number, value: bigint | number): void {
    const { bytes, offset: base } = this.runFor(offset, size);
    const small = size <= 4 ? Number(value) : undefined;
    for (let index = 0; index < size; index++) {
      const byte =
        small === undefined ? Number((BigInt(value) >> BigInt(8 * index)) & 255n) : (small >>> (8 * index)) & 255;
      bytes[offset - base + (this.isBigEndian ? size - 1 - index : index)] = byte;
    }
  }

  /** Bits are counted from the least significant of each byte, or on a big-endian target from the most. */
  setBits(start: number, count: number, value: bigint): void {
    const first = Math.floor(start / 8);
    const { bytes, offset: base } = this.runFor(first, Math.ceil((start + count) / 8) - first);
    for (let index = 0; index < count; index++) {
      const bit = start + index;
      const isSet = (value >> BigInt(this.isBigEndian ? count - 1 - index : index)) & 1n;
      if (isSet) bytes[Math.floor(bit / 8) - base] |= this.isBigEndian ? 0x80 >> (bit % 8) : 1 << (bit % 8);
    }
  }

  setSymbolic(offset: number, size: number, value: Constant): void {
    this.runFor(offset, size);
    this.symbolic.set(offset, { size, value });
  }

  /** The constant of `type` if that can hold the image, and otherwise a packed struct of bytes and addresses. */
  toConstant(type: Type, size: number): Constant {
    const { runs, symbolic } = this;
    if (symbolic.size === 0 && runs.every(({ bytes }) => bytes.every((byte) => byte === 0)) && this.end <= size) {
      return type.zero();
    }
    const isDense = runs.length === 1 && runs[0].offset === 0 && this.end <= size && size - this.end < LONG_GAP;
    const typed = isDense ? this.read(type, 0) : undefined;
    return typed && this.symbolicRead === symbolic.size ? typed : this.asPieces(size);
  }

  private get end(): number {
    const last = this.runs.at(-1);
    return last ? last.offset + last.bytes.length : 0;
  }

  private isZero(from: number, to: number): boolean {
    const [{ bytes }] = this.runs;
    for (let at = from; at < to; at++) if (bytes[at]) return false;
    return true;
  }

  private read(type: Type, offset: number): Constant | undefined {
    if (type.kind === "struct") return this.readStruct(type, offset);
    if (type.kind === "array" || type.kind === "vector") return this.readElements(type, offset);
    const symbolic = this.symbolic.get(offset)?.value;
    if (symbolic?.type === type) {
      this.symbolicRead++;
      return symbolic;
    }
    const size = this.layout.storeSizeOf(type);
    const [{ bytes }] = this.runs;
    let bits = 0n;
    for (let index = 0; index < size; index++) {
      bits = (bits << 8n) | BigInt(bytes[offset + (this.isBigEndian ? index : size - 1 - index)] ?? 0);
    }
    if (!this.isZero(offset + size, offset + this.layout.sizeOf(type))) return undefined;
    if (type.kind === "integer") return wrappedInt(type, bits);
    if (type.kind !== "float") return bits === 0n ? ptr.null() : undefined;
    // The widest formats have bit patterns that are no number, which a union's other member may hold.
    return size <= 8 || encodeFloat(decodeFloat(bits, type.format), type.format) === bits
      ? type.fromBits(bits)
      : undefined;
  }

  private readStruct(type: StructType, offset: number): Constant | undefined {
    const fields: Constant[] = [];
    let end = offset;
    for (const [index, field] of type.fields.entries()) {
      const start = offset + this.layout.offsetOf(type, index);
      const value = this.isZero(end, start) ? this.read(field, start) : undefined;
      if (!value) return undefined;
      fields.push(value);
      end = start + this.layout.sizeOf(field);
    }
    return this.isZero(end, offset + this.layout.sizeOf(type)) ? type.const(fields) : undefined;
  }

  private readElements(type: ArrayType | VectorType, offset: number): Constant | undefined {
    const stride = this.layout.sizeOf(type.element);
    const end = offset + stride * type.length;
    if (!this.isZero(end, offset + this.layout.sizeOf(type))) return undefined;
    if (offset >= this.end || stride === 0 || (this.symbolic.size === 0 && this.isZero(offset, end)))
      return type.zero();
    if (type.element === i8) {
      const bytes = new Uint8Array(type.length);
      bytes.set(this.runs[0].bytes.slice(offset, end));
      return type.const(bytes);
    }
    const elements: Constant[] = [];
    for (let at = offset; at < end; at += stride) {
      const element = this.read(type.element, at);
      if (!element) return undefined;
      elements.push(element);
    }
    return type.const(elements);
  }

  private asPieces(size: number): Constant {
    const pieces: Constant[] = [];
    let end = 0;
    const padTo = (offset: number) => {
      if (offset > end) pieces.push(arrayType(i8, offset - end).zero());
    };
    for (const { offset, bytes } of this.runs) {
      padTo(offset);
      let from = 0;
      const flush = (to: number) => {
        if (to > from) pieces.push(arrayType(i8, to - from).const(Uint8Array.from(bytes.slice(from, to))));
      };
      for (let at = 0; at < bytes.length; at++) {
        const symbolic = this.symbolic.get(offset + at);
        if (!symbolic) continue;
        flush(at);
        pieces.push(symbolic.value);
        from = at + symbolic.size;
      }
      flush(bytes.length);
      end = offset + bytes.length;
    }
    padTo(size);
    return structType(
      pieces.map(({ type }) => type),
      { packed: true },
    ).const(pieces);
  }
}
