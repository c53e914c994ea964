// What compileC adds to a module. test/llvm/cc/ runs the code.
import { assertValid, DebugInfo, i32, Module } from "irsmith";
import { compileC, importC } from "irsmith/c";
import { expect, test } from "vitest";

function compiled(text, { target = "x86_64-linux-gnu", ...options } = {}) {
  const module = new Module("t", { target });
  compileC(module, text, options);
  assertValid(module);
  return module;
}

const linkages = (module) =>
  Object.fromEntries(module.globals.map((global) => [global.name, global.isDeclaration ? "declared" : global.linkage]));

test("each definition has C's linkage, and unused static ones are left out", () => {
  const module = compiled(`
    int tentative; extern int elsewhere; static int unused; __attribute__((weak)) int replaceable = 1;
    static int helper(void) { static int count; return ++count; }
    inline int only_inline(void) { return 1; }
    inline int exported(void) { return 2; } int exported(void);
    extern inline __attribute__((gnu_inline)) int gnu(void) { return 3; }
    int f(void) { if (0) return unused; return helper() + only_inline() + gnu() + elsewhere; }`);
  expect(linkages(module)).toEqual({
    tentative: "external",
    replaceable: "weak",
    elsewhere: "declared",
    "helper.count": "internal",
    exported: "external",
    f: "external",
    helper: "internal",
    only_inline: "available_externally",
    gnu: "available_externally",
  });
});

test("a file that looks at a caller's frame keeps its frame pointers", () => {
  const atLevel = (level) => `static void *inner(void) { return __builtin_return_address(${level}); }
    void *outer(void) { return inner(); }`;
  const kept = (level) =>
    compiled(atLevel(level)).functions.filter((fn) => fn.attributes.function.has("frame-pointer"));
  expect(kept(0)).toEqual([]);
  expect(kept(1).map(({ name }) => name)).toEqual(["outer", "inner"]);
});

test("used static variables are kept in the order of the source, even in code that never runs", () => {
  const module = compiled(`#define ENTRY static int __attribute__((used, section("table")))
    ENTRY first = 1;
    int f(int n) { switch (n) { ENTRY second = 2; default: return 0; } ENTRY third = 3; }
    ENTRY fourth = 4;`);
  const entries = module.globals.filter(({ section }) => section === "table");
  expect(entries.map(({ name }) => name)).toEqual(["first", "f.second", "f.third", "fourth"]);
});

test("Microsoft's inline functions are merged, with their static variables", () => {
  const text = "__inline int *options(void) { static int bits; return &bits; } int f(void) { return *options(); }";
  const module = compiled(text, { target: "x86_64-pc-windows-msvc" });
  expect(linkages(module)).toMatchObject({ options: "linkonce_odr", "options.bits": "linkonce_odr" });
  expect(module.getFunction("options").comdat.name).toBe("options");
});

test("files in one module keep their static names apart, and fill each other's declarations", () => {
  const module = compiled(
    "static int step(void) { return 1; } int second(void); int first(void) { return step() + second(); }",
  );
  const own = module.getFunction("step");
  compileC(module, "int step(void) { return 2; } int second(void) { return step(); }");
  assertValid(module);
  expect(module.getFunction("step")).not.toBe(own);
  expect(linkages(module)).toEqual({ first: "external", second: "external", step: "external", "step.1": "internal" });
});

test("a strong definition replaces a weak or inline one, in whichever order they come", () => {
  const weak = `__attribute__((weak)) int level = 1; inline int pick(void) { return 1; }
    int use(void) { return pick() + level; }`;
  const strong = "int level = 2; int pick(void) { return 2; }";
  for (const [first, second] of [
    [weak, strong],
    [strong, weak],
  ]) {
    const module = compiled(first);
    compileC(module, second);
    assertValid(module);
    expect(linkages(module)).toEqual({ level: "external", pick: "external", use: "external" });
    expect(module.toString()).toMatch(/@level = global i32 2.*ret i32 2/s);
  }
});

test("a function that was built in IR must have the signature that C calls it by", () => {
  const module = new Module("t", { target: "x86_64-linux-gnu" });
  module.declare("callback", { returns: i32, params: [i32] });
  expect(() => compileC(module, "long callback(long); long f(void) { return callback(1); }")).toThrow(
    "the module has @callback",
  );
});

test("a runtime is called through importC of the same text, before or after it is compiled", () => {
  const text = "struct pair { double x, y; }; int whole(struct pair p) { return p.x + p.y; }";
  const module = new Module("t", { target: "aarch64-linux-gnu" });
  const runtime = importC(module, text);
  const callIt = (name) =>
    module.define(name, { returns: i32 }, (b) => b.ret(runtime.call(b, "whole", [{ x: 1, y: 2 }])));
  callIt("before");
  compileC(module, text);
  callIt("after");
  assertValid(module);
  expect(linkages(module)).toMatchObject({ whole: "external" });
});

test("constants keep their type where it can hold them", () => {
  const text =
    compiled(`struct s { char c; const char *text; } a = { 1, "hi" }; union { int i; char c[8]; double d; } u = { 1 };
    union { long l; void *p; } either = { .p = &a };`).toString();
  expect(text).toContain("@a = global %struct.s { i8 1, ptr @.str }");
  expect(text).toContain("@either = global <{ ptr }> <{ ptr @a }>");
});

test("large variables of inner blocks get lifetime markers", () => {
  const text = compiled(
    "void use(void *); void f(int n) { if (n) { char a[99]; use(a); } else { int small; use(&small); } }",
  ).toString();
  expect(text.match(/lifetime\.\w+\.p0\(ptr %\w+/g)).toEqual(["lifetime.start.p0(ptr %a", "lifetime.end.p0(ptr %a"]);
});

test("macros, the freestanding headers and defines need no tool", () => {
  const module = compiled("#include <stdint.h>\n#if BITS == 16\nuint16_t most = UINT16_MAX;\n#endif", {
    defines: ["BITS=16"],
  });
  expect(module.toString()).toContain("@most = global i16 -1");
});

test("debug info goes in a unit of its own, or in the one that is given", () => {
  const module = compiled("int f(int n) { return n; }", { file: "f.c", debug: true });
  const debug = new DebugInfo(module, { file: "main.toy" });
  compileC(module, "int g(int n) { return n; }", { file: "g.c", debug });
  assertValid(module);
  expect(module.namedMetadata.get("llvm.dbg.cu")).toHaveLength(2);
  expect(module.getFunction("g").getMetadata("dbg").get("unit")).toBe(debug.unit);
});

test("mistakes in the call are named", () => {
  expect(() => compileC(new Module("t"), "")).toThrow("needs a module with a target");
  expect(() => compiled(Promise.resolve(""))).toThrow("Await it first");
  expect(() => compiled("", { debug: "yes" })).toThrow('The "debug" option');
});
