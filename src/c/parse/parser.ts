// A cursor over tokens, which the parsing functions of this folder share.
import type { SourceError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import type { CParameter, CType, CUnsupportedType } from "../types.ts";
import type { Scope } from "./scope.ts";
import type { Source } from "./source.ts";
import { END, type Token, type TokenList } from "./tokens.ts";

/** The limit on nested brackets, declarators, expressions and members. It is also Clang's, for brackets. */
export const MAX_NESTING = 256;

const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };

export class Parser {
  /** The token under the cursor. */
  token: Token;
  /** The parameters in scope, innermost list last. */
  readonly parameterLists: CParameter[][] = [];
  readonly source: Source;
  readonly scope: Scope;
  readonly target: Target;

  /** How many tokens the cursor has passed. */
  index = 0;
  private depth = 0;
  private readonly tokens: readonly Token[];
  private readonly offsets: Int32Array;

  constructor(source: Source, { tokens, offsets }: TokenList, scope: Scope) {
    this.source = source;
    this.tokens = tokens;
    this.offsets = offsets;
    this.scope = scope;
    this.target = scope.target;
    this.token = tokens[0];
  }

  /** Where the token under the cursor starts. */
  get offset(): number {
    return this.offsets[this.index];
  }

  peek(distance = 1): Token {
    return this.tokens[this.index + distance] ?? END;
  }

  /** Moves on, and gives the token that it passed. */
  next(): Token {
    const passed = this.token;
    if (passed !== END) this.token = this.tokens[++this.index];
    return passed;
  }

  advance(count: number): void {
    this.index += count;
    this.token = this.tokens[this.index];
  }

  is(text: string): boolean {
    return this.token.text === text;
  }

  accept(text: string): boolean {
    if (this.token.text !== text) return false;
    this.token = this.tokens[++this.index];
    return true;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(`'${text}'`);
  }

  expectName(what: string): string {
    if (this.token.kind !== "name") throw this.expected(what);
    return this.next().text;
  }

  /** Tries `read`, and puts the cursor back if it gives nothing. */
  attempt<T>(read: () => T | undefined): T | undefined {
    const { index, depth } = this;
    const lists = this.parameterLists.length;
    const result = read();
    if (result === undefined) {
      this.index = index;
      this.token = this.tokens[index];
      this.depth = depth;
      this.parameterLists.length = lists;
    }
    return result;
  }

  enter(): void {
    if (++this.depth > MAX_NESTING) throw this.tooDeep();
  }

  leave(): void {
    this.depth--;
  }

  /** Skips one token or, at an opening bracket, everything up to and with its partner. */
  skip(): void {
    const open: { closer: string; index: number }[] = [];
    do {
      const { kind, text } = this.token;
      const innermost = open.at(-1);
      if (kind === "end") {
        if (!innermost) throw this.expected("more");
        throw this.error(`this '${this.tokens[innermost.index].text}' is never closed`, this.offsets[innermost.index]);
      }
      if (text === "(" || text === "[" || text === "{") {
        open.push({ closer: CLOSERS[text], index: this.index });
      } else if (text === ")" || text === "]" || text === "}") {
        if (innermost?.closer !== text) throw this.expected(`'${innermost?.closer ?? ";"}'`);
        open.pop();
      }
      this.next();
    } while (open.length > 0);
  }

  /** Skips a list in parentheses, which has to be there. */
  skipParentheses(): void {
    if (!this.is("(")) throw this.expected("'('");
    this.skip();
  }

  error(reason: string, offset = this.offset): SourceError {
    return this.source.error(reason, offset);
  }

  expected(what: string): SourceError {
    const found = this.token === END ? "the end of the text" : `'${this.token.text.slice(0, 40)}'`;
    return this.error(`expected ${what}, but found ${found.replace(/\p{Cc}/gu, "?")}`);
  }

  tooDeep(offset = this.offset): SourceError {
    return this.error(`this is nested more than ${MAX_NESTING} deep`, offset);
  }

  /** The type of the parameter in scope that has this name. */
  parameterNamed(name: string): CType | undefined {
    for (let level = this.parameterLists.length - 1; level >= 0; level--) {
      const found = this.parameterLists[level].findLast((param) => param.name === name);
      if (found) return found.type;
    }
    return undefined;
  }
}

/** A type whose use throws `error`. */
export function unsupportedType(spelling: string, error: SourceError): CUnsupportedType {
  return { kind: "unsupported", spelling, error };
}
