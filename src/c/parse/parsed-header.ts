// A header that has been read, and what names and texts mean after it.
import { SourceError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";
import type { CConstant, CHeader } from "../header.ts";
import { isFunctionLike, type Macro } from "../preprocess/macro-table.ts";
import type { Preprocessor } from "../preprocess/preprocessor.ts";
import { type CType, isInteger } from "../types.ts";
import { parseConstant } from "./constants.ts";
import { parseTypeName } from "./declarators.ts";
import { Parser } from "./parser.ts";
import type { Scope } from "./scope.ts";
import { Source } from "./source.ts";
import { END, type Token } from "./tokens.ts";

/** The most tokens that one use of a macro may expand to. */
const MAX_EXPANSION = 1_000_000;
/** The same where every macro of the header is tried. */
const MAX_CONSTANT_EXPANSION = 20_000;

export class ParsedHeader implements CHeader {
  readonly target: Target;
  readonly functions: Scope["functions"];
  readonly variables: Scope["variables"];
  readonly typedefs: Scope["typedefs"];
  readonly tags: Scope["tags"];
  readonly enumConstants: Scope["enumConstants"];
  readonly #scope: Scope;
  readonly #preprocessor: Preprocessor;
  #constants: Pick<CHeader, "macros" | "unusable"> | undefined;

  constructor(scope: Scope, preprocessor: Preprocessor) {
    this.target = scope.target;
    this.functions = scope.functions;
    this.variables = scope.variables;
    this.typedefs = scope.typedefs;
    this.tags = scope.tags;
    this.enumConstants = scope.enumConstants;
    this.#scope = scope;
    this.#preprocessor = preprocessor;
  }

  get scope(): Scope {
    return this.#scope;
  }

  /** Every macro that is defined at the end of the header. */
  get definitions(): ReadonlyMap<string, Macro> {
    return this.#preprocessor.table.macros;
  }

  get macros(): CHeader["macros"] {
    return this.evaluateMacros().macros;
  }

  get unusable(): CHeader["unusable"] {
    return this.evaluateMacros().unusable;
  }

  type(text: string): CType {
    const written = new Source(String(text), "<type>");
    const p = new Parser(written, this.#preprocessor.expandSource(written, MAX_EXPANSION), this.#scope);
    const type = parseTypeName(p);
    if (p.token !== END) throw p.expected("the end of the type");
    return type;
  }

  /** How many arguments a function-like macro takes. */
  arityOf(macro: Macro): { readonly least: number; readonly isVariadic: boolean } {
    const { params = [], isVariadic } = this.#preprocessor.table.definitionOf(macro);
    return { least: params.length - Number(isVariadic), isVariadic };
  }

  /** A parser of a text with its macros expanded. Its errors point to their definitions, or else to `offset`. */
  expand(text: string, offset: number, limit = MAX_EXPANSION): Parser {
    return new Parser(this.#preprocessor.table.source, this.#preprocessor.expand(text, offset, limit), this.#scope);
  }

  /** The same for an initialiser. Macros such as `PyObject_HEAD_INIT` end in a comma, which is dropped if it is spare. */
  expandInitializer(text: string, offset: number): Parser {
    const { tokens, offsets } = this.#preprocessor.expand(text, offset, MAX_EXPANSION);
    const isNeeded = (_: unknown, at: number) =>
      at < tokens.length && (tokens[at].text !== "," || (tokens[at + 1] !== END && tokens[at + 1].text !== ","));
    const list = { tokens: tokens.filter(isNeeded), offsets: offsets.filter(isNeeded) };
    return new Parser(this.#preprocessor.table.source, list, this.#scope);
  }

  /** The tokens that a name stands for, if it is an object-like macro. */
  replacementOf(name: string): readonly Token[] | undefined {
    const macro = this.definitions.get(name);
    if (!macro || isFunctionLike(macro)) return undefined;
    return this.#preprocessor.expand(name, macro.offset, MAX_EXPANSION).tokens.slice(0, -1);
  }

  /** System headers define thousands of macros, and most callers want none of them, so this waits until it is needed. */
  private evaluateMacros(): Pick<CHeader, "macros" | "unusable"> {
    if (this.#constants) return this.#constants;
    const macros = new Map<string, CConstant>();
    const unusable = new Map(this.#scope.unknownConstants);
    for (const [name, macro] of this.definitions) {
      if (macro.isPredefined) continue;
      const result = this.evaluate(macro);
      if (!(result instanceof SourceError)) macros.set(name, result);
      else if (!this.#scope.kindOf(name)) unusable.set(name, result);
    }
    this.#constants = { macros, unusable };
    return this.#constants;
  }

  /** A macro's value, or why it has none. */
  private evaluate(macro: Macro): CConstant | SourceError {
    let detail = "";
    try {
      const constant = isFunctionLike(macro) ? undefined : this.plainValue(macro);
      if (constant) return constant;
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      detail = `: ${error.reason}`;
    }
    const what = isFunctionLike(macro) ? "takes arguments, so it is not a constant" : "is not a plain number or string";
    return this.#preprocessor.table.source.error(`the macro ${macro.name} ${what}${detail}`, macro.offset);
  }

  private plainValue({ name, offset }: Macro): CConstant | undefined {
    const p = this.expand(name, offset, MAX_CONSTANT_EXPANSION);
    if (p.token.kind === "end") return undefined;
    const { type, value, decimal, bytes } = parseConstant(p);
    if (p.token !== END) return undefined;
    if (bytes) return { kind: "string", type, value: decodeText(bytes) };
    if (typeof value === "number") return { kind: "float", type, value, ...(decimal && { literal: decimal }) };
    return value !== undefined && isInteger(type) ? { kind: "integer", type, value } : undefined;
  }
}
