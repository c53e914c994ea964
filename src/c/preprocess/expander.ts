// Replaces macros (C23 6.10.5). Replacements wait on a stack, and a macro is disabled while its own is on it.

import type { SourceError } from "../../support/errors.ts";
import { MAX_NESTING } from "../parse/parser.ts";
import type { Source } from "../parse/source.ts";
import { isWord, spellingOf } from "../parse/tokens.ts";
import { type Definition, isFunctionLike, type Macro, type MacroTable, type Piece } from "./macro-table.ts";
import { substitute } from "./substitution.ts";

/** Where tokens come from once the stack is empty. */
export interface Input {
  next(): Piece | undefined;
  /** Whether the next token is "(". It stays unread. */
  opensParenthesis(): boolean;
}

/** A macro that the compiler works out at each use, such as `__LINE__`. It gives the text of its replacement. */
export type Computed = (use: Piece, expander: Expander) => string;

/** What the expanders of one text share. */
export interface Expansion {
  /** What the offsets of the tokens refer to. */
  readonly source: Source;
  readonly table: MacroTable;
  readonly computed: ReadonlyMap<Macro, Computed>;
  /** The macros that are being replaced. */
  readonly disabled: Set<string>;
  /** Whether a token from a macro lies at the macro's definition. If not, it lies where the macro is used. */
  readonly pointsToDefinitions: boolean;
  /** The most tokens that expansion may handle. */
  readonly limit: number;
  spent: number;
}

interface Frame {
  readonly pieces: readonly Piece[];
  readonly name: string | undefined;
  index: number;
}

export class Expander {
  readonly expansion: Expansion;
  private readonly input: Input | undefined;
  private readonly depth: number;
  private readonly frames: Frame[] = [];

  constructor(expansion: Expansion, input?: Input, depth = 0) {
    this.expansion = expansion;
    this.input = input;
    this.depth = depth;
  }

  /** Whether nothing is waiting on the stack. */
  get isIdle(): boolean {
    return this.topFrame() === undefined;
  }

  /** Puts tokens before all others. */
  push(pieces: readonly Piece[], name?: string): void {
    this.frames.push({ pieces, name, index: 0 });
    if (name !== undefined) this.expansion.disabled.add(name);
  }

  /** The next token that is no macro. */
  next(): Piece | undefined {
    for (;;) {
      const piece = this.nextUnexpanded();
      const macro = piece && !piece.isPainted ? this.macroFor(piece) : undefined;
      if (!piece || !macro || !this.replace(macro, piece)) return piece;
    }
  }

  nextUnexpanded(): Piece | undefined {
    const frame = this.topFrame();
    const piece = frame ? frame.pieces[frame.index++] : this.input?.next();
    const isDisabled = piece && isWord(piece.token) && this.expansion.disabled.has(spellingOf(piece.token));
    return isDisabled && !piece.isPainted ? { ...piece, isPainted: true } : piece;
  }

  /** Expands tokens with no regard to what follows them. */
  expandAlone(pieces: readonly Piece[]): readonly Piece[] {
    if (!pieces.some((piece) => this.macroFor(piece))) return pieces;
    if (this.depth >= MAX_NESTING)
      throw this.error(`macro arguments are nested more than ${MAX_NESTING} deep`, pieces[0]);
    const inner = new Expander(this.expansion, undefined, this.depth + 1);
    inner.push(pieces);
    const result: Piece[] = [];
    for (let piece = inner.next(); piece; piece = inner.next()) result.push(piece);
    return result;
  }

  /** The unexpanded tokens between the parentheses that must follow `use`. */
  operandOf(use: Piece): Piece[] {
    if (!this.opensParenthesis()) throw this.error(`expected '(' after ${spellingOf(use.token)}`, use);
    return this.takeArguments(use, 1)[0];
  }

  /** Counts work against the limit. */
  spend(tokens: number, use: Piece): void {
    const { expansion } = this;
    expansion.spent += tokens;
    if (expansion.spent <= expansion.limit) return;
    throw this.error(`macros expand to more than ${expansion.limit.toLocaleString("en-US")} tokens`, use);
  }

  error(reason: string, at: Piece): SourceError {
    return this.expansion.source.error(reason, at.offset);
  }

  private macroFor({ token }: Piece): Macro | undefined {
    return isWord(token) ? this.expansion.table.macros.get(spellingOf(token)) : undefined;
  }

  private topFrame(): Frame | undefined {
    const { frames } = this;
    for (let frame = frames.at(-1); frame; frame = frames.at(-1)) {
      if (frame.index < frame.pieces.length) return frame;
      frames.pop();
      if (frame.name !== undefined) this.expansion.disabled.delete(frame.name);
    }
    return undefined;
  }

  private opensParenthesis(): boolean {
    const frame = this.topFrame();
    return frame ? frame.pieces[frame.index].token.text === "(" : (this.input?.opensParenthesis() ?? false);
  }

  /** Puts a macro's replacement on the stack, unless it lacks the arguments that it needs. */
  private replace(macro: Macro, use: Piece): boolean {
    const { table, computed, pointsToDefinitions } = this.expansion;
    const compute = computed.get(macro);
    if (compute) {
      const [piece] = table.piecesOf(compute(use, this), use.offset);
      this.push([{ ...piece, followsSpace: use.followsSpace }]);
      return true;
    }
    if (isFunctionLike(macro) && !this.opensParenthesis()) return false;
    const definition = table.definitionOf(macro);
    const args = definition.params ? this.argumentsOf(use, definition) : [];
    const offset = pointsToDefinitions && !macro.isPredefined ? macro.offset : use.offset;
    const replacement = substitute(this, definition, args, { ...use, offset });
    if (replacement.length === 0 && use.followsSpace) this.leaveSpace();
    this.push(replacement, macro.name);
    return true;
  }

  /** The space before a macro that expands to nothing goes to the next token, where `#` can see it. */
  private leaveSpace(): void {
    const frame = this.frames.at(-1);
    const next = frame?.pieces[frame.index];
    if (!frame || !next || next.followsSpace) return;
    frame.index++;
    this.push([{ ...next, followsSpace: true }]);
  }

  private argumentsOf(use: Piece, { params = [], isVariadic }: Definition): Piece[][] {
    const args = this.takeArguments(use, isVariadic ? params.length : Number.POSITIVE_INFINITY);
    const count = params.length === 0 && args.length === 1 && args[0].length === 0 ? 0 : args.length;
    const least = isVariadic ? params.length - 1 : params.length;
    if (count >= least && count <= params.length) return args;
    const wanted = `${isVariadic ? "at least " : ""}${least} argument${least === 1 ? "" : "s"}`;
    throw this.error(`the macro ${spellingOf(use.token)} takes ${wanted}, but was given ${count}`, use);
  }

  /** Reads a list in parentheses. Once it has `most` items, commas are part of the last. */
  private takeArguments(use: Piece, most: number): Piece[][] {
    const args: Piece[][] = [[]];
    let depth = 0;
    this.nextUnexpanded();
    for (;;) {
      const piece = this.nextUnexpanded();
      if (!piece) throw this.error(`the arguments of ${spellingOf(use.token)} have no closing ')'`, use);
      this.spend(1, use);
      const { text } = piece.token;
      if (text === "(") depth++;
      if (text === ")" && depth-- === 0) return args;
      if (text === "," && depth === 0 && args.length < most) args.push([]);
      else args[args.length - 1].push(piece);
    }
  }
}
