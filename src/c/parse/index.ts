import { SourceError, UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { getTarget, type Target } from "../../target/target.ts";
import type { CConstant, CHeader } from "../header.ts";
import { parseTranslationUnit } from "./declarations.ts";
import { parseTypeName } from "./declarators.ts";
import { Directives } from "./directives.ts";
import { Lexer } from "./lexer.ts";
import { MacroEvaluator } from "./macros.ts";
import { Parser } from "./parser.ts";
import { isForOtherTarget } from "./predefined.ts";
import { Scope } from "./scope.ts";
import { Source } from "./source.ts";
import { END, reservedTokens, type Token, type TokenList } from "./tokens.ts";

/** How to read a header. */
export interface ParseCOptions {
  /** The target, which settles `sizeof`, `size_t` and the dialect. Preprocessed text must be for the same one. */
  readonly target: string | Target;
  /** The name to show in errors, where line markers give none. */
  readonly file?: string;
  /** Whether `int f()` has no prototype ("c17") or no parameters ("c23"). By default, as `__STDC_VERSION__` says, or "c17". */
  readonly standard?: "c17" | "c23";
}

/**
 * Reads C declarations. The text may hold comments and `#pragma pack`, and may use `size_t`, `int32_t`, `bool` and
 * their kin undeclared. For `#include`, `#if` or the use of a macro, run it through `preprocess` from `irsmith/run`.
 *
 * @example
 * const header = parseC("typedef struct { int quot, rem; } div_t; div_t div(int, int);", { target: "bpfel" });
 * sizeOf(header.type("div_t"), "bpfel"); // 8
 */
export function parseC(text: string | Uint8Array, options: ParseCOptions): CHeader {
  const { source, tokens, scope } = readTranslationUnit(text, options);
  parseTranslationUnit(new Parser(source, tokens, scope));
  scope.isSealed = true;
  return headerOf(source, scope, reservedTokens(scope.target));
}

/** A text after preprocessing, with a scope in which nothing is declared yet. */
export interface TranslationUnit {
  readonly source: Source;
  readonly tokens: TokenList;
  readonly scope: Scope;
}

export function readTranslationUnit(text: string | Uint8Array, options: ParseCOptions): TranslationUnit {
  if (typeof text !== "string" && !(text instanceof Uint8Array)) {
    throw new UsageError(`parseC takes C text as a string or bytes, but was given ${String(text)}.`);
  }
  if (options?.target === undefined)
    throw new UsageError('parseC needs a target, as in { target: "x86_64-linux-gnu" }.');
  checkOptions("parseC", options, ["target", "file", "standard"]);
  if (options.standard !== undefined) checkChoice("C standard", options.standard, ["c17", "c23"]);
  const target = getTarget(options.target);

  const source = new Source(text, options.file ?? "<c>");
  const known = reservedTokens(target);
  const directives = new Directives(source);
  const tokens = new Lexer(source, known).read(0, source.text.length, directives);
  if (isForOtherTarget(directives, target)) {
    throw source.error(`this text was preprocessed for another target than ${target.name}`, 0);
  }
  const version = directives.macros.get("__STDC_VERSION__");
  const saysC23 = version !== undefined && Number.parseInt(directives.bodyOf(version), 10) > 201710;
  const scope = new Scope(target, directives, options.standard ? options.standard === "c23" : saysC23);
  return { source, tokens, scope };
}

function headerOf(source: Source, scope: Scope, known: Map<string, Token>): CHeader {
  let evaluated: Pick<CHeader, "macros" | "unusable"> | undefined;
  // System headers define thousands of macros, and most callers want none of them.
  const constants = () => {
    evaluated ??= evaluateMacros(source, scope, known);
    return evaluated;
  };
  const { functions, variables, typedefs, tags, enumConstants } = scope;
  return {
    target: scope.target,
    functions,
    variables,
    typedefs,
    tags,
    enumConstants,
    get macros() {
      return constants().macros;
    },
    get unusable() {
      return constants().unusable;
    },
    type(text) {
      const written = new Source(String(text), "<type>");
      const p = new Parser(written, new Lexer(written, known).read(0, written.text.length), scope);
      const type = parseTypeName(p);
      if (p.token !== END) throw p.expected("the end of the type");
      return type;
    },
  };
}

function evaluateMacros(source: Source, scope: Scope, known: Map<string, Token>): Pick<CHeader, "macros" | "unusable"> {
  const macros = new Map<string, CConstant>();
  const unusable = new Map(scope.unknownConstants);
  const evaluator = new MacroEvaluator(source, scope, known);
  for (const [name, macro] of scope.directives.macros) {
    if (scope.directives.predefined.get(name) === macro) continue;
    const result = evaluator.evaluate(macro);
    if (!(result instanceof SourceError)) macros.set(name, result);
    else if (!scope.kindOf(name)) unusable.set(name, result);
  }
  return { macros, unusable };
}
