import { expect, test } from "vitest";
import { functionType, structType, vectorType } from "../../src/ir/compound-types.ts";
import { matchIntrinsic, resolveIntrinsic } from "../../src/ir/intrinsics/index.ts";
import { double, float, i1, i32, i64, ptr } from "../../src/ir/types.ts";

const v4i32 = vectorType(i32, 4);

test.each([
  ["ctpop", [i32], undefined, "llvm.ctpop.i32", "i32 (i32)"],
  ["llvm.ctpop.i32", [i32], undefined, "llvm.ctpop.i32", "i32 (i32)"],
  ["memcpy", [ptr, ptr, i64, i1], undefined, "llvm.memcpy.p0.p0.i64", "void (ptr, ptr, i64, i1)"],
  ["sadd.with.overflow", [i64, i64], undefined, "llvm.sadd.with.overflow.i64", "{ i64, i1 } (i64, i64)"],
  ["lround", [float], i64, "llvm.lround.i64.f32", "i64 (float)"],
  ["frexp", [double], structType([double, i32]), "llvm.frexp.f64.i32", "{ double, i32 } (double)"],
  ["stacksave", [], undefined, "llvm.stacksave.p0", "ptr ()"],
  [
    "vector.interleave2",
    [v4i32, v4i32],
    undefined,
    "llvm.vector.interleave2.v8i32",
    "<8 x i32> (<4 x i32>, <4 x i32>)",
  ],
  ["experimental.stackmap", [i64, i32, ptr], undefined, "llvm.experimental.stackmap", "void (i64, i32, ...)"],
])("%s resolves", (name, types, returns, mangled, signature) => {
  const intrinsic = resolveIntrinsic(name, types, returns);
  expect([intrinsic.name, String(intrinsic.type)]).toEqual([mangled, signature]);
});

test.each([
  ["ctpopp", [i32], undefined, 'Did you mean "ctpop"?'],
  ["x86.rdtsc", [], undefined, "Declare a target's own intrinsic as an ordinary function"],
  ["ctlz", [i32], undefined, "llvm.ctlz takes 2 arguments (an integer or a vector of them; i1), not 1."],
  ["sqrt", [i32], undefined, "Argument 1 of llvm.sqrt must be a float or a vector of them, not i32."],
  ["smax", [i32, i64], undefined, "Argument 2 of llvm.smax must be i32, not i64."],
  ["lround", [float], undefined, "Give `returns`: an integer"],
  ["ctpop", [i32], i64, "The result of llvm.ctpop must be i32, not i64."],
  ["ctpop.i64", [i32], undefined, "Write ctpop or llvm.ctpop.i32."],
  ["memcpy.inlin", [ptr, ptr, i64, i1], undefined, 'Did you mean "memcpy.inline"?'],
])("%s is refused with advice", (name, types, returns, message) => {
  expect(() => resolveIntrinsic(name, types, returns)).toThrow(message);
});

test("a declaration gets the suffixes that its type asks for", () => {
  expect(matchIntrinsic("llvm.ctpop.p0i8", functionType(i32, [i32]))?.name).toBe("llvm.ctpop.i32");
  expect(matchIntrinsic("llvm.ctpop.i32", functionType(i32, [i64]))).toBeUndefined();
  expect(matchIntrinsic("llvm.trap.i32", functionType(i32, [i32]))).toBeUndefined();
});
