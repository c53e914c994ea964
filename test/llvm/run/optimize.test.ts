import { i32, Module, parseModule, ptr, UsageError } from "irsmith";
import { jit, optimize, ToolError } from "irsmith/run";
import { expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, tool } from "../../support/tools.ts";

const source = (triple: string) => `
  source_filename = "sum.c"
  target triple = "${triple}"
  define i32 @twice(i32 %x) {
    %slot = alloca i32
    store i32 %x, ptr %slot
    %y = load i32, ptr %slot
    %z = add i32 %y, %y
    ret i32 %z
  }`;

test.each([
  ["mem2reg", "x86_64-unknown-linux-gnu"],
  ["function(sroa,instcombine),function-attrs", "aarch64-unknown-linux-gnu"],
])("the pipeline %s gives what opt gives", async (passes, triple) => {
  const optimized = await optimize(parseModule(source(triple)), { passes });
  const expected = tool(llvmTool("opt"), ["-S", `-passes=${passes}`], { input: source(triple) }).stdout;
  expect(canonical(String(optimized))).toBe(canonical(expected));
});

test.each([
  ["mem2rag", UsageError, "mem2rag"],
  ["function(mem2reg", UsageError, "not a pipeline"],
  ["", UsageError, "takes a pipeline"],
  // LLVM ends its process on these.
  ["loop(licm)", ToolError, "MemorySSA"],
  ["trigger-crash-module", ToolError, "could not run the passes"],
])("the bad pipeline '%s' is an error", async (passes, kind, words) => {
  const looping = parseModule("define void @f() {\n br label %l\nl:\n br label %l\n}");
  const error = await optimize(looping, { passes }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toContain(words);
});

test.each([{}, { passes: "globalopt" }])("optimize(%j) takes the module as it is when called", async (options) => {
  const module = parseModule("@version = global i32 1");
  const pending = optimize(module, options);
  module.variables[0].initializer = 2;
  module.name = "later";
  const optimized = await pending;
  expect(String(optimized)).toContain("global i32 1");
  expect(optimized.name).not.toBe("later");
});

test('the levels "s" and "z" make less code than level 2', async () => {
  const module = new Module("m", { target: "x86_64-linux-gnu" });
  // The JIT would otherwise use this machine's features, and with AVX2 LLVM vectorises even at the level "s".
  const attributes = { function: { "target-cpu": "x86-64", "target-features": "+sse2" } };
  module.define("sum", { returns: i32, params: [ptr, i32], attributes }, (b, items, count) => {
    const total = b.variable(i32.const(0));
    b.forRange(0, count, (index) => total.set(b.add(total.get(), b.load(i32, b.gep(i32, items, [index])))));
    b.ret(total.get());
  });
  module.define("after", {}, () => {});
  const instructions = async (level) => (await optimize(module, { level })).functions[0].instructions.length;
  const bytes = async (level) => {
    const compiled = await jit(module, { level });
    return Number(compiled.addressOf("after") - compiled.addressOf("sum"));
  };
  for (const sizeAt of [instructions, bytes]) {
    const fast = await sizeAt(2);
    for (const level of ["s", "z"]) expect(await sizeAt(level)).toBeLessThan(0.75 * fast);
  }
});
