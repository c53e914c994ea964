// Splits a header into tokens, handing each directive to `Directives`.
import type { Directives } from "./directives.ts";
import type { Source } from "./source.ts";
import { END, type Token, type TokenList } from "./tokens.ts";

const NEWLINE = 10;
const SPACE = 32;
const DOUBLE_QUOTE = 34;
const HASH = 35;
const QUOTE = 39;
const STAR = 42;
const DOT = 46;
const SLASH = 47;
const BACKSLASH = 92;

/** A pattern is compiled at once, where a loop would run slowly until the engine had warmed up. */
const NAME = /[\w$]*/y;
const NUMBER = /\.?\d(?:[eEpP][+-]|'\w|[\w.]){0,4096}/y;
const LITERAL_PREFIX = /^(?:u8|[uUL])$/;
const UNIVERSAL_NAME = /\\u[\da-f]{4}|\\U[\da-f]{8}/iy;
const IDENTIFIER = /^[\p{XID_Start}_$][\p{XID_Continue}$]*$/u;
/** These make up most of a header, and begin no longer punctuator that a declaration or a constant can hold. */
const SIMPLE_PUNCTUATORS = "(),;{}[]";

function isNamePart(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95 || isDigit(code) || code === 36;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** Tab, vertical tab and form feed, and the end-of-file mark of DOS. */
function isBlank(code: number): boolean {
  return code === SPACE || code === 9 || code === 11 || code === 12 || code === 26;
}

export class Lexer {
  private readonly source: Source;
  private readonly text: string;
  private readonly known: Map<string, Token>;
  private readonly simple: (Token | undefined)[];
  private at = 0;

  /** `known` starts as the keywords and punctuators, and gains every name. */
  constructor(source: Source, known: Map<string, Token>) {
    this.source = source;
    this.text = source.text;
    this.known = known;
    this.simple = Array.from({ length: 128 }, (_, code) => {
      const character = String.fromCharCode(code);
      return SIMPLE_PUNCTUATORS.includes(character) ? known.get(character) : undefined;
    });
  }

  /** The tokens from `start` to `end`. With no `directives`, "#" is a token like any other. */
  read(start: number, end: number, directives?: Directives): TokenList {
    const { text, simple } = this;
    const tokens: Token[] = [];
    // Only the pages that are written to take memory.
    const offsets = new Int32Array(end - start + 1);
    let lineStart = 0;
    let lastEnd = start;
    let at = start;
    while (at < end) {
      const code = text.charCodeAt(at);
      if (code === SPACE) {
        at++;
        continue;
      }
      let token = simple[code & 127];
      if (token !== undefined && code < 128) {
        lastEnd = at + 1;
      } else if (code < SPACE && (code === NEWLINE || isBlank(code))) {
        if (code === NEWLINE) lineStart = tokens.length;
        at++;
        continue;
      } else if (code === SLASH && this.isComment(at)) {
        at = this.commentEnd(at);
        continue;
      } else if (code === HASH && lineStart === tokens.length && directives) {
        const lineEnd = this.directiveEnd(at);
        directives.directive(at, lineEnd);
        at = lineEnd;
        continue;
      } else {
        token = code >= 65 && isNamePart(code) ? this.word(at) : this.token(at, code);
        if (token.kind === "pragma" && directives) {
          at = directives.pragmaOperator(at, this.at);
          continue;
        }
        lastEnd = this.at;
        if (directives?.hasUnexpandedMacros) directives.refuseMacroUse(at, lastEnd);
      }
      if (directives && token.text === "{") token = { ...token, layout: directives.recordPragmasAt(at) };
      offsets[tokens.length] = at;
      tokens.push(token);
      at = lastEnd;
    }
    offsets[tokens.length] = lastEnd;
    tokens.push(END);
    return { tokens, offsets };
  }

  /** Reads the token at `start`, and leaves its end in `this.at`. */
  private token(start: number, code: number): Token {
    const { text } = this;
    if (isDigit(code) || (code === DOT && isDigit(text.charCodeAt(start + 1)))) {
      NUMBER.lastIndex = start;
      NUMBER.test(text);
      this.at = NUMBER.lastIndex;
      return { kind: "number", text: text.slice(start, this.at) };
    }
    if (isNamePart(code) || code > 127 || code === BACKSLASH) return this.word(start);
    if (code === DOUBLE_QUOTE || code === QUOTE) return this.literal(start, start);
    for (let length = 3; length > 0; length--) {
      const punctuator = this.known.get(text.slice(start, start + length));
      if (!punctuator) continue;
      this.at = Math.min(start + length, text.length);
      return punctuator;
    }
    throw this.stray(start);
  }

  private word(start: number): Token {
    const { text } = this;
    NAME.lastIndex = start;
    NAME.test(text);
    const end = NAME.lastIndex;
    const code = end < text.length ? text.charCodeAt(end) : 0;
    let spelling = text.slice(start, end);
    this.at = end;
    if ((code === DOUBLE_QUOTE || code === QUOTE) && LITERAL_PREFIX.test(spelling)) return this.literal(start, end);
    if (code > 127 || code === BACKSLASH) spelling = this.extendedName(spelling);

    let token = this.known.get(spelling);
    if (!token) {
      token = { kind: "name", text: spelling };
      this.known.set(spelling, token);
    }
    return token;
  }

  /** Carries on a name through letters beyond ASCII, written plainly or as \u escapes. */
  private extendedName(begun: string): string {
    const { text } = this;
    const start = this.at;
    let name = begun;
    for (;;) {
      const code = text.charCodeAt(this.at);
      UNIVERSAL_NAME.lastIndex = this.at;
      if (isNamePart(code) || code > 127) {
        name += text[this.at++];
      } else if (UNIVERSAL_NAME.test(text)) {
        const digits = text.slice(this.at + 2, this.at + (text[this.at + 1] === "u" ? 6 : 10));
        name += String.fromCodePoint(Math.min(Number.parseInt(digits, 16), 0x10ffff));
        this.at += 2 + digits.length;
      } else {
        break;
      }
    }
    if (this.at === start || !IDENTIFIER.test(name)) throw this.stray(start);
    return name;
  }

  private literal(start: number, quoteAt: number): Token {
    const kind = this.text[quoteAt] === '"' ? "string" : "character";
    this.at = this.literalEnd(quoteAt);
    if (this.at < 0) throw this.source.error(`this ${kind} has no closing quote`, start);
    return { kind, text: this.text.slice(start, this.at) };
  }

  /** Just past the quote that closes the one at `start`, or -1 if its line has none. */
  private literalEnd(start: number): number {
    const { text } = this;
    const quote = text.charCodeAt(start);
    for (let at = start + 1; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === quote) return at + 1;
      if (code === NEWLINE) break;
      if (code === BACKSLASH) at++;
    }
    return -1;
  }

  private isComment(at: number): boolean {
    const next = this.text.charCodeAt(at + 1);
    return next === SLASH || next === STAR;
  }

  private commentEnd(start: number): number {
    if (this.text.charCodeAt(start + 1) === SLASH) return this.lineEnd(start);
    const close = this.text.indexOf("*/", start + 2);
    if (close < 0) throw this.source.error("this comment has no closing */", start);
    return close + 2;
  }

  private lineEnd(from: number): number {
    const newline = this.text.indexOf("\n", from);
    return newline < 0 ? this.text.length : newline;
  }

  /** The newline that ends a directive, which one inside a comment does not. */
  private directiveEnd(start: number): number {
    const { text } = this;
    let at = start;
    while (at < text.length) {
      const code = text.charCodeAt(at);
      if (code === NEWLINE) break;
      if (code === SLASH && this.isComment(at)) at = this.commentEnd(at);
      else if (code === DOUBLE_QUOTE || code === QUOTE)
        at = this.literalEnd(at) < 0 ? this.lineEnd(at) : this.literalEnd(at);
      else at++;
    }
    return at;
  }

  private stray(at: number): Error {
    const code = this.text.codePointAt(at) ?? 0;
    const hex = (value: number, digits: number) => value.toString(16).toUpperCase().padStart(digits, "0");
    let what = code > SPACE && code < 127 ? `'${this.text[at]}'` : `the character U+${hex(code, 4)}`;
    if (code >= 0xdc80 && code <= 0xdcff) what = `the byte 0x${hex(code - 0xdc00, 2)}, which is not UTF-8,`;
    return this.source.error(`${what} has no meaning in C`, at);
  }
}
