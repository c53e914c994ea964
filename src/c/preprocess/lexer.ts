// Splits text into preprocessing tokens (C23 6.4). What is no token of C is "stray", which is an error only if it
// survives preprocessing.

import { END, type Token } from "../parse/tokens.ts";
import { isIdentifier } from "./identifier.ts";

const NEWLINE = 10;
const SPACE = 32;
const DOUBLE_QUOTE = 34;
const QUOTE = 39;
const STAR = 42;
const DOT = 46;
const SLASH = 47;
const BACKSLASH = 92;

/** A pattern is compiled at once, where a loop would run slowly until the engine had warmed up. */
const NAME = /[\w$]*/y;
const NUMBER = /\.?\d(?:[eEpP][+-]|'\w|[\w.]){0,4096}/y;
/** The rest of a line, up to anything that could hide its end or a comment. */
const PLAIN_RUN = /[^\n/"']*/y;
const NUMBER_SO_FAR = /(?<![\w$'\\])\d[\w']*$/;
const LITERAL_PREFIX = /^(?:u8|[uUL])$/;
const UNIVERSAL_NAME = /\\u[\da-f]{4}|\\U[\da-f]{8}/iy;
/** These make up most of a header, and begin no longer punctuator. */
const SIMPLE_PUNCTUATORS = "(),;{}[]";

function isNamePart(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95 || isDigit(code) || code === 36;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** Tab, vertical tab and form feed, and the end-of-file mark of DOS. */
function isBlank(code: number): boolean {
  return code === 9 || code === 11 || code === 12 || code === 26;
}

interface Operator {
  readonly spelling: string;
  readonly token: Token;
}

/** The tokens that the lexers of one header share. It starts as the keywords and punctuators, and gains every name. */
export class Vocabulary {
  readonly known: Map<string, Token>;
  readonly simple: readonly (Token | undefined)[];
  /** The punctuators by their first character, the longest first. */
  readonly operators: Operator[][] = [];

  constructor(reserved: Map<string, Token>) {
    this.known = reserved;
    const punctuators = [...reserved].filter(([, token]) => token.kind === "punctuator");
    for (const [spelling, token] of punctuators.sort(([a], [b]) => b.length - a.length)) {
      const code = spelling.charCodeAt(0);
      this.operators[code] = [...(this.operators[code] ?? []), { spelling, token }];
    }
    this.simple = Array.from({ length: 128 }, (_, code) => {
      const character = String.fromCharCode(code);
      return SIMPLE_PUNCTUATORS.includes(character) ? reserved.get(character) : undefined;
    });
  }
}

export class Lexer {
  readonly text: string;
  /** Where the latest token ends, and the search for the next starts. */
  at = 0;
  /** Where the latest token starts. */
  start = 0;
  /** Whether the latest token is the first on its line. */
  startsLine = true;
  /** Whether white space or a comment comes before the latest token. */
  followsSpace = false;
  private readonly known: Map<string, Token>;
  private readonly simple: readonly (Token | undefined)[];
  private readonly operators: readonly (readonly Operator[])[];

  constructor(text: string, { known, simple, operators }: Vocabulary) {
    this.operators = operators;
    this.text = text;
    this.known = known;
    this.simple = simple;
  }

  next(): Token {
    const { text } = this;
    const from = this.at;
    let startsLine = from === 0;
    let at = from;
    let code = 0;
    for (; ; at++) {
      if (at >= text.length) {
        this.start = from;
        return END;
      }
      code = text.charCodeAt(at);
      if (code === SPACE) continue;
      if (code === NEWLINE) startsLine = true;
      else if (code === SLASH && this.commentEnd(at) > at) at = this.commentEnd(at) - 1;
      else if (code > SPACE || !isBlank(code)) break;
    }
    this.start = at;
    this.startsLine = startsLine;
    this.followsSpace = at > from;
    const simple = code < 128 ? this.simple[code] : undefined;
    if (simple === undefined) return (code >= 97 && code <= 122) || code === 95 ? this.word(at) : this.other(at, code);
    this.at = at + 1;
    return simple;
  }

  /** Moves to the newline that ends this line, which one inside a comment does not, and gives the text passed. */
  restOfLine(): string {
    const { text } = this;
    const from = this.at;
    let at = from;
    for (;;) {
      PLAIN_RUN.lastIndex = at;
      PLAIN_RUN.test(text);
      at = PLAIN_RUN.lastIndex;
      const code = at < text.length ? text.charCodeAt(at) : NEWLINE;
      if (code === NEWLINE) break;
      if (code === QUOTE && this.separatesDigits(at)) {
        at++;
        continue;
      }
      const end = code === SLASH ? this.commentEnd(at) : this.literalEnd(at);
      // An unclosed comment is left for `next` to report.
      if (end < 0 && code === SLASH) break;
      at = end < 0 ? this.lineEnd(at) : Math.max(end, at + 1);
    }
    this.at = at;
    return text.slice(from, at);
  }

  /** Whether a quote is within a number, as in 1'000. */
  private separatesDigits(at: number): boolean {
    return NUMBER_SO_FAR.test(this.text.slice(Math.max(0, at - 80), at));
  }

  private other(start: number, code: number): Token {
    const { text } = this;
    if (isDigit(code) || (code === DOT && isDigit(text.charCodeAt(start + 1)))) {
      NUMBER.lastIndex = start;
      NUMBER.test(text);
      return this.upTo(NUMBER.lastIndex, "number");
    }
    if (isNamePart(code) || code > 127 || code === BACKSLASH) return this.word(start);
    if (code === DOUBLE_QUOTE || code === QUOTE) return this.literal(start);
    if (code === SLASH && text.charCodeAt(start + 1) === STAR) return this.upTo(text.length, "stray");
    for (const { spelling, token } of this.operators[code] ?? []) {
      if (spelling.length > 1 && !text.startsWith(spelling, start)) continue;
      this.at = start + spelling.length;
      return token;
    }
    return this.upTo(start + 1, "stray");
  }

  private upTo(end: number, kind: Token["kind"]): Token {
    this.at = end;
    return { kind, text: this.text.slice(this.start, end) };
  }

  private word(start: number): Token {
    const { text } = this;
    NAME.lastIndex = start;
    NAME.test(text);
    const end = NAME.lastIndex;
    const code = end < text.length ? text.charCodeAt(end) : 0;
    let spelling = text.slice(start, end);
    this.at = end;
    if ((code === DOUBLE_QUOTE || code === QUOTE) && LITERAL_PREFIX.test(spelling)) return this.literal(end);
    if (code > 127 || code === BACKSLASH) spelling = this.extendedName(spelling);
    if (spelling === "") return this.upTo(start + ((text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1), "stray");

    let token = this.known.get(spelling);
    if (!token) {
      token = { kind: "name", text: spelling };
      this.known.set(spelling, token);
    }
    return token;
  }

  /** Continues a name through letters beyond ASCII, written plainly or as \u escapes, for as long as it is valid. */
  private extendedName(begun: string): string {
    const { text } = this;
    let name = begun;
    while (this.at < text.length) {
      UNIVERSAL_NAME.lastIndex = this.at;
      const escaped = UNIVERSAL_NAME.exec(text)?.[0];
      const point = escaped ? Math.min(Number.parseInt(escaped.slice(2), 16), 0x10ffff) : text.codePointAt(this.at);
      const letter = String.fromCodePoint(point ?? 0);
      if (!isIdentifier(name === "" ? letter : `_${letter}`)) break;
      name += letter;
      this.at += (escaped ?? letter).length;
    }
    return name;
  }

  private literal(quoteAt: number): Token {
    const end = this.literalEnd(quoteAt);
    if (end < 0) return this.upTo(this.lineEnd(quoteAt), "stray");
    return this.upTo(end, this.text[quoteAt] === '"' ? "string" : "character");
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

  /** Just past the comment that starts at a slash: `start` if none does, or -1 if it is never closed. */
  private commentEnd(start: number): number {
    const next = this.text.charCodeAt(start + 1);
    if (next === SLASH) return this.lineEnd(start);
    if (next !== STAR) return start;
    const close = this.text.indexOf("*/", start + 2);
    return close < 0 ? -1 : close + 2;
  }

  private lineEnd(from: number): number {
    const newline = this.text.indexOf("\n", from);
    return newline < 0 ? this.text.length : newline;
  }
}

/** Why a stray token is not C. */
export function strayReason({ text }: Token): string {
  if (text.startsWith("/*")) return "this comment has no closing */";
  const quote = /^(?:u8|[uUL])?(["'])/.exec(text)?.[1];
  if (quote) return `this ${quote === '"' ? "string" : "character"} has no closing quote`;
  const code = text.codePointAt(0) ?? 0;
  const hex = (value: number, digits: number) => value.toString(16).toUpperCase().padStart(digits, "0");
  let what = code > SPACE && code < 127 ? `'${text}'` : `the character U+${hex(code, 4)}`;
  if (code >= 0xdc80 && code <= 0xdcff) what = `the byte 0x${hex(code - 0xdc00, 2)}, which is not UTF-8,`;
  return `${what} has no meaning in C`;
}
