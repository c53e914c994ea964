import { readFileSync } from "node:fs";
import { parseC } from "irsmith/c";
import { expect, test } from "vitest";
import { externalFunctions } from "../../src/c/header.ts";
import { reportAbi } from "../../src/clib/report/report.ts";
import { formatReports } from "../../src/clib/report/report-table.ts";
import { SourceError } from "../../src/support/errors.ts";
import { C_TARGETS, TypeGenerator } from "../support/c-types.ts";

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 1000);
const dialect = readFileSync(new URL("../fixtures/c/dialect.h", import.meta.url), "utf8");
const tokensOf = (text) => text.match(/\w+|[^\w ]| +/g);
const EXTRAS = [
  "\0",
  "\\\n",
  "é",
  "'",
  '"',
  "/*",
  "99999999999999999999",
  "1e999",
  "-1",
  "0",
  "constructor",
  "__proto__",
];

/** Reads a header and asks for all that is worked out later. Any failure must be an error with a position. */
function exercise(text, target) {
  try {
    const header = parseC(text, { target: target.name });
    const types = [...header.tags.values(), ...header.typedefs.values()];
    formatReports([reportAbi(externalFunctions(header), types, target)]);
    expect(header.macros).toBeInstanceOf(Map);
    return "read";
  } catch (error) {
    if (!(error instanceof SourceError) || !(error.position.line > 0 && error.position.column > 0)) {
      throw new Error(`${error.stack}\non this text:\n${text.slice(0, 20_000)}`);
    }
    return error.reason;
  }
}

test("a mutated header is read, or refused at a position", () => {
  const lines = dialect.split(/(?<=;\n|#.*\n)(?=\S|\n)/);
  const vocabulary = [...new Set(tokensOf(dialect)), ...EXTRAS];
  let read = 0;
  for (let seed = 0; seed < ROUNDS; seed++) {
    const random = new TypeGenerator(seed, C_TARGETS[seed % C_TARGETS.length]);
    const chosen = 1 + random.below(lines.length - 1);
    const tokens = tokensOf(lines[chosen]);
    for (let edits = 1 + random.below(2); edits > 0; edits--) {
      const inserted = random.chance(70) ? [` ${random.pick(random.chance(50) ? vocabulary : tokens)} `] : [];
      tokens.splice(random.below(tokens.length + 1), random.below(3), ...inserted);
    }
    const before = lines.slice(0, random.chance(15) ? chosen : 1);
    if (exercise([...before, ...tokens].join(""), random.target) === "read") read++;
  }
  expect(read).toBeGreaterThan(ROUNDS / 20);
  expect(read).toBeLessThan(ROUNDS);
});

const DEEP = 20_000;
const chain = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join("\n");
const { target } = new TypeGenerator(0, "x86_64-linux-gnu");

test.each([
  ["parentheses", `int ${"(".repeat(DEEP)}x;`],
  ["pointers", `int ${"*".repeat(DEEP)}x;`],
  ["arrays", `int x${"[1]".repeat(DEEP)};`],
  ["parameters", "int f(".repeat(DEEP)],
  ["records", "struct { ".repeat(DEEP)],
  ["typeof", "typeof(".repeat(DEEP)],
  ["expressions", `int x[${"(-".repeat(DEEP)}`],
  ["conditionals", `int x[${"1 ? ".repeat(DEEP)}`],
  ["subscripts", `int *y, x[${"y[".repeat(DEEP)}`],
  ["alignments", "_Alignas(".repeat(DEEP)],
  ["enum bases", "enum : ".repeat(DEEP)],
  ["members", `struct s0 { int x; }; ${chain(300, (n) => `struct s${n} { struct s${n - 1} x; };`)}`],
  ["typedefs of arrays", `typedef int t0; ${chain(300, (n) => `typedef t${n - 1} t${n}[1];`)}`],
])("%s nested too deeply are refused", (_, text) => {
  expect(exercise(text, target)).toBe("this is nested more than 256 deep");
});

test.each([
  ["a long sum", `int x[${"1 + ".repeat(DEEP)}1];`],
  ["a deep body", `void f(void) ${"{".repeat(DEEP)}${"}".repeat(DEEP)}`],
  ["a chain of pointer typedefs", `typedef int t0; ${chain(5000, (n) => `typedef t${n - 1} *t${n};`)} t5000 f(void);`],
  ["macros that double", `#define m0 1\n${chain(30, (n) => `#define m${n} m${n - 1} + m${n - 1}`)}`],
  ["signatures that double", `int f0; ${chain(60, (n) => `void f${n}(typeof(f${n - 1}) *, typeof(f${n - 1}) *);`)}`],
  ["empty members that double", `struct s0 {}; ${chain(60, (n) => `struct s${n} { struct s${n - 1} a, b; };`)}`],
])("%s can be read", (_, text) => {
  expect(exercise(text, target)).toBe("read");
});
