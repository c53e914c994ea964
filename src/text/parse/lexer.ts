import { laterVersionNote } from "../../ir/versions.ts";
import { mixHash } from "../../support/checksum.ts";
import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import {
  BACKSLASH,
  CLASSES,
  DIGIT,
  describeCharacter,
  FLOAT_PART,
  HEX_DIGIT,
  KEYWORD_PART,
  NAME_PART,
  PUNCTUATION,
  withoutEscapes,
} from "./characters.ts";
import type { Holes } from "./holes.ts";
import { positionAt } from "./source-positions.ts";
import { Word, WordTable } from "./words.ts";
import { writerOf } from "./writer.ts";

const QUOTE = 0x22;
const COLON = 0x3a;
const NEWLINE = 0x0a;
const OPEN_PARENTHESIS = 0x28;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const RARE_FLOAT = /^(?:[-+](?:inf|qnan|s?nan\(0x[\da-fA-F]+\))|[-+]?0x[\da-fA-F]+\.[\da-fA-F]*[pP][-+]?\d+)$/;
/** A number of this many digits is exact as a JavaScript number. */
const EXACT_DIGITS = 15;
export const MAX_ID = 0xffff_ffff;
/** The longest name or string, which keeps it within every engine's limit. `c"…"` arrays may be longer. */
const MAX_WORD_BYTES = 2 ** 28;
/** The digits of the widest integer, 2^23 bits, and some to spare. */
const MAX_NUMBER_LENGTH = 2 ** 22;
const NO_WORD = new Word("", 0, 0);

/**
 * Cuts LLVM's text into tokens, one at a time and with no allocation for most.
 *
 * `token` is the text of a keyword or punctuation mark. For other tokens it is a pattern: `%name`, `@name`, `$name`,
 * `!name`, `#name`, `name:` and `<string>`, whose text is in `word`; `%0`, `@0`, `!0`, `#0`, `^0`, `0:` and
 * `<integer>`, whose value is in `number`; and `<float>`, `<bytes>` (for `c"…"`) and `<end>`. In a template
 * there is also `<hole>`, whose place in `holes` is in `number`. All are interned strings, so comparing one is as cheap as comparing a number.
 */
export class Lexer {
  readonly bytes: Uint8Array;
  readonly file: string;
  /** Where the text starts, after any byte order mark. */
  readonly origin: number;
  token = "<end>";
  /** The offsets of the token's first byte and of the one after its last. */
  start = 0;
  end = 0;
  word = NO_WORD;
  number: number;
  /** The value of an integer token that `number` cannot hold exactly, and otherwise null. */
  big: bigint | null = null;
  readonly words: WordTable;
  /** What a template interpolates, which its text has as `${0}`, `${1}` and so on. */
  holes: Holes | undefined = undefined;

  constructor(bytes: Uint8Array, file: string) {
    this.bytes = bytes;
    this.file = file;
    // A field that has held something else holds any number as it is. Otherwise the first large one would change the
    // class's shape, and V8 would throw away all the code that it has compiled for the parser.
    Reflect.set(this, "number", undefined);
    this.number = 0;
    this.words = new WordTable(bytes);
    this.origin = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
    this.end = this.origin;
  }

  fail(reason: string, offset = this.start): never {
    throw new SourceError(reason + laterVersionNote(writerOf(this.bytes)), positionAt(this.file, this.bytes, offset));
  }

  /** The current token as it is written. */
  tokenText(): string {
    return decodeText(this.bytes, this.start, this.end);
  }

  /** The current token's spelling, interned. */
  tokenWord(): Word {
    return this.words.find(this.start, this.end, this.words.hash(this.start, this.end));
  }

  /** The content of a `<bytes>` token. */
  tokenBytes(): Uint8Array {
    return withoutEscapes(this.bytes, this.bytes.indexOf(QUOTE, this.start) + 1, this.end - 1);
  }

  /** Goes to the token at an offset. */
  seek(offset: number): void {
    this.end = offset;
    this.next();
  }

  next(): void {
    const bytes = this.bytes;
    let at = this.end;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === 0x20 || byte === NEWLINE) continue;
      this.start = at;
      const letter = byte | 0x20;
      if (letter >= 0x61 && letter <= 0x7a) {
        this.lexKeyword(at);
        return;
      }
      this.end = at + 1;
      const mark = PUNCTUATION[byte];
      if (mark !== null) {
        this.token = mark;
        return;
      }
      switch (byte) {
        case 0x25:
          this.lexVariable(at + 1, "%name", "%0");
          return;
        case 0x40:
          this.lexVariable(at + 1, "@name", "@0");
          return;
        case 0x21:
          this.lexMetadata(at + 1);
          return;
        case 0x23:
          this.lexVariable(at + 1, "#name", "#0");
          return;
        case QUOTE:
          this.lexStringOrLabel(at);
          return;
        case 0x3b:
          at = this.endOfLineComment(at) - 1;
          continue;
        case 0x2f:
          at = this.endOfBlockComment(at) - 1;
          continue;
        case 0x00:
        case 0x09:
        case 0x0d:
          continue;
        default:
          if (byte >= 0x30 && byte <= 0x39) this.lexNumber(at, at);
          else this.lexRare(at);
          return;
      }
    }
    this.start = bytes.length;
    this.end = bytes.length;
    this.token = "<end>";
  }

  private endOfLineComment(start: number): number {
    const bytes = this.bytes;
    let at = start;
    while (at < bytes.length && bytes[at] !== NEWLINE && bytes[at] !== 0x0d) at++;
    return at;
  }

  private endOfBlockComment(start: number): number {
    const bytes = this.bytes;
    if (bytes[start + 1] !== 0x2a) this.fail("unexpected '/'. A comment starts with ';', or is enclosed in /* and */");
    for (let at = start + 2; at < bytes.length; at++) {
      if (bytes[at] === 0x2a && bytes[at + 1] === 0x2f) return at + 2;
    }
    return this.fail("this comment is never closed");
  }

  /** Reads the longest run of bytes of a class into `word`, and gives the byte after it. */
  private scanWord(start: number, wanted: number): number {
    const { bytes, words } = this;
    const classes = CLASSES;
    let hash = words.seed;
    let at = start;
    let byte = 0;
    for (; at < bytes.length; at++) {
      byte = bytes[at];
      if ((classes[byte] & wanted) === 0) break;
      hash = mixHash(hash, byte);
    }
    if (at - start > MAX_WORD_BYTES) this.failTooLong();
    this.word = words.find(start, at, hash);
    this.end = at;
    return at < bytes.length ? byte : 0;
  }

  private failTooLong(): never {
    return this.fail(`a name or string is longer than the limit of ${MAX_WORD_BYTES} bytes`);
  }

  private lexKeyword(start: number): void {
    const after = this.scanWord(start, KEYWORD_PART);
    if (after === COLON) {
      this.end++;
      this.token = "name:";
      return;
    }
    if (after !== 0x20 && (CLASSES[after] & NAME_PART) !== 0 && this.lexLabel(start)) return;
    const word = this.word;
    if (word.key !== null && word.length > 1) this.token = word.key;
    else this.lexUnusualKeyword(start);
  }

  /** Handles `c"…"`, `f0x…`, `u0x…` and `s0x…`, and any keyword the first time that it is seen. */
  private lexUnusualKeyword(start: number): void {
    const text = this.word.text;
    if (text === "c") {
      let at = this.end;
      while (this.bytes[at] === 0x20) at++;
      if (this.bytes[at] === QUOTE) {
        this.end = this.closingQuote(at) + 1;
        this.token = "<bytes>";
        return;
      }
    }
    if (/^f0x[\da-fA-F]+$/.test(text)) {
      this.token = "<float>";
      return;
    }
    if (!/^[us]0x[\da-fA-F]+$/.test(text)) {
      this.token = this.word.keyword;
      return;
    }
    this.checkNumberLength(start);
    const value = BigInt(text.slice(1));
    // A signed one is as wide as its significant bits, so any but zero is negative.
    this.setInteger(text[0] === "s" ? BigInt.asIntN(value.toString(2).length, value) : value);
  }

  /** Reads a label if the name that starts here ends in a colon. */
  private lexLabel(start: number): boolean {
    if (this.bytes[this.skip(start, NAME_PART)] !== COLON) return false;
    this.scanWord(start, NAME_PART);
    this.end++;
    this.token = "name:";
    return true;
  }

  private skip(start: number, wanted: number): number {
    const bytes = this.bytes;
    let at = start;
    while (at < bytes.length && (CLASSES[bytes[at]] & wanted) !== 0) at++;
    return at;
  }

  private scanDigits(start: number): number {
    const bytes = this.bytes;
    let value = 0;
    let at = start;
    for (; at < bytes.length; at++) {
      const digit = bytes[at] - 0x30;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    this.end = at;
    return value;
  }

  private lexId(start: number, token: string): void {
    const id = this.scanDigits(start);
    if (id > MAX_ID) this.fail(`this number is too large: the limit is ${MAX_ID}`);
    this.number = id;
    this.token = token;
  }

  private lexVariable(start: number, named: string, numbered: string): void {
    const first = this.bytes[start];
    if (first >= 0x30 && first <= 0x39) {
      this.lexId(start, numbered);
      return;
    }
    if (first === QUOTE) this.scanQuotedName(start);
    else this.scanWord(start, NAME_PART);
    if (this.end === start) this.fail("expected a name or a number here");
    this.token = named;
  }

  private lexMetadata(start: number): void {
    const bytes = this.bytes;
    let at = start;
    while (bytes[at] === 0x20) at++;
    if (bytes[at] >= 0x30 && bytes[at] <= 0x39) {
      this.lexId(at, "!0");
      return;
    }
    if ((CLASSES[bytes[start]] & NAME_PART) === 0 && bytes[start] !== BACKSLASH) {
      this.token = "!";
      return;
    }
    if (this.scanWord(start, NAME_PART) === BACKSLASH) {
      while (bytes[this.end] === BACKSLASH) this.end = this.skip(this.end + 1, NAME_PART);
      this.setUnescapedWord(start, this.end);
    }
    this.token = "!name";
  }

  private closingQuote(opening: number): number {
    const closing = this.bytes.indexOf(QUOTE, opening + 1);
    return closing >= 0 ? closing : this.fail("this string is never closed");
  }

  private setUnescapedWord(start: number, end: number): void {
    if (end - start > MAX_WORD_BYTES) this.failTooLong();
    this.word = this.words.findUnescaped(withoutEscapes(this.bytes, start, end));
  }

  private scanQuoted(opening: number): void {
    const { bytes, words } = this;
    const limit = Math.min(bytes.length, opening + MAX_WORD_BYTES);
    let hash = words.seed;
    for (let at = opening + 1; at < limit; at++) {
      const byte = bytes[at];
      if (byte === BACKSLASH) break;
      if (byte === QUOTE) {
        this.word = words.find(opening + 1, at, hash);
        this.end = at + 1;
        return;
      }
      hash = mixHash(hash, byte);
    }
    const closing = this.closingQuote(opening);
    this.setUnescapedWord(opening + 1, closing);
    this.end = closing + 1;
  }

  private scanQuotedName(opening: number): void {
    this.scanQuoted(opening);
    if (this.word.text.includes("\0")) this.fail("a name cannot contain a NUL byte");
  }

  private lexStringOrLabel(opening: number): void {
    this.scanQuoted(opening);
    this.token = "<string>";
    if (this.bytes[this.end] !== COLON) return;
    this.scanQuotedName(opening);
    this.end++;
    this.token = "name:";
  }

  private lexNumber(start: number, firstDigit: number): void {
    const value = this.scanDigits(firstDigit);
    const after = this.end < this.bytes.length ? this.bytes[this.end] : 0;
    if (after === COLON && start === firstDigit) {
      this.lexId(start, "0:");
      this.end++;
    } else if (((CLASSES[after] & NAME_PART) === 0 && after !== COLON) || !this.lexFloatOrLabel(start, after)) {
      if (this.end - firstDigit > EXACT_DIGITS) {
        this.checkNumberLength(start);
        this.setInteger(BigInt(this.tokenText()));
        return;
      }
      this.number = start === firstDigit ? value : 0 - value;
      this.big = null;
      this.token = "<integer>";
    }
  }

  private checkNumberLength(start: number): void {
    if (this.end - start > MAX_NUMBER_LENGTH)
      this.fail(`a number is longer than the limit of ${MAX_NUMBER_LENGTH} digits`);
  }

  private setInteger(value: bigint): void {
    this.number = Number(value);
    this.big = Number.isSafeInteger(this.number) ? null : value;
    this.token = "<integer>";
  }

  /** Goes on from a run of digits that more of a name follows. */
  private lexFloatOrLabel(start: number, after: number): boolean {
    if (this.lexLabel(start)) return true;
    const bytes = this.bytes;
    let at = this.end + 1;
    if (after === 0x78 && this.lexRareFloat(start)) return true;
    if (after === 0x78 && this.end === start + 1 && bytes[start] === 0x30) {
      if ("KLMHR".includes(String.fromCharCode(bytes[at]))) at++;
      at = this.skip(at, HEX_DIGIT);
    } else if (after === 0x2e) {
      at = this.skip(at, DIGIT);
      const exponent = bytes[at + 1] === 0x2b || bytes[at + 1] === 0x2d ? at + 2 : at + 1;
      if ((bytes[at] | 0x20) === 0x65 && (CLASSES[bytes[exponent]] & DIGIT) !== 0) at = this.skip(exponent, DIGIT);
    } else {
      return false;
    }
    this.end = at;
    this.checkNumberLength(start);

    this.token = "<float>";
    return true;
  }

  /** Reads an infinity, a NaN or a hexadecimal float as C writes it, if one starts here. */
  private lexRareFloat(start: number): boolean {
    const end = this.skip(start + 1, FLOAT_PART);
    const hasPayload = this.bytes[end] === OPEN_PARENTHESIS;
    if (!hasPayload && this.bytes[start + 1] === 0x78 && this.skip(start + 2, HEX_DIGIT) === end) return false;
    const match = RARE_FLOAT.exec(decodeText(this.bytes, start, hasPayload ? this.skip(end + 1, NAME_PART) + 1 : end));
    if (match === null) return false;
    this.end = start + match[0].length;
    this.checkNumberLength(start);
    this.token = "<float>";
    return true;
  }

  private lexRare(start: number): void {
    const bytes = this.bytes;
    const character = String.fromCharCode(bytes[start]);
    const digitFollows = (CLASSES[bytes[start + 1]] & DIGIT) !== 0;
    if (character === "_") {
      this.lexKeyword(start);
      return;
    }
    if (character === "$" && bytes[start + 1] === OPEN_BRACE && this.holes !== undefined) {
      this.lexId(start + 2, "<hole>");
      if (bytes[this.end++] === CLOSE_BRACE && this.holes.meet(this.number)) return;
    } else if (character === "^" && digitFollows) {
      this.lexId(start + 1, "^0");
      return;
    } else if ((character === "-" || character === "+") && digitFollows) {
      this.lexNumber(start, start + 1);
      if (character === "-" || this.token === "<float>") return;
    } else if (this.lexLabel(start) || this.lexRareFloat(start)) {
      return;
    } else if (character === "$" && !digitFollows) {
      this.lexVariable(start + 1, "$name", "$name");
      return;
    } else if (character === "." && bytes[start + 1] === 0x2e && bytes[start + 2] === 0x2e) {
      this.end = start + 3;
      this.token = "...";
      return;
    }
    this.fail(`unexpected ${describeCharacter(bytes, start)}`);
  }
}
