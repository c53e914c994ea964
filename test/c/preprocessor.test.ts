import { SourceError } from "irsmith";
import { parseC, sizeOf } from "irsmith/c";
import { describe, expect, test } from "vitest";
import { preprocessed, randomMacroText } from "../support/macro-programs.ts";

const target = "x86_64-linux-gnu";
const chain = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n + 1)).join("\n");

// Each expected text is what `clang-22 -E` gives.
test.each([
  ["a macro is not replaced within itself", "#define a b a\n#define b a\na", "a a"],
  ["arguments may follow the replacement", "#define f(x) x g\n#define g(x) f(x)\nf(1)(2)(3)", "1 2 g ( 3 )"],
  ["a function-like name alone stays", "#define f() 1\nf + f\n()", "f + 1"],
  ["# keeps the spelling", '#define s(x) #x\ns( __inline  <: "a\\n" )', '"__inline <: \\"a\\\\n\\""'],
  ["## takes empty arguments", "#define j(a, b, c) a ## b ## c\nj(1,,3) j(,,) j(,<,=)", "13 <="],
  ["a keyword can be a macro", "#define __const\n#define inline __inline\n__const inline const", "__inline const"],
  ["GNU's comma", "#define p(f, rest...) (f, ## rest)\np(1) p(1,) p(1, 2, 3)", "( 1 ) ( 1 , ) ( 1 , 2 , 3 )"],
  ["__VA_OPT__", "#define e\n#define o(...) [__VA_OPT__(x ## __VA_ARGS__)]\no() o(e) o(1)", "[ ] [ ] [ x1 ]"],
  ["conditionals within arguments", "#define f(x) x\nf(\n#ifdef f\n1\n#else\n2\n#endif\n)", "1"],
  [
    "skipped lines may hold anything",
    "#if 0\ndon't\n@ /*\n#endif */\n#if 1/0\n#bad\n#endif\n#elifndef x\n1\n#endif",
    "1",
  ],
  ["conditions are unsigned where C says", "#if -1 > 0u && -1 < 0 && (0 && 1 / 0) == 0\n1\n#endif", "1"],
  ["defined may come from a macro", "#define d defined(d)\n#if d\n1\n#endif", "1"],
  [
    "the line and the file",
    '#define l __LINE__\n\nl\n#line 70 "b.h"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__',
    '3 70 "b.h" 0 1',
  ],
  ["push_macro", '#define a 1\n#pragma push_macro("a")\n#undef a\na\n_Pragma("pop_macro(\\"a\\")") a', "a 1"],
  ["feature tests", "__has_attribute(__packed__) __has_builtin(__builtin_clz) __has_builtin(no)", "1 1 0"],
  ["a header from a macro", "#define h <stdbool.h>\n#if __has_include(h)\n#include h\n#endif\nbool", "_Bool"],
])("%s", (_, text, expected) => {
  expect(preprocessed(text)).toBe(expected);
});

test("the target, the standard and the options define macros", () => {
  const text = "__SIZEOF_LONG__ __STDC_VERSION__ A B(2)";
  expect(preprocessed(text, "x86_64-pc-windows-msvc", { standard: "c11", defines: ["A", "B(x)=x=x"] })).toBe(
    "4 201112L 1 2 = 2",
  );
});

test("a pragma from a macro applies from where it stands", () => {
  const text = `#define PACKED(declaration) _Pragma("pack(push, 1)") declaration; _Pragma("pack(pop)")
    #define BOTH PACKED(struct tight { char c; int i; }) struct loose { char c; int i; };
    BOTH`;
  const header = parseC(text, { target });
  expect(["tight", "loose"].map((tag) => sizeOf(header.type(`struct ${tag}`), target))).toEqual([5, 8]);
});

describe("preprocessed text", () => {
  const start = '# 1 "a.h"\n# 1 "<built-in>" 1\n# 1 "a.h" 2\n';

  test("is not expanded again", () => {
    expect(preprocessed(`${start}#define n (n + 1)\n(n + 1) linux`)).toBe("( n + 1 ) linux");
  });

  test.each([
    ["x86_64-pc-windows-msvc", "typedef long int64_t;", "its int64_t has 32 bits here, not 64"],
    ["i686-linux-gnu", "typedef unsigned long long size_t;", "its size_t has 64 bits here, not 32"],
    ["x86_64-linux-musl", "#define __GLIBC__ 2\n", "it has glibc's headers"],
    ["aarch64-linux-gnu", '# 1 "/usr/include/x86_64-linux-gnu/bits/stat.h" 1\n', "it includes /usr/include/x86_64"],
  ])("for another system than %s is refused", (other, text, evidence) => {
    expect(() => parseC(start + text, { target: other })).toThrow(`another target than ${other}: ${evidence}`);
  });
});

test.each([
  ['#include "mine.h"', 'a.h:1:1: error: #include "mine.h" needs another file. Run the text through preprocess'],
  ["#if __has_include(<zlib.h>)\n#endif", "a.h:1:1: error: __has_include(<zlib.h>) needs another file"],
  [
    "#include <limits.h>\n#ifndef PATH_MAX\n#endif",
    "a.h:2:1: error: PATH_MAX may come from the C library's <limits.h>",
  ],
  ["\n#error no C++ // here", "a.h:2:1: error: #error no C++\n"],
  ["#if 1\n#if 2\n#endif", "a.h:1:1: error: this conditional has no #endif"],
  ["#if 1\n#else\n#elif 2", "a.h:3:1: error: this #elif comes after #else"],
  ["#if 1 +\n#endif", "expected an integer, but found the end of the line"],
  ["#if 1 % 0\n#endif", "divides by zero"],
  ["#inclde <a.h>", "'#inclde <a.h>' is not a directive"],
  ["#define f(a, a)", "a.h:1:9: error: the parameters of the macro f are malformed"],
  ["#define f(a) #b", "is not followed by a parameter"],
  ["#define f(a, b)\n f(1)", "a.h:2:2: error: the macro f takes 2 arguments, but was given 1"],
  ["#define f(a)\nf(1", "the arguments of f have no closing ')'"],
  ["#define f(a) a ## +\nf(x)", "makes 'x+', which is not one token"],
  [`#define f(x) x\n${"f(".repeat(300)}${")".repeat(300)}`, "macro arguments are nested more than 256 deep"],
  [`#if ${"(".repeat(20_000)}`, "nested more than 256 deep"],
  [`#define s0(x) x\n${chain(40, (n) => `#define s${n}(x) s${n - 1}(x ## x)`)}\ns40(a)`, "macros expand to more than"],
])("a mistake is refused at its place: %.30s", (text, message) => {
  expect(() => parseC(text, { target, file: "a.h" })).toThrow(message);
});

test("long chains and deep conditionals have no limit", () => {
  expect(preprocessed(`#define m0 1\n${chain(5000, (n) => `#define m${n} m${n - 1}`)}\nm5000`)).toBe("1");
  expect(preprocessed(`${"#if 1\n".repeat(5000)}1\n${"#endif\n".repeat(5000)}`)).toBe("1");
});

test("a mutated text is preprocessed, or refused at a position", () => {
  const extras = [
    "#",
    "##",
    "(",
    ")",
    ",",
    "\n",
    "\n#",
    "\\\n",
    '"',
    "'",
    "/*",
    "...",
    "defined",
    "_Pragma",
    "__VA_OPT__",
    "é",
  ];
  const rounds = Number(process.env.PREPROCESSOR_CASES ?? 400);
  let read = 0;
  for (let seed = 0; seed < rounds; seed++) {
    const parts = randomMacroText(seed, "m").split(/(\W)/);
    const at = (salt: number) => (Math.imul(seed + 1, salt) >>> 7) % parts.length;
    parts.splice(at(0x9e3779b1), seed % 3, extras[seed % extras.length]);
    if (seed % 2 === 0) parts.splice(at(0x85ebca6b), 1, parts[at(0xc2b2ae35)]);
    try {
      preprocessed(parts.join(""));
      read++;
    } catch (error) {
      if (!(error instanceof SourceError && Number(error.position.line) > 0))
        throw new Error(`${error}\n${parts.join("")}`);
    }
  }
  expect(read).toBeGreaterThan(rounds / 20);
  expect(read).toBeLessThan(rounds);
});
