import { expect, test } from "vitest";
import { WHOLE_UNION } from "../../../src/abi/rules.ts";
import { classify } from "../../../src/c.ts";
import { i32 } from "../../../src/ir/types.ts";
import { libraryFor, runWith } from "../../support/with-c.ts";

/** In each, the member whose type Clang would take has padding where the other has data. */
const UNIONS = [
  "union { struct { float a; double b; } narrow; double full[2]; }",
  "union { struct { double a; float b; } narrow; struct { double a; float b, c; } full; }",
  "union { struct { float a; long b; } narrow; struct { float a[2]; long b; } full; }",
  "union { struct { _Float16 a; double b; } narrow; float full[4]; }",
  "struct { union { struct { _Float16 a; double b; } narrow; double full[2]; } inner[1]; }",
];

test.each(UNIONS)("every byte of %s reaches GCC's code and comes back", (union) => {
  const header = `typedef ${union} T; T theirs(int, T); T ours(T); T last(int, ...);`;
  const lib = libraryFor("x86_64-linux-gnu", header);
  expect(classify(lib.type("T (T)"), lib.target).args[0].reason).toContain(WHOLE_UNION);
  lib.define("ours", (b, value) => lib.ret(b, lib.call(b, "theirs", [0, value])));
  lib.define("last", (b) => lib.ret(b, lib.vaArg(b, lib.vaStart(b), "T")));
  const main = `${header} T theirs(int n, T value) { return value; }
    int main(void) {
      T sent;
      for (int at = 0; at < sizeof sent; at++) ((char *)&sent)[at] = at + 1;
      T first = ours(sent), second = last(0, sent);
      return __builtin_memcmp(&sent, &first, sizeof sent) || __builtin_memcmp(&sent, &second, sizeof sent);
    }`;
  expect(runWith(lib.module, main).status).toBe(0);
});

test.each([0, 1, 2])("a variadic __float128 after %i more ints agrees with GCC on i686", (count) => {
  const header = "int theirs(int, ...), ours(int, ...);";
  const lib = libraryFor("i686-linux-gnu", header);
  const ints = Array(count).fill(i32.const(4));
  lib.define("ours", (b) => {
    const list = lib.vaStart(b);
    for (const _ of ints) lib.vaArg(b, list, "int");
    lib.ret(b, lib.call(b, "theirs", [0, ...ints, lib.vaArg(b, list, "__float128")]));
  });
  const main = `#include <stdarg.h>\n${header}
    int theirs(int n, ...) { va_list list; va_start(list, n); ${"va_arg(list, int);".repeat(count)} return va_arg(list, __float128); }
    int main(void) { return ours(0, ${"4, ".repeat(count)} (__float128)42); }`;
  expect(runWith(lib.module, main, { target: "i686-linux-gnu" }).status).toBe(42);
});
