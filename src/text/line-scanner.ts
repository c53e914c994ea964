import { CLASSES, KEYWORD_PART, NAME_PART } from "./characters.ts";
import { mixHash, Word, type WordTable } from "./words.ts";

/** A number of this many digits is a small integer in every engine. */
const MAX_DIGITS = 9;
const MAX_WORD = 1024;
const RECENT_KEYWORDS = 256;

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

/** Reads the parts of a line straight from the bytes, with none of the lexer's state: see parse-quick.ts. */
export class LineScanner {
  at = 0;
  protected readonly bytes: Uint8Array;
  private readonly view: DataView;
  /** The last offset that has eight bytes after it. */
  private readonly limit: number;
  private readonly words: WordTable;
  /** The keywords lately met, by the four bytes at their start. */
  private readonly heads = new Int32Array(RECENT_KEYWORDS);
  private readonly keywords = new Array<Word>(RECENT_KEYWORDS).fill(new Word("", 0, 0));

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
    while (bytes[at] === 0x20 || bytes[at] === 0x0a || bytes[at] === 0x0d) at++;
    this.at = at;
  }

  /** Takes a number with no sign, or gives -1. */
  takeNumber(): number {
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

  /** Takes a name that needs no quotes. */
  takeName(): Word | null {
    return this.takeWord(NAME_PART);
  }

  /** Takes letters and digits. A file has few keywords, so their first bytes mostly tell which one this is. */
  takeKeyword(): Word | null {
    const { bytes, at } = this;
    if (at > this.limit) return null;
    const head = this.view.getInt32(at, true);
    const place = Math.imul(head, 0x9e3779b1) >>> 24;
    const known = this.keywords[place];
    if (this.heads[place] === head && known.length > 0) {
      const { start, length } = known;
      let same = 4;
      while (same < length && bytes[at + same] === bytes[start + same]) same++;
      if (same >= length && (CLASSES[bytes[at + length]] & KEYWORD_PART) === 0) {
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

  private takeWord(wanted: number): Word | null {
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
