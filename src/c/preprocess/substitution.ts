// Puts arguments into a macro's replacement, and applies `#`, `##` and `__VA_OPT__` (C23 6.10.5.2 to 6.10.5.4).
import { printable } from "../../support/printable.ts";
import { END, spellingOf, type Token } from "../parse/tokens.ts";
import type { Expander } from "./expander.ts";
import type { Definition, Piece } from "./macro-table.ts";

/** The replacement for one use of a macro. A variadic macro's last argument is absent if the use leaves it out. */
export function substitute(expander: Expander, definition: Definition, args: readonly Piece[][], use: Piece): Piece[] {
  const pieces = new Substitution(expander, definition, args, use).run(0, definition.body.length);
  const result = pieces.filter((piece) => piece.token !== PLACEMARKER);
  if (result.length > 0) result[0] = { ...result[0], followsSpace: use.followsSpace };
  expander.spend(result.length + 1, use);
  return result;
}

/** The tokens as they were written, with one space wherever there was any. */
export function textOf(pieces: readonly Piece[], spell = spellingOf): string {
  return pieces.map(({ token, followsSpace }, at) => (followsSpace && at > 0 ? " " : "") + spell(token)).join("");
}

/** Stands for an empty operand of `##`. */
const PLACEMARKER: Token = { kind: "stray", text: "" };

class Substitution {
  private readonly expander: Expander;
  private readonly definition: Definition;
  private readonly args: readonly Piece[][];
  private readonly use: Piece;
  private readonly expanded: (readonly Piece[] | undefined)[] = [];
  /** The index in the body of the next token to read. */
  private at = 0;

  constructor(expander: Expander, definition: Definition, args: readonly Piece[][], use: Piece) {
    this.expander = expander;
    this.definition = definition;
    this.args = args;
    this.use = use;
  }

  /** Substitutes in a part of the body. */
  run(start: number, end: number): Piece[] {
    const { body } = this.definition;
    const result: Piece[] = [];
    let spaceLeft = false;
    this.at = start;
    while (this.at < end) {
      let isPastedOn = false;
      for (; body[this.at].token.text === "##" && this.at < end - 1; this.at++) isPastedOn = true;
      const { followsSpace } = body[this.at];
      const left = isPastedOn ? result.pop() : undefined;
      const isAfterComma = left?.token.text === "," && this.isVariableArguments(this.at);
      const pieces = this.nextOperand(isPastedOn);
      this.expander.spend(pieces.length, this.use);
      // GNU C: `, ## __VA_ARGS__` pastes nothing, and loses its comma if the arguments are left out.
      if (left && isAfterComma && !this.lacksVariableArguments()) result.push(left);
      for (const [index, piece] of pieces.entries()) {
        if (index > 0 || isAfterComma) result.push(piece);
        else if (left) result.push(this.paste(left, piece));
        else result.push({ ...piece, followsSpace: followsSpace || spaceLeft });
      }
      const last = result.at(-1);
      spaceLeft = pieces.length === 0 ? spaceLeft || followsSpace : last?.token === PLACEMARKER && last.followsSpace;
    }
    return result;
  }

  /** What the next token of the body stands for. */
  private nextOperand(isPastedOn: boolean): readonly Piece[] {
    const { body, params, isVariadic } = this.definition;
    const piece = body[this.at++];
    if (params && piece.token.text === "#") return [this.stringify(this.nextOperand(true))];
    const index = this.parameterAt(this.at - 1);
    const isOptional = isVariadic && piece.token.text === "__VA_OPT__";
    if (index < 0 && !isOptional) return [{ ...piece, offset: this.use.offset }];

    const written = isOptional ? this.optionalPart() : (this.args[index] ?? []);
    const isPasted = isPastedOn || body[this.at]?.token.text === "##";
    if (isPasted) return written.length > 0 ? written : [{ ...piece, token: PLACEMARKER }];
    return isOptional ? written : this.expandedArgument(index);
  }

  private parameterAt(at: number): number {
    const { params, body } = this.definition;
    return params ? params.indexOf(spellingOf(body[at].token)) : -1;
  }

  private isVariableArguments(at: number): boolean {
    const { isVariadic, params = [] } = this.definition;
    return isVariadic && this.parameterAt(at) === params.length - 1;
  }

  private lacksVariableArguments(): boolean {
    const { params = [] } = this.definition;
    return this.args.length < params.length || (params.length === 1 && this.args[0].length === 0);
  }

  private expandedArgument(index: number): readonly Piece[] {
    this.expanded[index] ??= this.expander.expandAlone(this.args[index] ?? []);
    return this.expanded[index];
  }

  /** The contents of `__VA_OPT__(...)` if the variable arguments expand to anything, or else nothing. */
  private optionalPart(): readonly Piece[] {
    const { body, params = [] } = this.definition;
    const open = this.at;
    let close = open;
    for (let depth = 0; ; close++) {
      const { text } = body[close]?.token ?? END;
      if (text === "(") depth++;
      if (text === "" || text === "__VA_OPT__" || depth === 0) {
        throw this.expander.error("__VA_OPT__ takes tokens in parentheses, and cannot be nested", this.use);
      }
      if (text === ")" && --depth === 0) break;
    }
    const pieces = this.expandedArgument(params.length - 1).length > 0 ? this.run(open + 1, close) : [];
    this.at = close + 1;
    return pieces;
  }

  private stringify(pieces: readonly Piece[]): Piece {
    const escaped = (token: Token) =>
      token.kind === "string" || token.kind === "character" ? token.text.replace(/["\\]/g, "\\$&") : spellingOf(token);
    const inside = textOf(
      pieces.filter((piece) => piece.token !== PLACEMARKER),
      escaped,
    );
    this.expander.spend(inside.length, this.use);
    const [piece, extra] = this.expander.expansion.table.piecesOf(`"${inside}"`, this.use.offset);
    if (extra || piece.token.kind !== "string") throw this.expander.error("# does not make a valid string", this.use);
    return piece;
  }

  private paste(left: Piece, right: Piece): Piece {
    if (right.token === PLACEMARKER) return left;
    if (left.token === PLACEMARKER) return { ...right, followsSpace: left.followsSpace };
    const text = spellingOf(left.token) + spellingOf(right.token);
    this.expander.spend(text.length, this.use);
    const pieces = this.expander.expansion.table.piecesOf(text, this.use.offset);
    if (pieces.length !== 1 || pieces[0].token.kind === "stray") {
      const reason = `## in ${spellingOf(this.use.token)} makes '${text.slice(0, 40)}', which is not one token`;
      throw this.expander.error(printable(reason), this.use);
    }
    return { ...pieces[0], followsSpace: left.followsSpace };
  }
}
