import { SourceError } from "irsmith";
import type { Token } from "./syntax.ts";

const PATTERNS = {
  space: /\s+|\/\/.*/,
  name: /[A-Za-z_]\w*/,
  int: /\d+/,
  string: /"[^"]*"/,
  symbol: /=>|[=!<>]=|&&|\|\||[-+*/%<>=(){},:;]/,
};
const ALTERNATIVES = Object.entries(PATTERNS).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`);

export function fail(token: Token, reason: string): never {
  throw new SourceError(reason, token);
}

export function tokenize(source: string, file: string): Token[] {
  const lines = source.split("\n");
  const tokens: Token[] = [];
  for (const [index, text] of lines.entries()) {
    const pattern = new RegExp(ALTERNATIVES.join("|"), "y");
    while (pattern.lastIndex < text.length) {
      const place = { file, line: index + 1, column: pattern.lastIndex + 1 };
      const match = pattern.exec(text);
      if (match === null) throw new SourceError(`unexpected ${text[place.column - 1]}`, place);
      const kind = Object.keys(PATTERNS).find((name) => match.groups?.[name] !== undefined);
      if (kind !== "space") tokens.push({ kind: kind as Token["kind"], text: match[0], ...place });
    }
  }
  return [...tokens, { kind: "end", text: "the end", file, line: lines.length, column: 1 }];
}
