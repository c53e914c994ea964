import { encodeText } from "./text.ts";

/** Receives output piece by piece. The bytes are valid only during the call, since the buffer is reused. */
export type ByteSink = (bytes: Uint8Array) => void;

const BUFFER_SIZE = 1 << 16;
/** The longest literal or name that the `put` functions take. */
export const SHORT_TEXT = 64;
/** Room past the limit, so that a few short writes need one check before them and none between. */
const SLACK = 8 * SHORT_TEXT;
const HEX_DIGITS = "0123456789ABCDEF";

const DIGIT = 1;
const LETTER = 2;
const NAME_CHARACTERS = Uint8Array.from({ length: 0x80 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[-A-Za-z._]/.test(character) ? LETTER : /\d/.test(character) ? DIGIT : 0;
});

/** Whether a name can follow `%` or `@` without quotes. One that starts with a digit would read as a number. */
export function isPlainName(name: string): boolean {
  return /^[-A-Za-z._][-\w.]*$/.test(name);
}

/** ASCII text prepared for writing often: it is kept as words, to be stored four bytes at a time. */
export class Literal {
  readonly text: string;
  readonly length: number;
  readonly word0: number;
  readonly word1: number;
  readonly laterWords: number[] = [];

  constructor(text: string) {
    this.text = text;
    this.length = text.length;
    this.word0 = packWord(text, 0);
    this.word1 = packWord(text, 4);
    for (let at = 8; at < text.length && at < SHORT_TEXT; at += 4) this.laterWords.push(packWord(text, at));
  }
}

function packWord(text: string, at: number): number {
  let word = 0;
  for (let index = Math.min(text.length, at + 4) - 1; index >= at; index--) word = (word << 8) | text.charCodeAt(index);
  return word;
}

// The `put` functions serve hot paths that keep the position in a local variable. Each writes at a position that has
// room (see `ByteWriter.reserve`), and gives the position after it.

export function putLiteral(view: DataView, at: number, literal: Literal): number {
  view.setInt32(at, literal.word0, true);
  view.setInt32(at + 4, literal.word1, true);
  if (literal.length > 8) putLaterWords(view, at + 8, literal.laterWords);
  return at + literal.length;
}

function putLaterWords(view: DataView, at: number, words: readonly number[]): void {
  for (let index = 0; index < words.length; index++) view.setInt32(at + 4 * index, words[index], true);
}

/** Takes an integer from 0 to 2^31 - 1. */
export function putDigits(view: DataView, at: number, value: number): number {
  if (value < 10) {
    view.setUint8(at, 0x30 + value);
    return at + 1;
  }
  let end = at + 2;
  for (let bound = 10, tens = (value / 10) | 0; tens >= bound; bound *= 10) end++;
  for (let rest = value, place = end - 1; place >= at; place--) {
    const quotient = (rest / 10) | 0;
    view.setUint8(place, 0x30 + rest - quotient * 10);
    rest = quotient;
  }
  return end;
}

/** Gives -1 for a name that is long or needs quotes. It copies as it checks, since nearly every name is plain. */
export function putPlainName(view: DataView, at: number, name: string): number {
  const { length } = name;
  if (length === 0 || length > SHORT_TEXT) return -1;
  for (let index = 0; index < length; index++) {
    const code = name.charCodeAt(index);
    if (code >= 0x80 || NAME_CHARACTERS[code] < (index === 0 ? LETTER : DIGIT)) return -1;
    view.setUint8(at + index, code);
  }
  return at + length;
}

/** Writes text as bytes into one reused buffer, and hands it to a sink whenever it fills. */
export class ByteWriter {
  private readonly buffer = new Uint8Array(BUFFER_SIZE + SLACK);
  readonly view = new DataView(this.buffer.buffer);
  private readonly sink: ByteSink;
  position = 0;

  constructor(sink: ByteSink) {
    this.sink = sink;
  }

  /** Hands what is buffered to the sink. */
  flush(): void {
    const length = this.position;
    this.position = 0;
    if (length > 0) this.sink(this.buffer.subarray(0, length));
  }

  /** Makes room for a few short writes, and gives the position. */
  reserve(): number {
    if (this.position > BUFFER_SIZE) this.flush();
    return this.position;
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
    const length = text.length;
    if (this.position + length > BUFFER_SIZE) {
      for (let index = 0; index < length; index++) this.byte(text.charCodeAt(index));
      return;
    }
    const { buffer, position } = this;
    for (let index = 0; index < length; index++) buffer[position + index] = text.charCodeAt(index);
    this.position = position + length;
  }

  /** Writes a name as it follows `%` or `@`: bare if LLVM would read it back as that name, and otherwise quoted. */
  name(text: string): void {
    const end = putPlainName(this.view, this.reserve(), text);
    if (end >= 0) this.position = end;
    else if (isPlainName(text)) this.ascii(text);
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
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= 0x80) {
        this.escapedBytes(encodeText(text.slice(index)));
        break;
      }
      this.escapedByte(code);
    }
    this.byte(0x22);
  }

  /** Writes bytes with LLVM's `\XX` escapes, and no quotes. */
  escapedBytes(bytes: Uint8Array): void {
    for (let index = 0; index < bytes.length; index++) this.escapedByte(bytes[index]);
  }

  private escapedByte(code: number): void {
    if (code >= 0x20 && code < 0x7f && code !== 0x22 && code !== 0x5c) this.byte(code);
    else if (code === 0x5c) this.ascii("\\\\");
    else this.hexEscape(code);
  }

  /** Writes one byte as `\XX`. */
  hexEscape(code: number): void {
    this.byte(0x5c);
    this.byte(HEX_DIGITS.charCodeAt(code >> 4));
    this.byte(HEX_DIGITS.charCodeAt(code & 15));
  }
}
