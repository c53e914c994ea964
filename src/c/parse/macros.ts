// Works out the macros that stand for a number or a string, as they would be just after the header.
import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import type { CConstant } from "../header.ts";
import { isInteger } from "../types.ts";
import type { Macro } from "./directives.ts";
import { parseConditional } from "./expressions.ts";
import { Lexer } from "./lexer.ts";
import { MAX_NESTING, Parser } from "./parser.ts";
import type { Scope } from "./scope.ts";
import { Source } from "./source.ts";
import { END, isWord, type Token } from "./tokens.ts";

/** A token on its way through expansion, with the macros that made it, which it must not start again (C23 6.10.5.5). */
interface Piece {
  readonly token: Token;
  readonly origin: Origin | undefined;
  readonly followsSpace: boolean;
}

interface Origin {
  readonly macro: Macro;
  readonly outer: Origin | undefined;
  readonly depth: number;
}

/** The most tokens that the expansion of one macro may handle. */
const MAX_EXPANSION = 20_000;

export class MacroEvaluator {
  private readonly source: Source;
  private readonly scope: Scope;
  private readonly known: Map<string, Token>;
  private readonly lexer: Lexer;
  private readonly bodies = new Map<Macro, readonly Piece[]>();
  private budget = 0;

  constructor(source: Source, scope: Scope, known: Map<string, Token>) {
    this.source = source;
    this.scope = scope;
    this.known = known;
    this.lexer = new Lexer(source, known);
  }

  /** A macro's value, or why it has none. */
  evaluate(macro: Macro): CConstant | SourceError {
    let detail = "";
    try {
      const constant = macro.params ? undefined : this.constant(macro);
      if (constant) return constant;
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      detail = `: ${error.reason}`;
    }
    const what = macro.params ? "takes arguments, so it cannot be imported" : "is not a plain number or string";
    return this.source.error(`the macro ${macro.name} ${what}${detail}`, macro.offset);
  }

  private constant(macro: Macro): CConstant | undefined {
    this.budget = MAX_EXPANSION;
    const use: Piece = { token: { kind: "name", text: macro.name }, origin: undefined, followsSpace: false };
    const tokens = [...this.expand([use], 0).map((piece) => piece.token), END];
    if (tokens.length === 1) return undefined;
    const p = new Parser(
      this.source,
      { tokens, offsets: new Int32Array(tokens.length).fill(macro.offset) },
      this.scope,
    );
    const { type, value, decimal, bytes, error } = parseConditional(p);
    if (error) throw error;
    if (p.token !== END) return undefined;
    if (bytes) return { kind: "string", type, value: decodeText(bytes) };
    if (typeof value === "number") return { kind: "float", type, value, ...(decimal && { literal: decimal }) };
    return value !== undefined && isInteger(type) ? { kind: "integer", type, value } : undefined;
  }

  private expand(input: readonly Piece[], depth: number): Piece[] {
    const output: Piece[] = [];
    const pending = input.toReversed();
    for (let piece = pending.pop(); piece; piece = pending.pop()) {
      const macro = isWord(piece.token) ? this.scope.directives.macros.get(piece.token.text) : undefined;
      if (!macro || comesFrom(piece, macro) || (macro.params && pending.at(-1)?.token.text !== "(")) {
        output.push(piece);
        continue;
      }
      const origin = { macro, outer: piece.origin, depth: (piece.origin?.depth ?? 0) + 1 };
      if (Math.max(depth, origin.depth) > MAX_NESTING) throw this.source.error("it is nested too deeply", macro.offset);
      const replacement = this.substitute(origin, macro.params ? this.takeArguments(macro, pending) : new Map(), depth);
      for (let index = replacement.length - 1; index >= 0; index--) pending.push(replacement[index]);
    }
    return output;
  }

  private spend(tokens: number, macro: Macro): void {
    this.budget -= tokens;
    if (this.budget < 0) throw this.source.error(`it expands to more than ${MAX_EXPANSION} tokens`, macro.offset);
  }

  /** Takes a call's arguments off `pending`, and gives them by the name of their parameter. */
  private takeArguments(macro: Macro, pending: Piece[]): Map<string, Piece[]> {
    const params = macro.params ?? [];
    const lists: Piece[][] = params.map(() => []);
    let index = 0;
    let depth = 0;
    pending.pop();
    for (let piece = pending.pop(); depth > 0 || piece?.token.text !== ")"; piece = pending.pop()) {
      if (!piece || index >= params.length) throw this.source.error(`${macro.name} is called wrongly`, macro.offset);
      this.spend(1, macro);
      const { text } = piece.token;
      if (text === "(") depth++;
      if (text === ")") depth--;
      if (text === "," && depth === 0 && !params[index].endsWith("...")) index++;
      else lists[index].push(piece);
    }
    return new Map(params.map((param, at) => [param.replace("...", "") || "__VA_ARGS__", lists[at]]));
  }

  private substitute(origin: Origin, args: ReadonlyMap<string, readonly Piece[]>, depth: number): Piece[] {
    const { macro } = origin;
    const body = this.bodyOf(macro);
    const result: Piece[] = [];
    let wasEmpty = false;
    for (let index = 0; index < body.length; index++) {
      const { token, followsSpace } = body[index];
      if (token.text === "##") continue;
      const isPastedOn = body[index - 1]?.token.text === "##";
      const stringified = token.text === "#" ? args.get(body[index + 1]?.token.text) : undefined;
      let pieces = args.get(token.text);
      if (stringified) {
        this.spend(
          stringified.reduce((length, piece) => length + piece.token.text.length, 0),
          macro,
        );
        index++;
      }
      if (!pieces) pieces = [{ token: stringified ? stringify(stringified) : token, origin, followsSpace }];
      else if (!isPastedOn && body[index + 1]?.token.text !== "##") pieces = this.expand(pieces, depth + 1);

      this.spend(pieces.length + 1, macro);
      for (const [at, piece] of pieces.entries()) {
        const left = at === 0 && isPastedOn && !wasEmpty ? result.pop() : undefined;
        if (left) result.push({ ...left, origin, token: this.paste(left.token, piece.token, macro) });
        else
          result.push({
            ...piece,
            origin: piece.origin ?? origin,
            followsSpace: at === 0 ? followsSpace : piece.followsSpace,
          });
      }
      wasEmpty = pieces.length === 0 && (wasEmpty || !isPastedOn);
    }
    return result;
  }

  private bodyOf(macro: Macro): readonly Piece[] {
    let body = this.bodies.get(macro);
    if (!body) {
      const { tokens, offsets } = this.lexer.read(macro.bodyStart, macro.bodyEnd);
      body = tokens.slice(0, -1).map((token, index) => {
        const followsSpace = index > 0 && /\s/.test(this.source.text[offsets[index] - 1]);
        return { token, origin: undefined, followsSpace };
      });
      this.bodies.set(macro, body);
    }
    return body;
  }

  private paste(left: Token, right: Token, macro: Macro): Token {
    const text = left.text + right.text;
    this.spend(text.length, macro);
    const { tokens } = new Lexer(new Source(text, macro.name), this.known).read(0, text.length);
    if (tokens.length !== 2) throw this.source.error(`## in ${macro.name} does not make one token`, macro.offset);
    return tokens[0];
  }
}

function comesFrom(piece: Piece, macro: Macro): boolean {
  for (let { origin } = piece; origin; origin = origin.outer) if (origin.macro === macro) return true;
  return false;
}

function stringify(pieces: readonly Piece[]): Token {
  const text = pieces.map(({ token, followsSpace }, index) => (followsSpace && index > 0 ? " " : "") + token.text);
  return { kind: "string", text: `"${text.join("").replace(/["\\]/g, "\\$&")}"` };
}
