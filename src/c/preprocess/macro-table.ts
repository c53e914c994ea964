// The macros that are defined at some point in a text. A system header defines tens of thousands and most are never
// used, so a definition stays text until it is first expanded.
import type { Source } from "../parse/source.ts";
import { END, isWord, spellingOf, type Token } from "../parse/tokens.ts";
import { Lexer, type Vocabulary } from "./lexer.ts";

export interface Macro {
  readonly name: string;
  /** All that follows the name: any parameters, and the replacement. */
  readonly text: string;
  /** Where the name is in the source. It is 0 for a macro that was defined before the source starts. */
  readonly offset: number;
  /** Whether it is the compiler's own. */
  readonly isPredefined: boolean;
}

/** A token on its way through expansion. */
export interface Piece {
  readonly token: Token;
  readonly offset: number;
  readonly followsSpace: boolean;
  /** Whether it was met within its own macro's expansion, and so is never replaced (C23 6.10.5.5). */
  readonly isPainted: boolean;
}

export interface Definition {
  /** Absent for an object-like macro. The last of a variadic macro takes the remaining arguments. */
  readonly params: readonly string[] | undefined;
  readonly isVariadic: boolean;
  readonly body: readonly Piece[];
}

export function isFunctionLike(macro: Macro): boolean {
  return macro.text.startsWith("(");
}

export class MacroTable {
  readonly source: Source;
  readonly vocabulary: Vocabulary;
  readonly macros = new Map<string, Macro>();
  private readonly definitions = new Map<Macro, Definition>();
  private readonly pushed = new Map<string, (Macro | undefined)[]>();

  constructor(source: Source, vocabulary: Vocabulary) {
    this.source = source;
    this.vocabulary = vocabulary;
  }

  /** `#pragma push_macro`. */
  push(name: string): void {
    const stack = this.pushed.get(name) ?? [];
    stack.push(this.macros.get(name));
    this.pushed.set(name, stack);
  }

  /** `#pragma pop_macro`, which does nothing if there was no push. */
  pop(name: string): void {
    const stack = this.pushed.get(name);
    if (!stack?.length) return;
    const macro = stack.pop();
    if (macro) this.macros.set(name, macro);
    else this.macros.delete(name);
  }

  /** The tokens of a text, all at one offset. */
  piecesOf(text: string, offset: number): Piece[] {
    const lexer = new Lexer(text, this.vocabulary);
    const pieces: Piece[] = [];
    for (let token = lexer.next(); token !== END; token = lexer.next()) {
      pieces.push({ token, offset, followsSpace: lexer.followsSpace, isPainted: false });
    }
    return pieces;
  }

  /** A macro's parameters and replacement. Throws if they are malformed. */
  definitionOf(macro: Macro): Definition {
    let definition = this.definitions.get(macro);
    if (!definition) {
      const pieces = this.piecesOf(macro.text, macro.offset);
      definition = isFunctionLike(macro)
        ? this.withParameters(macro, pieces)
        : { params: undefined, isVariadic: false, body: pieces };
      this.checkOperators(macro, definition);
      this.definitions.set(macro, definition);
    }
    return definition;
  }

  private withParameters(macro: Macro, pieces: readonly Piece[]): Definition {
    const params = new Set<string>();
    let isVariadic = false;
    let at = 1;
    const accept = (text: string) => pieces[at]?.token.text === text && ++at > 0;
    const malformed = () => this.source.error(`the parameters of the macro ${macro.name} are malformed`, macro.offset);
    while (!accept(")")) {
      if (isVariadic || (params.size > 0 && !accept(","))) throw malformed();
      const token = pieces[at]?.token ?? END;
      const name = isWord(token) ? spellingOf(pieces[at++].token) : undefined;
      isVariadic = accept("...");
      if (name === undefined ? !isVariadic : params.has(name)) throw malformed();
      params.add(name ?? "__VA_ARGS__");
    }
    return { params: [...params], isVariadic, body: pieces.slice(at) };
  }

  private checkOperators({ name, offset }: Macro, { params, isVariadic, body }: Definition): void {
    if (body[0]?.token.text === "##" || body.at(-1)?.token.text === "##") {
      throw this.source.error(`## cannot be at either end of the macro ${name}`, offset);
    }
    for (const [at, { token }] of params ? body.entries() : []) {
      const operand = token.text === "#" ? spellingOf(body[at + 1]?.token ?? END) : undefined;
      if (operand === undefined || params?.includes(operand) || (isVariadic && operand === "__VA_OPT__")) continue;
      throw this.source.error(`# in the macro ${name} is not followed by a parameter`, offset);
    }
  }
}
