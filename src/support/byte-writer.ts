import { encodeText } from "./text.ts";

/** Receives output piece by piece. The bytes are valid only during the call, since the buffer is reused. */
export type ByteSink = (bytes: Uint8Array) => void;

const BUFFER_SIZE = 1 << 16;
/** Room past the limit, so that a short write needs one check before it and none inside. */
const SLACK = 128;
const LITERAL_WORDS = 4;
const HEX_DIGITS = "0123456789ABCDEF";

const LETTER = 1;
const DIGIT = 2;
const NAME_CHARACTERS = Uint8Array.from({ length: 0x80 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[-A-Za-z._]/.test(character) ? LETTER : /\d/.test(character) ? DIGIT : 0;
});

/** ASCII text prepared for writing often. Its first 16 bytes are kept as words, to be stored four at a time. */
export class Literal {
  readonly length: number;
  readonly word0: number;
  readonly word1: number;
  readonly word2: number;
  readonly word3: number;
  readonly tail: string;

  constructor(text: string) {
    this.length = Math.min(text.length, LITERAL_WORDS * 4);
    this.word0 = packWord(text, 0);
    this.word1 = packWord(text, 4);
    this.word2 = packWord(text, 8);
    this.word3 = packWord(text, 12);
    this.tail = text.slice(this.length);
  }
}

function packWord(text: string, at: number): number {
  let word = 0;
  for (let index = Math.min(text.length, at + 4) - 1; index >= at; index--) word = (word << 8) | text.charCodeAt(index);
  return word;
}

/** Writes text as bytes into one reused buffer, and hands it to a sink whenever it fills. */
export class ByteWriter {
  private readonly buffer = new Uint8Array(BUFFER_SIZE + SLACK);
  private readonly view = new DataView(this.buffer.buffer);
  private readonly sink: ByteSink;
  private position = 0;

  constructor(sink: ByteSink) {
    this.sink = sink;
  }

  /** Hands what is buffered to the sink. */
  flush(): void {
    const length = this.position;
    this.position = 0;
    if (length > 0) this.sink(this.buffer.subarray(0, length));
  }

  byte(value: number): void {
    if (this.position > BUFFER_SIZE) this.flush();
    this.buffer[this.position++] = value;
  }

  literal(text: Literal): void {
    if (this.position > BUFFER_SIZE) this.flush();
    const { view, position } = this;
    view.setInt32(position, text.word0, true);
    view.setInt32(position + 4, text.word1, true);
    this.position = position + text.length;
    if (text.length > 8) this.literalRest(text, position);
  }

  private literalRest(text: Literal, position: number): void {
    this.view.setInt32(position + 8, text.word2, true);
    this.view.setInt32(position + 12, text.word3, true);
    if (text.tail !== "") this.ascii(text.tail);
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
    const length = text.length;
    if (this.position + length > BUFFER_SIZE) this.flush();
    const { buffer, position } = this;
    // Copies as it checks, since nearly every name is plain.
    let isPlain = length > 0 && length <= BUFFER_SIZE && NAME_CHARACTERS[text.charCodeAt(0) & 0x7f] === LETTER;
    for (let index = 0; isPlain && index < length; index++) {
      const code = text.charCodeAt(index);
      isPlain = code < 0x80 && NAME_CHARACTERS[code] !== 0;
      buffer[position + index] = code;
    }
    if (isPlain) this.position = position + length;
    else this.quoted(text);
  }

  /** Writes an integer in decimal. */
  integer(value: number | bigint): void {
    if (typeof value === "number" && value >= 0 && value <= 0x7fffffff) this.digits(value | 0);
    else this.ascii(String(value));
  }

  /** Writes an integer from 0 to 2^31 - 1 in decimal. */
  digits(value: number): void {
    if (this.position > BUFFER_SIZE) this.flush();
    const buffer = this.buffer;
    let end = this.position + 1;
    for (let bound = 10; value >= bound; bound *= 10) end++;
    this.position = end;
    let rest = value;
    do {
      const quotient = (rest / 10) | 0;
      buffer[--end] = 0x30 + rest - quotient * 10;
      rest = quotient;
    } while (rest > 0);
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
