import type { IntegerRange } from "../../ir/attributes.ts";
import { intType } from "../../ir/types.ts";
import { BitReader } from "../../support/bit-reader.ts";
import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import { CHAR6_ALPHABET, ENCODING, type OperandShape } from "../abbreviations.ts";
import { BLOCK, ENTRY, RECORD } from "../codes.ts";
import { type Abbreviation, abbreviationOf, type Field, IN_FULL, MAX_ABBREVIATION_LENGTH } from "./abbreviation.ts";

/** What `read` gives in place of a record's code. */
export const END_OF_BLOCK = -1;
export const START_OF_BLOCK = -2;

const HALF = 2 ** 32;
const RECENT_TEXTS = 1024;
const SHORT_TEXT = 32;

const CHAR6_BYTES = Uint8Array.from(CHAR6_ALPHABET, (character) => character.charCodeAt(0));

interface Scope {
  readonly idWidth: number;
  /** The word after the block. */
  readonly end: number;
  /** Those that all blocks of its kind share, until it defines one of its own and takes a copy. */
  abbreviations: Abbreviation[];
  hasOwnAbbreviations: boolean;
}

function areSameShapes(first: readonly OperandShape[], second: readonly OperandShape[]): boolean {
  return first.every(({ encoding, size }, index) => encoding === second[index].encoding && size === second[index].size);
}

/** Reads blocks and records. `read` loads a record, whose operands are then taken one by one. */
export class RecordReader extends BitReader {
  /** What every refusal ends with. */
  note = "";
  /** The number of the block that starts, after `START_OF_BLOCK`. */
  blockId = 0;
  /** The record's blob, which is not among its operands. */
  blob: Uint8Array | undefined = undefined;
  private blobWord = 0;
  private length = 0;
  private taken = 0;
  // Operands have 64 bits, but nearly all fit in 32: `high` is touched only for those that do not.
  private low = new Int32Array(256);
  private high = new Int32Array(256);
  private isWide = false;
  private scope: Scope;
  private readonly outerScopes: Scope[] = [];
  private readonly shared = new Map<number, Abbreviation[]>();
  /** In a block-info block, the list that abbreviations go to. */
  private described: Abbreviation[] | undefined = undefined;
  /** The latest of each length. */
  private readonly recentAbbreviations: { shapes: OperandShape[]; abbreviation: Abbreviation }[] = [];
  private recordWord = 0;
  private readonly recentTexts = new Array<string>(RECENT_TEXTS).fill("");
  private readonly file: string;
  private readonly fileOffset: number;

  /** `bytes` start `fileOffset` bytes into the file. */
  constructor(bytes: Uint8Array, file: string, fileOffset: number) {
    super(bytes);
    this.file = file;
    this.fileOffset = fileOffset;
    this.scope = { idWidth: 2, end: bytes.length >>> 2, abbreviations: [], hasOwnAbbreviations: true };
  }

  /** Refuses the file, at the word in which the current record starts. */
  fail(reason: string): never {
    throw new SourceError(reason + this.note, { file: this.file, byteOffset: this.fileOffset + this.recordWord * 4 });
  }

  /** How many bits the current block has left. */
  get bitsLeft(): number {
    return this.scope.end * 32 - this.position;
  }

  /** Loads the next record and gives its code, or says that a block starts or ends. */
  read(): number {
    for (;;) {
      const { scope } = this;
      this.recordWord = this.word;
      if (this.word >= scope.end) this.fail("a block has no end; the file may be cut short");
      if (this.isWide) this.high.fill(0, 0, this.length);
      this.isWide = false;
      this.length = this.taken = this.overflow = 0;
      this.blob = undefined;
      const id = this.fixed(scope.idWidth);
      if (id >= ENTRY.firstAbbreviated) {
        return this.readAbbreviated(
          scope.abbreviations[id - ENTRY.firstAbbreviated] ??
            this.fail("a record uses an abbreviation that is not defined"),
        );
      }
      if (id === ENTRY.record) return this.readInFull();
      if (id === ENTRY.end) return this.exitBlock();
      if (id === ENTRY.block) {
        this.blockId = this.vbr(8);
        return START_OF_BLOCK;
      }
      this.define(this.readAbbreviation());
    }
  }

  /** As `read`, skipping any blocks. */
  readRecord(): number {
    for (;;) {
      const code = this.read();
      if (code !== START_OF_BLOCK) return code;
      this.skipBlock();
    }
  }

  /** Goes into the block that starts. */
  enterBlock(): void {
    const idWidth = this.vbr(4);
    this.align();
    const end = (this.fixed(32) >>> 0) + this.word;
    if (end > this.scope.end) this.fail("a block is longer than what holds it; the file may be cut short");
    if (idWidth < 1 || idWidth > 31) this.fail(`a block's abbreviation numbers are ${idWidth} bits wide`);
    this.outerScopes.push(this.scope);
    const abbreviations = this.shared.get(this.blockId) ?? [];
    this.scope = { idWidth, end: end | 0, abbreviations, hasOwnAbbreviations: false };
  }

  /** Skips the block that starts, unless it is a block-info block, which is read. */
  skipBlock(): void {
    this.enterBlock();
    if (this.blockId === BLOCK.info) this.readBlockInfo();
    else {
      this.word = this.scope.end;
      this.exitBlock();
    }
  }

  /** Goes back to a block that started at the top level, given `position` as it was then. */
  returnTo(position: number, blockId: number): void {
    this.word = this.recordWord = Math.floor(position / 32);
    this.bit = position % 32;
    this.blockId = blockId;
  }

  private exitBlock(): number {
    this.align();
    if (this.word !== this.scope.end) this.fail("a block does not end where its length says");
    this.scope = this.outerScopes.pop() ?? this.fail("a block end has no matching start");
    return END_OF_BLOCK;
  }

  private readBlockInfo(): void {
    this.shared.clear();
    this.described = [];
    for (let code = this.read(); code !== END_OF_BLOCK; code = this.read()) {
      if (code === START_OF_BLOCK) this.fail("a block-info block holds another block");
      if (code !== RECORD.describedBlock) continue;
      const id = this.next();
      this.described = this.shared.get(id) ?? [];
      this.shared.set(id, this.described);
    }
    this.described = undefined;
  }

  private define(abbreviation: Abbreviation): void {
    const { scope, described } = this;
    if (described === undefined && !scope.hasOwnAbbreviations) {
      scope.abbreviations = scope.abbreviations.slice();
      scope.hasOwnAbbreviations = true;
    }
    (described ?? scope.abbreviations).push(abbreviation);
  }

  private readAbbreviation(): Abbreviation {
    const count = this.vbr(5) >>> 0;
    if (count > MAX_ABBREVIATION_LENGTH) this.fail(`an abbreviation has over ${MAX_ABBREVIATION_LENGTH} operands`);
    const shapes: OperandShape[] = [];
    while (shapes.length < count) shapes.push(this.readOperandShape());
    // LLVM defines the same two again in each function that has debug info.
    const recent = this.recentAbbreviations[count];
    if (recent !== undefined && areSameShapes(recent.shapes, shapes)) return recent.abbreviation;
    const abbreviation = abbreviationOf(shapes) ?? this.fail("an abbreviation is malformed");
    this.recentAbbreviations[count] = { shapes, abbreviation };
    return abbreviation;
  }

  private readOperandShape(): OperandShape {
    if (this.fixed(1) === 1) {
      const size = this.vbr(8);
      return this.overflow === 0
        ? { encoding: ENCODING.literal, size }
        : this.fail("an abbreviation has a literal of over 32 bits");
    }
    const encoding = this.fixed(3);
    if (encoding < ENCODING.fixed || encoding > ENCODING.blob) this.fail("an abbreviation has an unknown encoding");
    if (encoding > ENCODING.vbr) return { encoding, size: 6 };
    const size = this.vbr(5) >>> 0;
    if (size > 32 || (size === 1 && encoding === ENCODING.vbr))
      this.fail(`an abbreviation has a field of ${size} bits`);
    return { encoding: size === 0 ? ENCODING.literal : encoding, size: size | 0 };
  }

  private readInFull(): number {
    const code = this.vbr(6);
    this.length = this.readCount(6);
    this.readOperands(IN_FULL, 0, this.length);
    return code & 0x7fff_ffff;
  }

  private readAbbreviated({ code, first, count, element, hasBlob }: Abbreviation): number {
    this.length = count;
    this.readOperands(first, 0, count);
    if (element !== undefined) {
      this.length += this.readCount(element.size);
      this.readOperands(element, count, this.length);
    } else if (hasBlob) this.readBlob();
    return (code ?? this.next()) & 0x7fff_ffff;
  }

  /** Reads the operands from `start` up to `end`. All of a file passes here, so the position is kept in locals. */
  private readOperands(first: Field, start: number, end: number): void {
    const { words, low } = this;
    let { word, bit } = this;
    for (let index = start, field = first; index < end; index++, field = field.next) {
      const { size, moreBit } = field;
      const window = (words[word] >>> bit) | ((words[word + 1] << 1) << (31 - bit));
      let value = window & field.mask;
      let used = size;
      if ((value & moreBit) !== 0) {
        let hasMore = true;
        value ^= moreBit;
        for (let shift = size - 1; hasMore && used + size <= 32; shift += size - 1, used += size) {
          value |= ((window >>> used) & (moreBit - 1)) << shift;
          hasMore = ((window >>> used) & moreBit) !== 0;
        }
        if (hasMore) {
          this.word = word;
          this.bit = bit;
          value = this.readWide(size, index);
          ({ word, bit } = this);
          used = 0;
        }
      }
      low[index] = field.isChar6 ? CHAR6_BYTES[value] : value | field.literal;
      word += (bit + used) >> 5;
      bit = (bit + used) & 31;
    }
    this.word = word;
    this.bit = bit;
  }

  /** Reads an operand whose chunks take more than a word. */
  private readWide(size: number, index: number): number {
    const value = this.vbr(size);
    if (this.overflow !== 0) {
      this.high[index] = this.overflow;
      this.overflow = 0;
      this.isWide = true;
    }
    return value;
  }

  /** Reads a number of operands, checks that the block has room for them, and makes room here. */
  private readCount(bitsEach: number): number {
    const count = this.vbr(6);
    if (count < 0 || this.overflow !== 0 || (count > 16 && count * bitsEach > this.bitsLeft)) {
      this.fail("a record is longer than its block");
    }
    if (count + MAX_ABBREVIATION_LENGTH > this.low.length) this.grow(count + MAX_ABBREVIATION_LENGTH);
    return count;
  }

  private grow(least: number): void {
    const { low, high } = this;
    this.low = new Int32Array(Math.max(least, low.length * 2));
    this.high = new Int32Array(this.low.length);
    this.low.set(low.subarray(0, MAX_ABBREVIATION_LENGTH));
    this.high.set(high.subarray(0, MAX_ABBREVIATION_LENGTH));
  }

  private readBlob(): void {
    const length = this.vbr(6) >>> 0;
    this.align();
    if (length * 8 > this.bitsLeft) this.fail("a blob is longer than its block");
    this.blobWord = this.word;
    this.blob = this.alignedBytes(length);
  }

  /** The `count` numbers, in chunks of 6 bits, that the first `size` bytes of the blob hold. */
  numbersInBlob(count: number, size: number): number[] {
    const { word, bit, blobWord } = this;
    this.word = blobWord;
    this.bit = 0;
    const numbers = new Array<number>(count);
    for (let index = 0; index < count; index++) numbers[index] = this.vbr(6);
    if (this.position > blobWord * 32 + size * 8) this.fail("a blob's numbers run past their end");
    this.word = word;
    this.bit = bit;
    return numbers;
  }

  /** How many operands are not yet taken. */
  get left(): number {
    return this.length - this.taken;
  }

  /** Takes an operand's low 32 bits, as a signed number. */
  next(): number {
    if (this.taken >= this.length) this.fail("a record has too few operands");
    return this.low[this.taken++];
  }

  /** As `next`, with 0 past the last operand. */
  optional(): number {
    return this.taken < this.length ? this.low[this.taken++] : 0;
  }

  /** The low 32 bits of the next operand, which is not taken. */
  peek(): number {
    return this.taken < this.length ? this.low[this.taken] : 0;
  }

  /** The upper 32 bits of the operand that was taken last. */
  get upperHalf(): number {
    return this.isWide ? this.high[this.taken - 1] : 0;
  }

  /** Takes all 64 bits of an operand: a number wherever that is exact. */
  nextInteger(): number | bigint {
    const low = this.next() >>> 0;
    if (!this.isWide) return low;
    const high = this.upperHalf >>> 0;
    return high < 2 ** 21 ? high * HALF + low : (BigInt(high) << 32n) | BigInt(low);
  }

  /** Takes an integer that is stored as its magnitude, then its sign in the lowest bit. */
  nextSigned(): number | bigint {
    const stored = this.nextInteger();
    if (typeof stored === "bigint") return stored & 1n ? -(stored >> 1n) : stored >> 1n;
    if (stored === 1) return -(2n ** 63n);
    return stored & 1 ? (1 - stored) / 2 : stored / 2;
  }

  /** Takes `count` signed words of 64 bits, lowest first, as one integer with no sign. */
  nextWords(count: number): bigint {
    if (count < 1 || count > this.left) this.fail("a record has too few operands");
    const words = Array.from({ length: count }, () => BigInt.asUintN(64, BigInt(this.nextSigned())));
    return BigInt(
      `0x${words
        .reverse()
        .map((word) => word.toString(16).padStart(16, "0"))
        .join("")}`,
    );
  }

  /** Takes the bounds of a range of integers of some width. */
  nextRange(bits: number): IntegerRange {
    const type = intType(bits);
    const counts = bits > 64 ? [this.next(), this.upperHalf] : [1, 1];
    const [lower, upper] = counts.map((count) => BigInt.asIntN(bits, this.nextWords(count)));
    return { type, lower, upper };
  }

  /** Takes `count` operands as bytes; by default the blob, or all that are left. */
  nextBytes(count?: number): Uint8Array {
    if (count === undefined && this.blob !== undefined) return this.blob.slice();
    const end = this.taken + (count ?? this.left);
    if (end < this.taken || end > this.length) this.fail("a record has too few operands");
    const bytes = new Uint8Array(this.low.subarray(this.taken, end));
    this.taken = end;
    return bytes;
  }

  /** As `nextBytes`, as text. */
  nextText(count?: number): string {
    return decodeText(this.nextBytes(count));
  }

  /** Takes text up to a NUL, and the NUL. */
  nextTerminatedText(): string {
    const text = this.nextText(this.low.subarray(this.taken, this.length).indexOf(0));
    this.taken++;
    return text;
  }

  /** Takes what is left as a name. The same short ones come in function after function, so recent ones are reused. */
  nextName(): string {
    const { low, taken, length } = this;
    let hash = 0;
    let isPlain = length - taken <= SHORT_TEXT && this.blob === undefined;
    for (let index = taken; index < length; index++) {
      if (low[index] === 0) this.fail("a name has a NUL byte");
      if (low[index] >>> 7 !== 0) isPlain = false;
      hash = (hash * 31 + low[index]) & (RECENT_TEXTS - 1);
    }
    if (!isPlain) return this.nextText();
    const recent = this.recentTexts[hash];
    let index = taken;
    if (recent.length === length - taken)
      while (index < length && recent.charCodeAt(index - taken) === low[index]) index++;
    if (index === length && recent.length === length - taken) return recent;
    this.recentTexts[hash] = Reflect.apply(String.fromCharCode, undefined, low.subarray(taken, length));
    return this.recentTexts[hash];
  }
}
