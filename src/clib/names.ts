// What a name means after the whole header, macros included.

import type { ParsedHeader } from "../c/parse/parsed-header.ts";
import { isWord, spellingOf, type Token } from "../c/parse/tokens.ts";
import { isFunctionLike, type Macro } from "../c/preprocess/macro-table.ts";
import { SourceError, UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";

export interface Meaning {
  /** The identifier that the name comes down to, if it is no macro or one that only renames. */
  readonly identifier: string | undefined;
  /** The object-like macro that the name is. */
  readonly objectMacro: Macro | undefined;
  /** The function-like macro that applies if parentheses follow the name. */
  readonly functionMacro: Macro | undefined;
}

const MEMBER_PATH = /^[\w$]+(?:(?:\.|->)[\w$]+|\[\d+\])*$/;

export class Names {
  private readonly header: ParsedHeader;
  private readonly meanings = new Map<string, Meaning>();

  constructor(header: ParsedHeader) {
    this.header = header;
  }

  meaningOf(name: string): Meaning {
    let meaning = this.meanings.get(name);
    if (!meaning) {
      meaning = this.findMeaning(name);
      this.meanings.set(name, meaning);
    }
    return meaning;
  }

  /** What a macro such as `st_mtime` expands to, if that is the path of a member. */
  memberPath(name: string): string | undefined {
    try {
      const path = this.header.replacementOf(name)?.map(spellingOf).join("");
      return path !== undefined && MEMBER_PATH.test(path) ? path : undefined;
    } catch (error) {
      if (error instanceof SourceError) return undefined;
      throw error;
    }
  }

  /** The error for a name that is not of the wanted kind. `others` are candidates that the header does not have. */
  missing(kind: "function" | "variable" | "constant" | "macro", name: string, others: Iterable<string> = []): Error {
    const { functions, variables, enumConstants, typedefs, definitions } = this.header;
    const { identifier, objectMacro, functionMacro } = this.meaningOf(name);
    const tables = { function: functions, variable: variables, constant: enumConstants, type: typedefs };
    const [actual] =
      Object.entries(tables).find(([, table]) => identifier !== undefined && table.has(identifier)) ?? [];
    let hint = actual && ` It is a ${actual}.`;
    if (functionMacro) hint ??= " It is a macro that takes arguments: use call.";
    if (objectMacro)
      hint ??= identifier ? ` It is a macro for '${identifier}', which is not declared.` : " It is a macro.";
    const macros = [...definitions.values()].filter((macro) => isFunctionLike(macro) === (kind === "function"));
    const declared = kind === "macro" ? definitions.keys() : tables[kind].keys();
    hint ??= didYouMean(String(name), [...declared, ...others, ...macros.map((macro) => macro.name)]);
    return new UsageError(`The C declarations have no ${kind} "${name}".${hint}`);
  }

  private findMeaning(name: string): Meaning {
    const { definitions } = this.header;
    const tokens = this.header.replacementOf(name);
    const objectMacro = tokens && definitions.get(name);
    const identifier = tokens ? loneWord(withoutParentheses(tokens)) : name;
    // Parentheses around a name keep a function-like macro from applying.
    const callee = tokens ? loneWord(tokens) : name;
    const macro = callee === undefined ? undefined : definitions.get(callee);
    return { identifier, objectMacro, functionMacro: macro && isFunctionLike(macro) ? macro : undefined };
  }
}

function loneWord(tokens: readonly Token[]): string | undefined {
  return tokens.length === 1 && isWord(tokens[0]) ? spellingOf(tokens[0]) : undefined;
}

function withoutParentheses(tokens: readonly Token[]): readonly Token[] {
  let depth = 0;
  while (tokens[depth]?.text === "(" && tokens[tokens.length - 1 - depth].text === ")") depth++;
  return tokens.slice(depth, tokens.length - depth);
}
