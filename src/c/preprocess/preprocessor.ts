// The preprocessor: turns a source into the tokens that the parser reads. It opens no files. For text that another
// preprocessor has been over, it only records the macros and pragmas that are left there.

import { printable } from "../../support/printable.ts";
import { decodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";
import { unescaped } from "../parse/literals.ts";
import type { Source } from "../parse/source.ts";
import { END, isWord, reservedTokens, spellingOf, type Token, type TokenList } from "../parse/tokens.ts";
import { computedMacros, headerName, needsFiles, standardHeader } from "./computed-macros.ts";
import { Conditionals } from "./conditionals.ts";
import { evaluateCondition } from "./conditions.ts";
import { type Computed, Expander, type Expansion } from "./expander.ts";
import { leadingIdentifier } from "./identifier.ts";
import { C_STANDARDS, type CStandard, initialMacros, STANDARD_VERSIONS } from "./initial-macros.ts";
import { Lexer, strayReason, Vocabulary } from "./lexer.ts";
import { type Macro, MacroTable, type Piece } from "./macro-table.ts";
import { Pragmas, withoutComments } from "./pragmas.ts";
import { LIBRARY_MACRO } from "./standard-headers.ts";
import { textOf } from "./substitution.ts";

export interface PreprocessorOptions {
  readonly target: Target;
  readonly standard: CStandard | undefined;
  /** Macros as `-D` takes them. */
  readonly defines: readonly string[];
}

/** Expansion may handle this many tokens, and 16 more for each character of the source. */
const BASE_EXPANSION = 2_000_000;

const DIRECTIVE = /^(?:[ \t\f\v]|\/\*[\s\S]*?\*\/){0,1000}([a-z_]\w*|)(?:[ \t\f\v]|\/\*[\s\S]*?\*\/){0,1000}/i;
const LINE_MARKER = /^\s*(\d{1,10})\b(?:\s*"(.*)")?/;
const IGNORED = new Set(["ident", "sccs", "warning"]);
const INCLUDES = new Set(["include", "include_next", "import", "embed"]);

export class Preprocessor {
  readonly table: MacroTable;
  readonly pragmas: Pragmas;
  /** The compiler's own macros that preprocessed text lists, as they were before the header. */
  readonly listedMacros = new Map<string, Macro>();

  private readonly source: Source;
  private readonly options: PreprocessorOptions;
  private readonly conditionals: Conditionals;
  private readonly computed = new Map<Macro, Computed>();
  private readonly expansion: Expansion;
  private readonly main: Lexer;
  /** The lexer that is being read: the main one, or that of a standard header. */
  private lexer: Lexer;
  /** The lexers that an `#include` has interrupted, and where the outermost `#include` is. */
  private readonly includers: Lexer[] = [];
  private includeOffset = 0;
  private readonly included = new Set<string>();
  private brace: Token = END;
  private isFinished = false;

  constructor(source: Source, options: PreprocessorOptions) {
    this.source = source;
    this.options = options;
    const reserved = reservedTokens(options.target);
    if (options.standard === "c89" || (!options.standard && source.isPreprocessed && isC89Output(source))) {
      reserved.delete("restrict");
    }
    this.table = new MacroTable(source, new Vocabulary(reserved));
    this.pragmas = new Pragmas(this.table);
    this.conditionals = new Conditionals(source);
    this.main = this.lexer = new Lexer(source.text, this.table.vocabulary);
    this.expansion = this.newExpansion(BASE_EXPANSION + 16 * source.text.length, false);

    const readTo = () => (this.isFinished ? 0 : this.main.start);
    for (const [name, compute] of Object.entries(computedMacros(source, options.target, readTo))) {
      const macro = { name, text: "", offset: 0, isPredefined: true };
      this.computed.set(macro, compute);
      this.table.macros.set(name, macro);
    }
    if (source.isPreprocessed) return;
    for (const macro of initialMacros(options.target, options.standard ?? "c17"))
      this.table.macros.set(macro.name, macro);
    for (const define of options.defines)
      this.define(define.includes("=") ? define.replace("=", " ") : `${define} 1`, 0);
  }

  /** The C standard: as the options say, or else as preprocessed text shows. */
  get standard(): CStandard {
    const { options, listedMacros } = this;
    if (options.standard) return options.standard;
    const version = listedMacros.get("__STDC_VERSION__");
    if (!version) return listedMacros.has("__GNUC_GNU_INLINE__") ? "c89" : "c17";
    return C_STANDARDS.find((name) => STANDARD_VERSIONS[name] >= Number.parseInt(version.text, 10)) ?? "c23";
  }

  /** Reads the whole source. */
  run(): TokenList {
    const { macros } = this.table;
    const expands = !this.source.isPreprocessed;
    const expander = new Expander(this.expansion, {
      next: () => this.pieceOf(this.nextToken()),
      opensParenthesis: () => this.opensParenthesis(),
    });
    const output = new Output(this.source.text.length >> 2);
    for (let token = this.nextToken(); token !== END; token = this.nextToken()) {
      if (token.kind === "pragma" || (expands && isWord(token) && macros.has(spellingOf(token)))) {
        expander.push([this.pieceOf(token) as Piece]);
        this.drain(expander, output);
      } else {
        const { offset } = this;
        output.add(this.checked(token, this.source, offset), offset);
        if (!expands && this.lexer === this.main) this.copyPlainTokens(output);
      }
    }
    this.conditionals.checkClosed();
    this.isFinished = true;
    return output.finish(this.main.at);
  }

  /** In preprocessed text, copies tokens up to the next one that needs a closer look. That is nearly all of them. */
  private copyPlainTokens(output: Output): void {
    const { main } = this;
    for (;;) {
      const { at } = main;
      const token = main.next();
      const { kind, text } = token;
      if (
        kind === "punctuator" ? text === "#" || text === "{" : kind === "pragma" || kind === "stray" || kind === "end"
      ) {
        main.at = at;
        return;
      }
      output.add(token, main.start);
    }
  }

  /**
   * Expands text as if it followed the source. A token from a macro lies at that macro's definition, and any other at
   * `offset`. Pragmas within it are dropped.
   */
  expand(text: string, offset: number, limit: number): TokenList {
    return this.expandPieces(this.table.piecesOf(text, offset), this.newExpansion(limit, true), offset);
  }

  /** The same for a text that errors should point into. */
  expandSource(written: Source, limit: number): TokenList {
    const lexer = new Lexer(written.text, this.table.vocabulary);
    const pieces: Piece[] = [];
    for (let token = lexer.next(); token !== END; token = lexer.next()) {
      pieces.push({ token, offset: lexer.start, followsSpace: lexer.followsSpace, isPainted: false });
    }
    return this.expandPieces(pieces, { ...this.newExpansion(limit, false), source: written }, lexer.at);
  }

  private expandPieces(pieces: readonly Piece[], expansion: Expansion, end: number): TokenList {
    const expander = new Expander(expansion);
    expander.push(pieces);
    const output = new Output(8);
    this.drain(expander, output);
    return output.finish(end);
  }

  private newExpansion(limit: number, pointsToDefinitions: boolean): Expansion {
    const { source, table, computed } = this;
    return { source, table, computed, disabled: new Set(), pointsToDefinitions, limit, spent: 0 };
  }

  /** Where the latest token is. Those of a standard header are all at its `#include`. */
  private get offset(): number {
    return this.lexer === this.main ? this.main.start : this.includeOffset;
  }

  private pieceOf(token: Token): Piece | undefined {
    if (token === END) return undefined;
    return { token, offset: this.offset, followsSpace: this.lexer.followsSpace, isPainted: false };
  }

  /** Outputs all that is waiting in an expander. */
  private drain(expander: Expander, output: Output): void {
    while (!expander.isIdle) {
      const piece = expander.next();
      if (piece?.token.kind === "pragma") this.pragmaOperator(piece, expander);
      else if (piece) output.add(this.checked(piece.token, expander.expansion.source, piece.offset), piece.offset);
    }
  }

  /** A token as the parser gets it. */
  private checked(token: Token, source: Source, offset: number): Token {
    if (token.kind === "stray") throw source.error(strayReason(token), offset);
    if (token.text !== "{") return token;
    const { layout } = this.pragmas;
    if (this.brace.layout !== layout) this.brace = { kind: token.kind, text: token.text, layout };
    return this.brace;
  }

  /** Takes `_Pragma("...")`, or Microsoft's `__pragma(...)`. */
  private pragmaOperator(use: Piece, expander: Expander): void {
    const written = expander.operandOf(use);
    let text = textOf(written);
    if (use.token.text === "_Pragma") {
      const [operand, extra] = expander.expandAlone(written);
      if (extra || operand?.token.kind !== "string") throw expander.error("_Pragma takes one string", use);
      text = operand.token.text.replace(/^\w*"|"$/g, "").replace(/\\(["\\])/g, "$1");
    }
    if (!this.isFinished) this.pragmas.take(text, use.offset);
  }

  /** The next token that is no part of a directive, or of lines that a conditional leaves out. */
  private nextToken(): Token {
    for (;;) {
      const { lexer } = this;
      const token = lexer.next();
      if (token === END && lexer !== this.main) this.lexer = this.includers.pop() as Lexer;
      else if (token.text === "#" && lexer.startsLine) this.directive();
      else if (this.conditionals.isLive || token === END) return token;
      else lexer.restOfLine();
    }
  }

  private opensParenthesis(): boolean {
    const { lexer } = this;
    const { at, start } = lexer;
    const { text } = lexer.next();
    lexer.at = at;
    lexer.start = start;
    return text === "(";
  }

  private directive(): void {
    const { lexer, offset } = this;
    const line = lexer.restOfLine();
    const [head = "", name = ""] = DIRECTIVE.exec(line) ?? [];
    const rest = line.slice(head.length);
    if (name === "define" && this.conditionals.isLive) {
      this.define(rest, lexer === this.main ? lexer.at - rest.length : offset);
      return;
    }
    if (this.conditionals.take(name, offset, () => this.holds(name, rest, offset)) || !this.conditionals.isLive) return;

    if (name === "" && /^\d/.test(rest)) this.mark(rest, offset);
    else if (name === "undef") this.table.macros.delete(this.macroName(rest, offset));
    else if (name === "pragma") this.pragmas.take(rest, offset);
    else if (name === "line")
      this.mark(textOf(this.expanderFor("", offset).expandAlone(this.table.piecesOf(rest, offset))), offset);
    else if (INCLUDES.has(name)) this.include(name, rest, offset);
    else if (!IGNORED.has(name) && withoutComments(line) !== "") {
      const written = printable(`#${withoutComments(line).slice(0, 200)}`);
      throw this.source.error(name === "error" ? written : `'${written}' is not a directive`, offset);
    }
  }

  private expanderFor(text: string, offset: number): Expander {
    const expander = new Expander(this.expansion);
    expander.push(this.table.piecesOf(text, offset));
    return expander;
  }

  private macroName(text: string, offset: number): string {
    const name = leadingIdentifier(text);
    if (name === "" || name === "defined") throw this.source.error("expected the name of a macro", offset);
    return name;
  }

  private define(text: string, offset: number): void {
    const { source } = this;
    const name = this.macroName(text, offset);
    const isPredefined = source.isPreprocessed && source.currentFile === "<built-in>";
    const macro = { name, text: text.slice(name.length), offset, isPredefined };
    if (!source.isPreprocessed) this.table.definitionOf(macro);
    this.table.macros.set(name, macro);
    if (isPredefined) this.listedMacros.set(name, macro);
  }

  private holds(directive: string, text: string, offset: number): boolean {
    const isDefined = (name: string) => this.isDefined(name, offset);
    if (directive.endsWith("def")) return isDefined(this.macroName(text, offset)) !== directive.endsWith("ndef");
    const error = (reason: string) => this.source.error(reason, offset);
    const context = { target: this.options.target, isC23: this.standard === "c23", isDefined, error };
    return evaluateCondition(this.expanderFor(text, offset), context);
  }

  private isDefined(name: string, offset: number): boolean {
    if (this.table.macros.has(name)) return true;
    const header = ["<limits.h>", "<stdint.h>"].find((each) => this.included.has(each));
    if (!header || this.options.target.platform.libc === "none" || !LIBRARY_MACRO.test(name)) return name === "_Pragma";
    throw needsFiles(`${name} may come from the C library's ${header}, so a test for it`, this.source, offset);
  }

  private mark(text: string, offset: number): void {
    const [, line, written] = LINE_MARKER.exec(text) ?? [];
    if (line === undefined) throw this.source.error("expected a line number and an optional file name", offset);
    const file = written?.includes("\\") ? decodeText(Uint8Array.from(unescaped(written, 1))) : written;
    this.source.mark(this.main.at + 1, Number(line), file);
  }

  private include(directive: string, text: string, offset: number): void {
    const name = headerName(this.table.piecesOf(text, offset), this.expanderFor("", offset));
    if (!/^[<"]/.test(name)) throw this.source.error(`#${directive} takes <file> or "file"`, offset);
    const header = directive === "embed" ? undefined : standardHeader(name);
    if (!header) throw needsFiles(`#${directive} ${name}`, this.source, offset);
    if (this.included.has(name)) return;
    this.included.add(name);
    this.includeOffset = offset;
    this.includers.push(this.lexer);
    this.lexer = new Lexer(header(this.options.target), this.table.vocabulary);
  }
}

/** Whether the compiler's own macros, at the start of preprocessed text, show C89. This is needed before lexing. */
function isC89Output({ text }: Source): boolean {
  const start = text.slice(0, 50_000);
  return start.includes("#define __GNUC_GNU_INLINE__ ") && !start.includes("#define __STDC_VERSION__ ");
}

/** A list of tokens that grows. */
class Output {
  private readonly tokens: Token[] = [];
  private offsets: Int32Array;

  constructor(expected: number) {
    // Only the pages that are written to take memory.
    this.offsets = new Int32Array(expected + 1);
  }

  add(token: Token, offset: number): void {
    const { length } = this.tokens;
    if (length === this.offsets.length) {
      const larger = new Int32Array(2 * length);
      larger.set(this.offsets);
      this.offsets = larger;
    }
    this.offsets[length] = offset;
    this.tokens.push(token);
  }

  finish(offset: number): TokenList {
    this.add(END, offset);
    return { tokens: this.tokens, offsets: this.offsets };
  }
}
