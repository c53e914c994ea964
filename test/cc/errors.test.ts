import { Module } from "irsmith";
import { compileC } from "irsmith/c";
import { describe, expect, test } from "vitest";
import { SourceError } from "../../src/support/errors.ts";
import { INVALID_C, UNSUPPORTED_C } from "../support/invalid-c.ts";

const target = "x86_64-linux-gnu";

function errorOf(text, module = new Module("t", { target }), options = {}) {
  const before = module.toString();
  try {
    compileC(module, text, { file: "a.c", ...options });
  } catch (error) {
    expect(error).toBeInstanceOf(SourceError);
    expect(module.toString()).toBe(before);
    return error;
  }
  throw new Error("It was compiled.");
}

/** In each case, "@" marks where the error must point. */
function expectErrorAtMark(marked, message) {
  const { reason, position } = errorOf(marked.replace("@", ""));
  expect(reason).toContain(message);
  expect(position.column).toBe(marked.indexOf("@") + 1);
}

describe("invalid C", () => {
  test.each(INVALID_C)("%s", expectErrorAtMark);

  test.each([
    ["int f(void) {\n  int n = 1  // one\n\n  return n;\n}", 2, 12],
    ["void f(void) {\n  f()\n}", 2, 6],
    ["struct s {\n  int a\n  int b;\n};", 2, 8],
    ["#define ONE (0 + 1)\nint n = ONE\nint m;", 2, 12],
  ])("a missing ';' is reported at the end of its line: %j", (text, line, column) => {
    expect(errorOf(text).position).toMatchObject({ line, column });
  });
});

describe("what is not supported", () => {
  test.each(UNSUPPORTED_C)("%s", expectErrorAtMark);

  test("is no error in an inline function that is not used", () => {
    const module = new Module("t", { target });
    compileC(module, "static inline void pause(void) { __builtin_ia32_pause(); } int n;");
    expect(module.globals.map(({ name }) => name)).toEqual(["n"]);
  });
});

test("an error in a late function takes back the earlier ones, and their debug info", () => {
  const module = new Module("t", { target });
  compileC(module, "static int own = 1; extern int n; int f(void); int first(void) { return f() + n + own; }");
  const text = `int own, n = 2; int f(void) { return *"text"; } void g(void) { __asm__("%9" : : "r"(n)); }`;
  expect(errorOf(text, module, { debug: true }).reason).toBe("this asm has no operand 9");
  expect(errorOf("int first(void) { return 0; }", module).reason).toContain("a definition of 'first' already");
});

test("a break in a loop's condition, which GCC and Clang read differently, is refused", () => {
  expectErrorAtMark("void f(int n) { for (;;) while (({ if (n) @break; 1; })); }", "not in the body of a loop");
});
