import { getTarget, Module, parseModule, verify } from "irsmith";
import { importC } from "irsmith/c";
import { build, defaultTarget, jit, run } from "irsmith/run";
import { expect, test } from "vitest";
import { PrototypeGenerator } from "../support/abi-prototypes.ts";
import { C_TARGETS } from "../support/c-types.ts";

const warningsOf = (triple, declaration) => verify(parseModule(`target triple = "${triple}"\ndeclare ${declaration}`));

// What Clang declares for the C function is on the right.
test.each([
  ["x86_64-linux-gnu", "{ i32, i32 } @div(i32, i32)", "i64 @div(i32, i32)"],
  ["x86_64-linux-gnu", "void @f({ float, float })", "void @f(<2 x float>)"],
  ["x86_64-linux-gnu", "{ i64, i64, i64 } @f()", "void @f(ptr sret({ i64, i64, i64 }))"],
  ["x86_64-linux-gnu", "void @f(i64, i64, i64, i64, i64, { i64, i64 })", "{ i64, i64 } @ldiv(i64, i64)"],
  ["x86_64-linux-gnu", "{ i8, i8, double } @f()", "{ x86_fp80, x86_fp80 } @csqrtl()"],
  ["x86_64-pc-windows-msvc", "void @f({ double, double })", "void @f(ptr)"],
  ["aarch64-linux-gnu", "{ i64, double } @f()", "{ double, double } @f()"],
])("on %s verify warns of %s", (triple, wrong, right) => {
  expect(warningsOf(triple, wrong)).toMatchObject([
    { severity: "warning", message: expect.stringContaining("importC") },
  ]);
  expect(warningsOf(triple, right)).toEqual([]);
});

test.each(C_TARGETS)("no declaration that follows the convention of %s gets a warning", (target) => {
  const generator = new PrototypeGenerator(5, getTarget(target), false);
  const lib = importC(new Module("m", { target }));
  for (let count = 0; count < 30; count++) {
    const { name, type } = generator.prototype();
    // Clang passes these two as the very IR structs that would be wrong for a record.
    const isOdd = (item) => item.kind === "atomic" || (item.kind === "complex" && item.element.kind !== "float");
    if (![type.returns, ...type.params.map((param) => param.type)].some(isOdd)) lib.declare(name, type);
  }
  expect(verify(parseModule(String(lib.module))).map(String)).toEqual([]);
});

test("the engines refuse it when it can only be the C library's", async () => {
  const text = `declare { i32, i32 } @div(i32, i32)
    define i32 @main() {
      %both = call { i32, i32 } @div(i32 17, i32 5)
      %remainder = extractvalue { i32, i32 } %both, 1
      ret i32 %remainder
    }`;
  const own = parseModule("define { i32, i32 } @div(i32, i32) {\n  ret { i32, i32 } { i32 3, i32 2 }\n}");
  const target = defaultTarget({ engine: "wasm" }).triple;
  const refusal = /"div" can only come from the C library/;
  await expect(run(parseModule(text), { engine: "wasm" })).rejects.toThrow(refusal);
  await expect(jit(parseModule(text), { engine: "wasm" })).rejects.toThrow(refusal);
  await expect(build(parseModule(text), { target })).rejects.toThrow(refusal);
  await expect(build(parseModule(text), { target, libraries: ["z"] })).rejects.toThrow(refusal);
  expect((await build([parseModule(text), own], { target })).length).toBeGreaterThan(0);
});
