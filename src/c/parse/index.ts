import { UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { getTarget, type Target } from "../../target/target.ts";
import type { CHeader } from "../header.ts";
import { C_STANDARDS, type CStandard, checkDefines } from "../preprocess/initial-macros.ts";
import { checkPreprocessedFor, checkStandardTypes } from "../preprocess/other-target.ts";
import { Preprocessor } from "../preprocess/preprocessor.ts";
import { parseTranslationUnit } from "./declarations.ts";
import { ParsedHeader } from "./parsed-header.ts";
import { Parser } from "./parser.ts";
import { Scope } from "./scope.ts";
import { Source } from "./source.ts";
import type { TokenList } from "./tokens.ts";

/** How to read a header. */
export interface ParseCOptions {
  /** The target, which determines `sizeof`, the predefined macros and the dialect. Preprocessed text must be for it too. */
  readonly target: string | Target;
  /** The name to show in errors, where line markers give none. */
  readonly file?: string;
  /** The version of C, always with the GNU extensions. By default it is what preprocessed text says, or else "c17". */
  readonly standard?: CStandard;
  /** Macros to define first, each as `NAME` or `NAME=VALUE`. */
  readonly defines?: readonly string[];
}

/**
 * Reads C declarations. The text may use conditionals and macros, and include the standard headers that need no C
 * library, such as `<stdint.h>`. To include any other file, run it through `preprocess` from `irsmith/run` first.
 *
 * @example
 * const header = parseC("typedef struct { int quot, rem; } div_t; div_t div(int, int);", { target: "bpfel" });
 * sizeOf(header.type("div_t"), "bpfel"); // 8
 */
export function parseC(text: string | Uint8Array, options: ParseCOptions): CHeader {
  const { source, tokens, scope, preprocessor } = readTranslationUnit(text, options);
  parseTranslationUnit(new Parser(source, tokens, scope));
  checkStandardTypes(scope.target, source, scope.typedefs);
  scope.isSealed = true;
  return new ParsedHeader(scope, preprocessor);
}

/** A text after preprocessing, with a scope in which nothing is declared yet. */
export interface TranslationUnit {
  readonly source: Source;
  readonly tokens: TokenList;
  readonly scope: Scope;
  readonly standard: CStandard;
  readonly preprocessor: Preprocessor;
}

export function readTranslationUnit(text: string | Uint8Array, options: ParseCOptions): TranslationUnit {
  if (typeof text !== "string" && !ArrayBuffer.isView(text)) {
    throw new UsageError(`parseC takes C text as a string or bytes, but was given ${String(text)}.`);
  }
  if (options?.target === undefined)
    throw new UsageError('parseC needs a target, as in { target: "x86_64-linux-gnu" }.');
  checkOptions("parseC", options, ["target", "file", "standard", "defines"]);
  const { file = "<c>", defines = [] } = options;
  if (options.standard !== undefined) checkChoice("C standard", options.standard, C_STANDARDS);
  checkDefines(defines);
  const target = getTarget(options.target);
  if (!target.supportsC) target.refuseC();

  const source = new Source(text, file);
  if (source.isPreprocessed && defines.length > 0) {
    throw new UsageError(
      `${file} is preprocessed already, so "defines" would do nothing. Give them to the preprocessor.`,
    );
  }
  const preprocessor = new Preprocessor(source, { target, standard: options.standard, defines });
  const tokens = preprocessor.run();
  checkPreprocessedFor(target, preprocessor.table, preprocessor.listedMacros);
  const { standard } = preprocessor;
  const scope = new Scope(target, preprocessor.pragmas, standard === "c23");
  scope.isC89 = standard === "c89";
  return { source, tokens, scope, standard, preprocessor };
}
