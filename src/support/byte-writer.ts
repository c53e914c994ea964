import { listOf } from "./lists.ts";
import { encodeText } from "./text.ts";

/** A callback that receives output in chunks. It may keep the bytes, unless the writer was given `reuseBuffer`. */
export type ByteSink = (bytes: Uint8Array) => void;

const BUFFER_SIZE = 1 << 16;
const FIRST_LIMIT = 1 << 10;
/** The longest literal or name that the `put` functions take. */
export const SHORT_TEXT = 64;
/** Room past the limit, so that a few short writes need one check before them and none between. */
const SLACK = 8 * SHORT_TEXT;
/** How many characters of a long string are written after each check for room. */
const RUN = SLACK / 2;
const BACKSLASH = 0x5c;
const HEX_DIGITS = "0123456789ABCDEF";

/** Whether a character needs no escape between double quotes. */
const standsForItself = (code: number): boolean => code >= 0x20 && code < 0x7f && code !== 0x22 && code !== BACKSLASH;

/** Whether a name can follow `%` or `@` without quotes. One that starts with a digit would read as a number. */
export function isPlainName(name: string): boolean {
  return /^[-A-Za-z._][-\w.]*$/.test(name);
}

const encoder = new TextEncoder();
const packed = new Uint8Array(SHORT_TEXT + 8);
const packedWords = new DataView(packed.buffer);

/**
 * ASCII text prepared for writing often. It is kept as doubles, the one way to store eight bytes at a time: no such
 * bytes make a NaN, whose bits could change on the way. Spaces pad the last double.
 */
export class Literal {
  readonly text: string;
  readonly length: number;
  readonly firstWord: number;
  readonly secondWord: number;
  readonly laterWords: number[] = [];

  constructor(text: string) {
    this.text = text;
    this.length = text.length;
    packed.fill(0x20);
    encoder.encodeInto(text, packed);
    this.firstWord = packedWords.getFloat64(0, true);
    this.secondWord = packedWords.getFloat64(8, true);
    for (let at = 16; at <= text.length && at <= SHORT_TEXT; at += 8)
      this.laterWords.push(packedWords.getFloat64(at, true));
  }
}

// The `put` functions serve hot paths that keep the position in a local variable. Each writes at a position that has
// room (see `ByteWriter.reserve`), and gives the position after it.

/** A space is left at the position that it gives, so that adding 1 keeps it. */
export function putLiteral(view: DataView, at: number, literal: Literal): number {
  view.setFloat64(at, literal.firstWord, true);
  view.setFloat64(at + 8, literal.secondWord, true);
  if (literal.length >= 16) putLaterWords(view, at, literal);
  return at + literal.length;
}

function putLaterWords(view: DataView, at: number, { laterWords }: Literal): void {
  for (let index = 0; index < laterWords.length; index++) view.setFloat64(at + 16 + 8 * index, laterWords[index], true);
}

/** The three digits of each number below 1000, the first in the lowest byte. */
const TRIPLES = new Int32Array(1000);
for (let hundreds = 0; hundreds < 10; hundreds++) {
  for (let tens = 0; tens < 10; tens++) {
    for (let ones = 0; ones < 10; ones++)
      TRIPLES[100 * hundreds + 10 * tens + ones] = 0x303030 | hundreds | (tens << 8) | (ones << 16);
  }
}

/** Takes an integer from 0 to 2^31 - 1. */
export function putDigits(view: DataView, at: number, value: number): number {
  if (value >= 1000) return putManyDigits(view, at, value);
  const zeros = value < 10 ? 2 : value < 100 ? 1 : 0;
  view.setInt32(at, TRIPLES[value] >> (zeros << 3), true);
  return at + 3 - zeros;
}

function putManyDigits(view: DataView, start: number, value: number): number {
  const thousands = (value / 1000) | 0;
  const at = putDigits(view, start, thousands);
  view.setInt32(at, TRIPLES[value - thousands * 1000], true);
  return at + 3;
}

/** A sink that gives `sink` a copy of each piece, to keep. */
export function copyingSink(sink: ByteSink): ByteSink {
  return (bytes) => sink(bytes.slice());
}

/** Writes text as bytes into one buffer, and hands that to a sink whenever it fills. It then reuses the buffer. */
export class ByteWriter {
  private readonly buffer = new Uint8Array(BUFFER_SIZE + SLACK);
  readonly view = new DataView(this.buffer.buffer);
  private readonly sink: ByteSink;
  position = 0;
  /** It starts low, so that V8 sees a flush before it optimises the printer, and need not do that twice. */
  private limit = FIRST_LIMIT;
  /** What is held: the pieces that did not fit in the buffer, and then the buffer from this position on. */
  private readonly heldPieces: Uint8Array[] = listOf();
  private heldFrom: number | undefined = undefined;

  constructor(sink: ByteSink) {
    this.sink = sink;
  }

  /** Empties the buffer. All but what is held goes to the sink. */
  flush(): void {
    const { buffer, position, heldFrom } = this;
    const ready = heldFrom ?? position;
    this.position = 0;
    this.limit = Math.min(BUFFER_SIZE, 4 * this.limit);
    if (ready > 0) this.sink(buffer.subarray(0, ready));
    if (heldFrom === undefined) return;
    this.heldFrom = 0;
    if (position - ready > this.limit / 2) this.heldPieces.push(buffer.slice(ready, position));
    else {
      buffer.copyWithin(0, ready, position);
      this.position = position - ready;
    }
  }

  /** Keeps what is written from now on from the sink, until `release`. */
  hold(): void {
    this.heldFrom = this.position;
  }

  /** Ends `hold`, and puts ASCII text ahead of what was held. */
  release(preface: string): void {
    if (preface !== "") {
      this.flush();
      this.heldPieces.unshift(encodeText(preface));
    }
    this.heldFrom = undefined;
    if (this.heldPieces.length > 0) for (const piece of this.heldPieces.splice(0)) this.sink(piece);
  }

  /** Makes room for a few short writes, and gives the position. */
  reserve(): number {
    if (this.position > this.limit) this.flush();
    return this.position;
  }

  /** As `reserve`, for a caller that has written up to `at`. */
  reserveAt(at: number): number {
    this.position = at;
    return this.reserve();
  }

  byte(value: number): void {
    const at = this.reserve();
    this.buffer[at] = value;
    this.position = at + 1;
  }

  literal(literal: Literal): void {
    if (literal.length > SHORT_TEXT) this.ascii(literal.text);
    else this.position = putLiteral(this.view, this.reserve(), literal);
  }

  /** Writes text that is known to be ASCII. */
  ascii(text: string): void {
    const { buffer } = this;
    for (let index = 0; index < text.length; ) {
      const end = Math.min(text.length, index + RUN);
      let at = this.reserve();
      while (index < end) buffer[at++] = text.charCodeAt(index++);
      this.position = at;
    }
  }

  /** Writes a name as it follows `%` or `@`: bare if LLVM would read it back as that name, and otherwise quoted. */
  name(text: string): void {
    if (isPlainName(text)) this.ascii(text);
    else this.quoted(text);
  }

  /** Writes an integer in decimal. */
  integer(value: number | bigint): void {
    if (typeof value === "number" && value >= 0 && value <= 0x7fffffff) this.digits(value | 0);
    else this.ascii(String(value));
  }

  /** Writes an integer from 0 to 2^31 - 1 in decimal. */
  digits(value: number): void {
    this.position = putDigits(this.view, this.reserve(), value);
  }

  /** Writes text between double quotes, with LLVM's `\XX` escapes. */
  quoted(text: string): void {
    this.byte(0x22);
    const written = this.unescapedPrefix(text);
    if (written < text.length) this.escapedBytes(encodeText(text.slice(written)));
    this.byte(0x22);
  }

  /** Writes text up to the first character that needs an escape, and gives that one's index. */
  private unescapedPrefix(text: string): number {
    const { buffer } = this;
    let index = 0;
    for (let end = 0; index === end && index < text.length; ) {
      let at = this.reserve();
      for (end = Math.min(text.length, index + RUN); index < end; index++) {
        const code = text.charCodeAt(index);
        if (!standsForItself(code)) break;
        buffer[at++] = code;
      }
      this.position = at;
    }
    return index;
  }

  /** Writes bytes with LLVM's `\XX` escapes, and no quotes. */
  escapedBytes(bytes: Uint8Array): void {
    const { buffer } = this;
    for (let index = 0; index < bytes.length; ) {
      let at = this.reserve();
      for (const end = Math.min(bytes.length, index + RUN / 2); index < end; index++) {
        const code = bytes[index];
        if (standsForItself(code)) {
          buffer[at++] = code;
          continue;
        }
        buffer[at++] = BACKSLASH;
        if (code === BACKSLASH) buffer[at++] = BACKSLASH;
        else {
          buffer[at++] = HEX_DIGITS.charCodeAt(code >> 4);
          buffer[at++] = HEX_DIGITS.charCodeAt(code & 15);
        }
      }
      this.position = at;
    }
  }
}
