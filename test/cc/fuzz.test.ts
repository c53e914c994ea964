// Whatever the text, compileC gives a valid module or an error with a place, and does so quickly.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { assertValid, Module } from "irsmith";
import { compileC } from "irsmith/c";
import { expect, test } from "vitest";
import { SourceError } from "../../src/support/errors.ts";

const target = "x86_64-linux-gnu";
const RUNS = Number(process.env.FUZZ_RUNS ?? 150);
const TOKEN =
  /^#.*\n|(?:u8|[uUL])?"(?:\\.|[^"\\])*"|(?:u8)?'(?:\\.|[^'\\])*'|\d(?:[ep]-|[\w.'])*|\w+|[-+*/%&|^<>=!.]+|\S/gm;
const PRELUDE = `void show(long long, ...), show_bytes(int, void *, int); int count(int), calls;
  #define SHOW(x) show(x)
  #define SHOW_REAL(x) show(0, x)
  #define SHOW_TEXT SHOW_REAL
  #define SHOW_BYTES(x) show(0, &(x))
  #define TYPE(x) _Generic(x, int: 1, default: 0)\n`;

/** Why a text is refused, or nothing if it gives a valid module. */
function refusal(text, options = {}) {
  const module = new Module("t", { target });
  try {
    compileC(module, text, options);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return error.reason;
  }
  assertValid(module);
  return undefined;
}

test.each(["arithmetic", "initializers", "statements", "functions", "c23"])("mutations of %s.c", (name) => {
  const text = readFileSync(new URL(`../fixtures/cc/${name}.c`, import.meta.url), "utf8");
  const tokens = text.replace(/\\\n|\/\/.*|#include "check.h"/g, "").match(TOKEN);
  const join = (list) => PRELUDE + list.map((token) => (token[0] === "#" ? `\n${token}` : token)).join(" ");
  const standard = name === "c23" ? name : "c17";
  expect(refusal(join(tokens), { standard })).toBeUndefined();

  const anywhere = fc.noBias(fc.nat(tokens.length - 1));
  const isWord = (token) => /^\w/.test(token);
  // A token in place of one like it usually gets past the grammar, and so tries the checks and the code generator.
  const mutate = (at, from, kind) => {
    if (kind === 0) return tokens.toSpliced(at, 1);
    if (kind === 1) return tokens.toSpliced(at, 0, tokens[from]);
    const nearby = tokens.slice(Math.max(0, at - (from % 60)));
    return tokens.with(
      at,
      nearby.find((token) => isWord(token) === isWord(tokens[at])),
    );
  };
  const property = fc.property(anywhere, anywhere, fc.noBias(fc.nat(5)), fc.boolean(), (at, from, kind, debug) => {
    refusal(join(mutate(at, from, kind)), { standard, debug });
  });
  fc.assert(property, { seed: 1, numRuns: RUNS / 5, endOnFailure: true });
});

const body = (code) => `struct s { struct s *next; } *p; int f(int n) { ${code} }`;
const nested = (open, inner, close, depth) => open.repeat(depth) + inner + close.repeat(depth);

const NESTINGS = {
  parentheses: (depth) => `${nested("(", "n", ")", depth)};`,
  blocks: (depth) => nested("{", "", "}", depth),
  loops: (depth) => nested("while (n) ", ";", "", depth),
  "if statements": (depth) => nested("if (n) ", ";", "", depth),
  "prefix operators": (depth) => nested("- ", "n;", "", depth),
  casts: (depth) => nested("(long)", "n;", "", depth),
  assignments: (depth) => nested("n += ", "1;", "", depth),
  calls: (depth) => `${nested("f(", "n", ")", depth)};`,
  subscripts: (depth) => `${nested('""[', "n", "]", depth)};`,
  members: (depth) => `p${"->next".repeat(depth)};`,
  builtins: (depth) => `${nested("__builtin_choose_expr(1, ", "n", ", 0)", depth)};`,
  braces: (depth) => `int m = ${nested("{", "n", "}", depth)};`,
  typeof: (depth) => `${nested("typeof(", "n", ")", depth)} m;`,
  "variable-length arrays": (depth) => Array.from({ length: depth }, (_, index) => `int a${index}[n];`).join(""),
};

test.each(Object.keys(NESTINGS))("%s may nest 250 deep, and far deeper are refused", (name) => {
  expect(refusal(body(NESTINGS[name](250)), { debug: true })).toBeUndefined();
  expect(refusal(body(NESTINGS[name](5000)))).toBe("this is nested more than 256 deep");
});

test.each(["n + ", "n && ", "n < ", "n ? 1 : ", "1.0 < "])("a chain of '%s' has a limit", (link) => {
  expect(refusal(body(nested("while (n) ", `if (${link.repeat(995)}n) return 1;`, "", 250)))).toBeUndefined();
  expect(refusal(body(`${link.repeat(5000)}n;`))).toContain("more than 1000 operators in a row");
});

test("chains count through parentheses", () => {
  const sums = `${"(".repeat(9)}n${`${" + n".repeat(900)})`.repeat(9)};`;
  expect(refusal(body(sums))).toContain("in a row");
});

test("lists have no limit", () => {
  const many = (item) => Array.from({ length: 3000 }, (_, index) => item(index)).join("");
  const cases = `switch (n) { ${many((index) => `case ${index}:`)}; }`;
  const choices = `${many((index) => `if (n == ${index}) n++; else `)};`;
  const backwards = `static short a[] = { ${many((index) => `[${3000 - index}] = 1,`)} };`;
  expect(refusal(body(`${cases} ${choices} ${backwards} ${many(() => "n++, ")} a;`))).toBeUndefined();
});

test("a huge array costs only what it holds", () => {
  expect(refusal("char a[1L << 40] = { [1L << 39] = 1 };")).toBeUndefined();
  expect(refusal("char a[] = { [0 ... 1L << 39] = 1 };")).toContain("more than 4194304 elements");
});
