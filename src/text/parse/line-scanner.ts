import { mixHash } from "../../support/checksum.ts";
import { CLASSES, KEYWORD_PART, NAME_PART } from "./characters.ts";
import { Word, type WordTable } from "./words.ts";

/** A number of this many digits is a small integer in every engine. */
const MAX_DIGITS = 9;
const MAX_WORD = 1024;
const RECENT_KEYWORDS = 256;
const RECENT_NAME_BITS = 10;
const NO_WORD = new Word("", 0, 0);
const FOUR_SPACES = 0x20202020;
/** A newline and two spaces. */
const NEXT_LINE = 0x20200a;
const SEMICOLON = 0x3b;

/** Whether any of four bytes is below a space. */
function hasControlByte(word: number): boolean {
  return ((word - FOUR_SPACES) & ~word & 0x80808080) !== 0;
}

/** Up to eight bytes that are expected exactly, kept as two words and the masks of their bytes in use. */
export class Exact {
  readonly length: number;
  readonly low: number;
  readonly lowMask: number;
  readonly high: number;
  readonly highMask: number;

  constructor(text: string) {
    const pack = (bytes: readonly number[]): number => bytes.reduceRight((word, byte) => (word << 8) | byte, 0);
    const bytes = Array.from(text, (character) => character.charCodeAt(0));
    const masks = bytes.map(() => 0xff);
    this.length = bytes.length;
    this.low = pack(bytes.slice(0, 4));
    this.lowMask = pack(masks.slice(0, 4));
    this.high = pack(bytes.slice(4));
    this.highMask = pack(masks.slice(4));
  }
}

/** Reads the parts of a line straight from the bytes, with none of the lexer's state: see quick.ts. */
export class LineScanner {
  at = 0;
  protected readonly bytes: Uint8Array;
  private readonly view: DataView;
  /** The last offset that has eight bytes after it. */
  private readonly limit: number;
  private readonly words: WordTable;
  /** The keywords lately met, by the four bytes at their start. */
  private readonly heads = new Int32Array(RECENT_KEYWORDS);
  private readonly keywords = new Array<Word>(RECENT_KEYWORDS).fill(NO_WORD);
  /** The names lately met, by the eight bytes at their start. */
  private readonly nameBytes = new Int32Array(2 << RECENT_NAME_BITS);
  private readonly names = new Array<Word>(1 << RECENT_NAME_BITS).fill(NO_WORD);

  constructor(bytes: Uint8Array, words: WordTable) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.limit = bytes.length - 8;
    this.words = words;
  }

  accept(exact: Exact): boolean {
    const { view, at } = this;
    if (at > this.limit || (view.getInt32(at, true) & exact.lowMask) !== exact.low) return false;
    if (exact.length > 4 && (view.getInt32(at + 4, true) & exact.highMask) !== exact.high) return false;
    this.at = at + exact.length;
    return true;
  }

  acceptByte(byte: number): boolean {
    if (this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  skipBlanks(): void {
    const { bytes } = this;
    let { at } = this;
    if (at <= this.limit && (this.view.getInt32(at, true) & 0xffffff) === NEXT_LINE) at += 3;
    while (bytes[at] === 0x20 || bytes[at] === 0x0a || bytes[at] === 0x0d) at++;
    this.at = at;
  }

  /** Skips the comment that LLVM prints after a label, and the spaces that line it up. */
  skipComment(): void {
    const { bytes, view, limit } = this;
    let { at } = this;
    while (at <= limit && view.getInt32(at, true) === FOUR_SPACES) at += 4;
    while (bytes[at] === 0x20) at++;
    if (bytes[at] === SEMICOLON) {
      while (at <= limit && !hasControlByte(view.getInt32(at, true))) at += 4;
      while (at < bytes.length && bytes[at] !== 0x0a && bytes[at] !== 0x0d) at++;
    }
    this.at = at;
  }

  /** Takes a number with no sign, or gives -1. */
  takeNumber(): number {
    const { at } = this;
    if (at > this.limit) return this.takeLongNumber();
    // Up to three digits are read at once, since a loop over them ends where the processor does not expect it.
    const digits = this.view.getInt32(at, true) ^ 0x30303030;
    const others = ((digits + 0x76767676) | digits) & 0x80808080;
    if (others === 0) return this.takeLongNumber();
    const length = (31 - Math.clz32(others & ~(others - 1))) >> 3;
    if (length === 0) return -1;
    this.at = at + length;
    const padded = digits << (8 * (3 - length));
    return (padded & 15) * 100 + ((padded >> 8) & 15) * 10 + ((padded >> 16) & 15);
  }

  private takeLongNumber(): number {
    const { bytes, at: start } = this;
    let value = 0;
    let at = start;
    for (let digit = bytes[at] - 0x30; digit >= 0 && digit <= 9; digit = bytes[++at] - 0x30) {
      if (at - start === MAX_DIGITS) return -1;
      value = value * 10 + digit;
    }
    this.at = at;
    return at === start ? -1 : value;
  }

  /** Takes a name that needs no quotes. A short one, and what follows it, mostly come again in each function. */
  takeName(): Word | null {
    const { view, at, nameBytes } = this;
    if (at > this.limit) return this.takeWord(NAME_PART);
    const low = view.getInt32(at, true);
    const high = view.getInt32(at + 4, true);
    const place = Math.imul(Math.imul(low, 0x9e3779b1) ^ high, 0x85ebca6b) >>> (32 - RECENT_NAME_BITS);
    const known = this.names[place];
    if (nameBytes[2 * place] === low && nameBytes[2 * place + 1] === high && known.length > 0) {
      this.at = at + known.length;
      return known;
    }
    const word = this.takeWord(NAME_PART);
    if (word === null || word.length >= 8) return word;
    nameBytes[2 * place] = low;
    nameBytes[2 * place + 1] = high;
    this.names[place] = word;
    return word;
  }

  /** Takes letters and digits. A file has few keywords, so their first bytes mostly tell which one this is. */
  takeKeyword(): Word | null {
    const { at } = this;
    if (at > this.limit) return null;
    const head = this.view.getInt32(at, true);
    const place = Math.imul(head, 0x9e3779b1) >>> 24;
    const known = this.keywords[place];
    if (this.heads[place] === head && known.length > 0) {
      const { length } = known;
      if (length < 4 || this.goesOnAs(known)) {
        this.at = at + length;
        return known;
      }
    }
    const word = this.takeWord(KEYWORD_PART);
    if (word === null) return null;
    this.heads[place] = head;
    this.keywords[place] = word;
    return word;
  }

  /** Whether the keyword here, whose first four bytes are those of `word`, is that word. */
  private goesOnAs({ start, length }: Word): boolean {
    const { bytes, at } = this;
    let same = 4;
    while (same < length && bytes[at + same] === bytes[start + same]) same++;
    return same === length && (CLASSES[bytes[at + length]] & KEYWORD_PART) === 0;
  }

  protected takeWord(wanted: number): Word | null {
    const { bytes, words, at: start } = this;
    const end = Math.min(bytes.length, start + MAX_WORD);
    let hash = words.seed;
    let at = start;
    for (; at < end && (CLASSES[bytes[at]] & wanted) !== 0; at++) hash = mixHash(hash, bytes[at]);
    if (at === start || at === end) return null;
    this.at = at;
    return words.find(start, at, hash);
  }
}
