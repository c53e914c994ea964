import { SourceError } from "irsmith";
import type { Token } from "./syntax.ts";

const PATTERNS = {
  space: /\s+|\/\/.*/,
  extern: /extern\s*\{/,
  name: /[A-Za-z_]\w*/,
  float: /\d+\.\d+/,
  int: /\d+/,
  string: /"(?:[^"\\\n]|\\[nt"\\])*"/,
  char: /'(?:[^'\\\n]|\\[nt'\\])'/,
  symbol: /\.\.|[=!<>]=|&&|\|\||[-+*/%<>=!(){},.:;]/,
};
const ALTERNATIVES = Object.entries(PATTERNS).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`);

export function fail(token: Token, reason: string): never {
  throw new SourceError(reason, token);
}

/** The characters between a literal's quotes. */
export function unquote({ text }: Token): string {
  const escapes: Record<string, string> = { n: "\n", t: "\t" };
  return text.slice(1, -1).replace(/\\(.)/g, (_, letter: string) => escapes[letter] ?? letter);
}

/** The offset just past the brace that closes one opened before `start`, or -1. */
function closingBrace(source: string, start: number): number {
  let depth = 1;
  for (let at = start; at < source.length; at++) {
    if (source[at] === "{") depth++;
    if (source[at] === "}" && --depth === 0) return at + 1;
  }
  return -1;
}

/** An `extern { … }` block is one token, since its inside is C. */
export function tokenize(source: string, file: string): Token[] {
  const pattern = new RegExp(ALTERNATIVES.join("|"), "y");
  const tokens: Token[] = [];
  let line = 1;
  let lineStart = 0;
  const tokenAt = (offset: number, kind: Token["kind"], text: string): Token => ({
    kind,
    text,
    file,
    line,
    column: offset - lineStart + 1,
  });

  for (let start = 0; start < source.length; start = pattern.lastIndex) {
    const groups = pattern.exec(source)?.groups ?? fail(tokenAt(start, "symbol", ""), `unexpected ${source[start]}`);
    const kind = Object.keys(PATTERNS).find((name) => groups[name] !== undefined);
    if (kind === "extern") pattern.lastIndex = Math.max(0, closingBrace(source, pattern.lastIndex));
    if (pattern.lastIndex === 0) fail(tokenAt(start, "extern", ""), "this block is never closed");
    const text = source.slice(start, pattern.lastIndex);
    if (kind !== "space") tokens.push(tokenAt(start, kind as Token["kind"], text));
    for (const newline of text.matchAll(/\n/g)) {
      line++;
      lineStart = start + newline.index + 1;
    }
  }
  return [...tokens, tokenAt(source.length, "end", "the end")];
}
