// A cursor over tokens, which the parsing functions of this folder share.

import { IrsmithError, SourceError } from "../../support/errors.ts";
import { printable } from "../../support/printable.ts";
import type { Target } from "../../target/target.ts";
import type { Expression } from "../syntax/tree.ts";
import type { CParameter, CType, CUnsupportedType } from "../types.ts";
import { BlockScopes } from "./block-scopes.ts";
import type { OpenFunction } from "./bodies.ts";
import type { Scope } from "./scope.ts";
import { NeedsPreprocessing, type Source } from "./source.ts";
import { END, type Token, type TokenList } from "./tokens.ts";

/** The limit on nested brackets, declarators, expressions and members. It is also Clang's, for brackets. */
export const MAX_NESTING = 256;

/** The limit on operators that each apply to the result of the one before, as in `a + b + c`. */
export const MAX_CHAIN = 1000;

const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };

/** Errors of syntax, after which not even a header can be read further. */
const malformedErrors = new WeakSet<SourceError>();
/** Errors about valid C that irsmith does not support, which matter only if that C is used. */
const unsupportedErrors = new WeakSet<SourceError>();

export function isMalformed(error: SourceError): boolean {
  return malformedErrors.has(error) || error instanceof NeedsPreprocessing;
}

export function isUnsupported(error: SourceError): boolean {
  return unsupportedErrors.has(error);
}

/** Where a parser is, so that it can go back. */
interface ParserState {
  readonly index: number;
  readonly depth: number;
  readonly parameterLists: number;
  readonly lengths: number;
}

const NO_LENGTHS: readonly Expression[] = [];

export class Parser {
  /** The token under the cursor. */
  token: Token;
  /** Where that token starts. */
  offset: number;
  /** The parameters in scope, innermost list last. */
  readonly parameterLists: CParameter[][] = [];
  readonly blocks = new BlockScopes();
  /** The lengths of the variable-length arrays that have been read, until a declaration or an expression takes them. */
  readonly lengths: Expression[] = [];
  /** The function whose body the cursor is in. */
  function: OpenFunction | undefined = undefined;
  /** Whether the text is being compiled. In a header, some errors wait until what they concern is used. */
  isStrict = false;
  /** The most operators in a row in the expression that is being read. */
  chain = 0;
  readonly source: Source;
  readonly scope: Scope;
  readonly target: Target;

  /** How many tokens the cursor has passed. */
  index = 0;
  private depth = 0;
  private readonly tokens: Token[];
  private readonly offsets: Int32Array;

  constructor(source: Source, { tokens, offsets }: TokenList, scope: Scope) {
    this.source = source;
    this.tokens = tokens;
    this.offsets = offsets;
    this.scope = scope;
    this.target = scope.target;
    this.token = tokens[0];
    this.offset = offsets[0];
  }

  /** A parser of the same text that starts at a token, with no block open. */
  forkAt(index: number): Parser {
    const fork = new Parser(this.source, { tokens: this.tokens, offsets: this.offsets }, this.scope);
    fork.advance(index);
    return fork;
  }

  /** The function that the cursor is in, where the grammar makes sure of one. */
  get openFunction(): OpenFunction {
    return this.function as OpenFunction;
  }

  peek(distance = 1): Token {
    return this.tokens[this.index + distance] ?? END;
  }

  /** Moves on, and gives the token that it passed. */
  next(): Token {
    const passed = this.token;
    if (passed === END) return passed;
    this.token = this.tokens[++this.index];
    this.offset = this.offsets[this.index];
    return passed;
  }

  advance(count: number): void {
    this.index += count;
    this.token = this.tokens[this.index];
    this.offset = this.offsets[this.index];
  }

  is(text: string): boolean {
    return this.token.text === text;
  }

  accept(text: string): boolean {
    if (this.token.text !== text) return false;
    this.next();
    return true;
  }

  expect(text: string): void {
    if (this.token.text !== text) throw this.expected(`'${text}'`);
    this.next();
  }

  /** Reads the ";" of a statement. A macro may leave its last one to its user. */
  endStatement(what = "';'"): void {
    if (this.accept(";") || (this.token === END && this.function && !this.function.declaration)) return;
    throw this.expected(what);
  }

  expectName(what: string): string {
    if (this.token.kind !== "name") throw this.expected(what);
    return this.next().text;
  }

  /** Tries `read`, and puts the cursor back if it gives nothing. */
  attempt<T>(read: () => T | undefined): T | undefined {
    const state = this.save();
    const result = read();
    if (result === undefined) this.restore(state);
    return result;
  }

  save(): ParserState {
    const { index, depth, parameterLists, lengths } = this;
    return { index, depth, parameterLists: parameterLists.length, lengths: lengths.length };
  }

  restore({ index, depth, parameterLists, lengths }: ParserState): void {
    this.advance(index - this.index);
    this.depth = depth;
    this.parameterLists.length = parameterLists;
    this.lengths.length = lengths;
  }

  enter(): void {
    if (++this.depth > MAX_NESTING) throw this.tooDeep();
  }

  /** Counts an operator that a loop has read. The tree gets deeper with each, although the parser does not. */
  lengthen(offset: number): void {
    if (++this.chain > MAX_CHAIN)
      throw this.malformed(`this expression has more than ${MAX_CHAIN} operators in a row`, offset);
  }

  /** Removes and gives the array lengths that have been read since there were `mark` of them. */
  takeLengths(mark: number): readonly Expression[] {
    return this.lengths.length > mark ? this.lengths.splice(mark) : NO_LENGTHS;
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
        throw this.malformed(
          `this '${this.tokens[innermost.index].text}' is never closed`,
          this.offsets[innermost.index],
        );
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

  malformed(reason: string, offset = this.offset): SourceError {
    const error = this.error(reason, offset);
    malformedErrors.add(error);
    return error;
  }

  unsupported(what: string, offset = this.offset): SourceError {
    const error = this.error(`${what} is not supported`, offset);
    unsupportedErrors.add(error);
    return error;
  }

  /** An error of irsmith's own with a place, if it had none. Any other is thrown again. */
  located(error: unknown, offset: number): SourceError {
    if (!(error instanceof IrsmithError)) throw error;
    return error instanceof SourceError ? error : this.error(error.message.replace(/\.$/, ""), offset);
  }

  /** Where a missing ";" belongs: after the last token if that ended its line, and otherwise at the cursor. */
  get semicolonOffset(): number {
    const { text } = this.source;
    const last = this.offsets[this.index - 1] ?? this.offset;
    const newline = text.indexOf("\n", last);
    if (newline < 0 || newline > this.offset) return this.offset;
    const spelling = this.peek(-1).text;
    // A token from a macro has the place of the macro's name.
    return last + (text.startsWith(spelling, last) ? spelling : text.slice(last, newline).trimEnd()).length;
  }

  expected(what: string): SourceError {
    const found = this.token === END ? "the end of the text" : `'${this.token.text.slice(0, 40)}'`;
    const offset = what.startsWith("';'") ? this.semicolonOffset : this.offset;
    return this.malformed(`expected ${what}, but found ${printable(found)}`, offset);
  }

  tooDeep(offset = this.offset): SourceError {
    return this.malformed(`this is nested more than ${MAX_NESTING} deep`, offset);
  }

  /** The type that a name stands for at the cursor, if it is a typedef there. */
  typeNamed(name: string): CType | undefined {
    const local = this.blocks.depth > 0 ? this.blocks.names.find(name) : undefined;
    if (local) return local.kind === "typedef" ? local.type : undefined;
    return this.scope.typeNamed(name);
  }

  /** The parameter of this name, in the lists that are being read. */
  parameterNamed(name: string): CParameter | undefined {
    for (let level = this.parameterLists.length - 1; level >= 0; level--) {
      const found = this.parameterLists[level].findLast((param) => param.name === name);
      if (found) return found;
    }
    return undefined;
  }
}

/** A type whose use throws `error`. */
export function unsupportedType(spelling: string, error: SourceError): CUnsupportedType {
  unsupportedErrors.add(error);
  return { kind: "unsupported", spelling, error };
}
