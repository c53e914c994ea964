import type { IntegerRange } from "../../ir/attributes.ts";
import { BitWriter } from "../../support/bit-writer.ts";
import { encodeText } from "../../support/text.ts";
import { type Abbreviation, CHAR6_ALPHABET, ENCODING, type OperandShape } from "../abbreviations.ts";
import { ENTRY } from "../codes.ts";

const ARRAY_LENGTH: OperandShape = { encoding: ENCODING.vbr, size: 6 };
const HALF = 2 ** 32;
/** Each byte's place in the alphabet, or -1. */
const CHAR6_CODES = Int8Array.from({ length: 256 }, (_, code) => CHAR6_ALPHABET.indexOf(String.fromCharCode(code)));

/** The bits that a value takes in chunks of 6, by its number of leading zeros; and the top bit of each chunk. */
const VBR6_WIDTHS = Uint8Array.from({ length: 33 }, (_, zeros) => 6 * Math.max(1, Math.ceil((32 - zeros) / 5)));
const VBR6_CONTINUATIONS = 0b100000_100000_100000_100000;

/** The chunks of 7 bits for a value below 2^18. */
function vbr7(value: number): number {
  if (value < 0x40) return value;
  return (value & 0x3f) | 0x40 | ((value & 0xfc0) << 1) | (value < 0x1000 ? 0 : 0x2000 | ((value >> 12) << 14));
}

function vbr7Width(value: number): number {
  return value < 0x40 ? 7 : value < 0x1000 ? 14 : 21;
}

/** Writes blocks and records. A record's operands are pushed one by one, and `emit` writes and clears them. */
export class RecordWriter extends BitWriter {
  /** How many operands are pushed. */
  length = 0;
  // Operands have 64 bits, but nearly all fit in 32: `high` is touched only for those that do not.
  private low = new Int32Array(256);
  private high = new Int32Array(256);
  private isWide = false;
  private idWidth: number;
  private readonly openBlocks: { outerIdWidth: number; start: number }[] = [];

  /** `idWidth` is that of the block that the output will stand in. */
  constructor(idWidth: number) {
    super();
    this.idWidth = idWidth;
  }

  enterBlock(id: number, idWidth: number): void {
    this.fixed(ENTRY.block, this.idWidth);
    this.vbr(id, 8);
    this.vbr(idWidth, 4);
    this.align();
    this.fixed(0, 32);
    this.openBlocks.push({ outerIdWidth: this.idWidth, start: this.wordCount });
    this.idWidth = idWidth;
  }

  exitBlock(): void {
    this.endContents();
    this.exitBlockAfter(0);
  }

  endContents(): void {
    this.fixed(ENTRY.end, this.idWidth);
    this.align();
  }

  /** Leaves a block whose last `wordCount` words, up to its end, another writer has. */
  exitBlockAfter(wordCount: number): void {
    const { outerIdWidth, start } = this.openBlocks[this.openBlocks.length - 1];
    this.openBlocks.pop();
    this.patchWord(start - 1, this.wordCount + wordCount - start);
    this.idWidth = outerIdWidth;
  }

  define({ code, scalars, tail }: Abbreviation): void {
    const shapes = [{ encoding: ENCODING.literal, size: code }, ...scalars];
    if (tail !== undefined && tail.encoding !== ENCODING.blob) shapes.push({ encoding: ENCODING.array, size: 0 });
    if (tail !== undefined) shapes.push(tail);
    this.fixed(ENTRY.abbreviation, this.idWidth);
    this.vbr(shapes.length, 5);
    for (const { encoding, size } of shapes) {
      this.fixed(encoding === ENCODING.literal ? 1 : 0, 1);
      if (encoding === ENCODING.literal) this.vbr(size, 8);
      else this.fixed(encoding, 3);
      if (encoding === ENCODING.fixed || encoding === ENCODING.vbr) this.vbr(size, 5);
    }
  }

  /** Pushes 32 bits, so a negative number stands for itself + 2^32. */
  push(value: number): void {
    if (this.length === this.low.length) this.grow();
    this.low[this.length++] = value;
  }

  pushHalves(low: number, high: number): void {
    this.push(low);
    if (high === 0) return;
    this.high[this.length - 1] = high;
    this.isWide = true;
  }

  /** Pushes the low 64 bits of any integer. */
  pushInteger(value: number | bigint): void {
    if (typeof value === "number") this.pushHalves(value | 0, Math.floor(value / HALF) | 0);
    else this.pushHalves(Number(BigInt.asIntN(32, value)), Number(BigInt.asIntN(32, value >> 32n)));
  }

  /** Pushes a 64-bit integer as its magnitude, then its sign in the lowest bit. */
  pushSigned(value: number | bigint): void {
    if (typeof value === "bigint") this.pushInteger(value < 0n ? (-value << 1n) | 1n : value << 1n);
    else this.pushHalves((Math.abs(value) << 1) | (value < 0 ? 1 : 0), (Math.abs(value) / 2 ** 31) | 0);
  }

  /** Pushes an integer of `bits` bits as signed words of 64, lowest first, and gives their number. */
  pushWords(value: bigint, bits: number): number {
    const digits = BigInt.asUintN(bits, value).toString(16);
    for (let end = digits.length; end > 0; end -= 16) {
      this.pushSigned(BigInt.asIntN(64, BigInt(`0x${digits.slice(Math.max(0, end - 16), end)}`)));
    }
    return Math.ceil(digits.length / 16);
  }

  /** Pushes the bounds of a range, without its width. */
  pushRange({ type, lower, upper }: IntegerRange): void {
    if (type.bits <= 64) {
      this.pushSigned(lower);
      this.pushSigned(upper);
      return;
    }
    const at = this.length;
    this.pushHalves(0, 1);
    const lowerWords = this.pushWords(lower, type.bits);
    const upperWords = this.pushWords(upper, type.bits);
    this.low[at] = lowerWords;
    this.high[at] = upperWords;
  }

  /** Pushes each byte of a string. */
  pushText(text: string): void {
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= 0x80) {
        this.pushBytes(encodeText(text.slice(index)));
        return;
      }
      this.push(code);
    }
  }

  pushBytes(bytes: Uint8Array, count = bytes.length): void {
    for (let index = 0; index < count; index++) this.push(bytes[index]);
  }

  /** Writes the record in full. */
  emit(code: number): void {
    const { low, high, length } = this;
    this.fixed(ENTRY.record, this.idWidth);
    this.vbr(code, 6);
    this.vbr(length, 6);
    if (this.isWide) {
      for (let index = 0; index < length; index++) this.wideVbr(low[index], high[index], 6);
      high.fill(0, 0, length);
      this.isWide = false;
    } else for (let index = 0; index < length; index++) this.vbr6(low[index]);
    this.length = 0;
  }

  /** As `vbr(value, 6)`, with all the chunks made at once. Metadata is millions of these. */
  private vbr6(value: number): void {
    if (value >>> 25 !== 0) {
      this.vbr(value, 6);
      return;
    }
    const width = VBR6_WIDTHS[Math.clz32(value)];
    const spread =
      (value & 0x1f) |
      ((value & 0x3e0) << 1) |
      ((value & 0x7c00) << 2) |
      ((value & 0xf8000) << 3) |
      ((value & 0x1f00000) << 4);
    this.fixed(spread | (VBR6_CONTINUATIONS & ~(-1 << (width - 1))), width);
  }

  /** Writes the record with the first of two abbreviations that fits it, or else in full. */
  emitAs(abbreviation: Abbreviation, second?: Abbreviation): void {
    if (!this.tryEmit(abbreviation) && !(second !== undefined && this.tryEmit(second))) this.emit(abbreviation.code);
  }

  /** Writes a record whose abbreviation has one operand, in chunks. */
  emitSingle({ id, scalars }: Abbreviation, value: number): void {
    const { size } = scalars[0];
    const isOneChunk = value >>> (size - 1) === 0;
    this.fixed(isOneChunk ? id | (value << this.idWidth) : id, isOneChunk ? this.idWidth + size : this.idWidth);
    if (!isOneChunk) this.vbr(value, size);
  }

  /** Writes a record whose abbreviation ends in a blob. Each part of the blob but the last must be whole words. */
  emitBlob(abbreviation: Abbreviation, ...parts: readonly Uint8Array[]): void {
    this.fixed(abbreviation.id, this.idWidth);
    for (const [index, shape] of abbreviation.scalars.entries()) this.emitOperand(shape, this.low[index]);
    this.vbr(
      parts.reduce((length, part) => length + part.length, 0),
      6,
    );
    for (const part of parts) this.alignedBytes(part);
    this.length = 0;
  }

  /** Writes a record in full whose operands are the little-endian elements, of `size` bytes each, in `bytes`. */
  emitElements(code: number, bytes: Uint8Array, size: number): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.fixed(ENTRY.record, this.idWidth);
    this.vbr(code, 6);
    this.vbr(bytes.length / size, 6);
    for (let at = 0; at < bytes.length; at += size) {
      if (size === 8) this.wideVbr(view.getInt32(at, true), view.getInt32(at + 4, true), 6);
      else this.vbr(size === 4 ? view.getInt32(at, true) : size === 2 ? view.getUint16(at, true) : bytes[at], 6);
    }
  }

  private tryEmit({ id, scalars, tail }: Abbreviation): boolean {
    const { low, length } = this;
    const count = scalars.length;
    if (this.isWide || (tail === undefined ? length !== count : length < count)) return false;
    for (let index = 0; index < length; index++) {
      const shape = index < count ? scalars[index] : (tail as OperandShape);
      if (shape.encoding !== ENCODING.vbr && !holds(shape, low[index])) return false;
    }
    // Operands that are written as they are gather in one word. An array's length is one more before its elements.
    let word = id;
    let width = this.idWidth;
    for (let index = 0, end = tail === undefined ? length : length + 1; index < end; index++) {
      const shape = index < count ? scalars[index] : index === count ? ARRAY_LENGTH : (tail as OperandShape);
      const value = index < count ? low[index] : index === count ? length - count : low[index - 1];
      const { encoding, size } = shape;
      const isVerbatim = encoding === ENCODING.fixed || (encoding === ENCODING.vbr && value >>> (size - 1) === 0);
      if (!isVerbatim || width + size > 31) {
        this.fixed(word, width);
        word = width = 0;
      }
      if (isVerbatim) {
        word |= value << width;
        width += size;
      } else this.emitOperand(shape, value);
    }
    this.fixed(word, width);
    this.length = 0;
    return true;
  }

  /** Writes a record of a number and a few bytes, if all are in the abbreviation's alphabet. */
  tryEmitWord(abbreviation: Abbreviation, id: number, bytes: Uint8Array): boolean {
    const { length } = bytes;
    // The length must fit in one chunk of 6 bits.
    let codes = 31 - length;
    for (let at = 0; at < length; at++) codes |= CHAR6_CODES[bytes[at]];
    if (codes < 0) return false;
    this.fixed(abbreviation.id, this.idWidth);
    this.vbr(id, abbreviation.scalars[0].size);
    let word = length;
    let width = 6;
    for (let at = 0; at < length; at++, width += 6) {
      if (width === 30) {
        this.fixed(word, width);
        word = width = 0;
      }
      word |= CHAR6_CODES[bytes[at]] << width;
    }
    this.fixed(word, width);
    return true;
  }

  /**
   * Writes a record whose abbreviation has two operands in chunks of 7 bits, then a third, and then only zeros, if
   * these fit. Most instructions have this form, and this avoids pushing their operands.
   */
  tryEmitTriple({ id, scalars }: Abbreviation, first: number, second: number, third: number): boolean {
    const { encoding, size: thirdWidth } = scalars[2];
    const thirdRoom = encoding === ENCODING.vbr ? thirdWidth - 1 : thirdWidth;
    if ((first | second) >>> 18 !== 0 || third >>> thirdRoom !== 0) return false;
    const { idWidth } = this;
    const secondWidth = vbr7Width(second);
    this.fixed(id | (vbr7(first) << idWidth), idWidth + vbr7Width(first));
    this.fixed(vbr7(second) | (third << secondWidth), secondWidth + thirdWidth);
    return true;
  }

  private emitOperand({ encoding, size }: OperandShape, value: number): void {
    if (encoding === ENCODING.vbr) this.vbr(value, size);
    else if (encoding !== ENCODING.literal) this.fixed(encoding === ENCODING.char6 ? CHAR6_CODES[value] : value, size);
  }

  private grow(): void {
    const { low, high } = this;
    this.low = new Int32Array(low.length * 2);
    this.high = new Int32Array(low.length * 2);
    this.low.set(low);
    if (this.isWide) this.high.set(high);
  }
}

/** Whether an operand that has a fixed width can be this value. */
function holds({ encoding, size }: OperandShape, value: number): boolean {
  if (encoding === ENCODING.fixed) return value >>> size === 0;
  return encoding === ENCODING.literal ? value === size : CHAR6_CODES[value] >= 0;
}
