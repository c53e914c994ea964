// The expected signatures are clang-22's, less its hints.
import { describe, expect, test } from "vitest";
import { classify } from "../../src/abi/classify.ts";
import { c } from "../../src/c/constructors.ts";
import { parseC } from "../../src/c/parse/index.ts";
import { locate } from "../../src/clib/report/locations.ts";
import { getTarget } from "../../src/target/target.ts";
import { ourSignature } from "../support/abi-oracle.ts";
import { C_TARGETS } from "../support/c-types.ts";

const TYPES = `
  struct f3 { float x, y, z; };
  struct mixed { char tag; double value; };
  struct big { long long words[5]; };
  struct one { int v; };
  typedef float v8 __attribute__((vector_size(32)));`;
const MIXED = "struct f3 f(struct mixed, struct big, unsigned short, struct one);";

function signature(declaration: string, name: string, options = {}) {
  const target = getTarget(name, options);
  const { type } = parseC(TYPES + declaration, { target }).functions.get("f");
  return ourSignature({ name: "f", type, options: {} }, target, false);
}

test.each([
  ["x86_64-linux-gnu", "ccc { <2 x float>, float } @f(i8, double, ptr align(8) byval(40), i16 zeroext, i32)"],
  ["x86_64-apple-macosx", "ccc { <2 x float>, float } @f(i8, double, ptr align(8) byval(40), i16 zeroext, i32)"],
  ["x86_64-pc-windows-msvc", "ccc void @f(ptr align(4) sret(12), ptr, ptr, i16, i32)"],
  ["x86_64-w64-windows-gnu", "ccc void @f(ptr align(4) sret(12), ptr, ptr, i16, i32)"],
  [
    "i686-linux-gnu",
    "ccc void @f(ptr align(4) sret(12), ptr align(4) byval(12), ptr align(4) byval(40), i16 zeroext, i32)",
  ],
  [
    "i686-pc-windows-msvc",
    "ccc void @f(ptr align(4) sret(12), ptr align(4) byval(16), ptr align(4) byval(40), i16 zeroext, i32)",
  ],
  ["aarch64-linux-gnu", "ccc { float, float, float } @f([2 x i64], ptr, i16, i64)"],
  ["aarch64_be-linux-gnu", "ccc { float, float, float } @f([2 x i64], ptr, i16, i64)"],
  ["arm64-apple-macosx", "ccc { float, float, float } @f([2 x i64], ptr, i16 zeroext, i64)"],
  ["aarch64-pc-windows-msvc", "ccc { float, float, float } @f([2 x i64], ptr, i16, i64)"],
  ["arm64ec-pc-windows-msvc", "ccc { float, float, float } @f([2 x i64], ptr, i16, i64)"],
  ["armv7-linux-gnueabihf", "ccc { float, float, float } @f([2 x i64], [5 x i64], i16 zeroext, [1 x i32])"],
  ["riscv64-linux-gnu", "ccc [2 x i64] @f(i8, double, ptr, i16 zeroext, i64)"],
  ["riscv32-unknown-elf", "ccc void @f(ptr align(4) sret(12), ptr, ptr, i16 zeroext, i32)"],
  ["powerpc64le-linux-gnu", "ccc [3 x float] @f([2 x i64], [5 x i64], i16 zeroext, i32)"],
  ["s390x-linux-gnu", "ccc void @f(ptr align(4) sret(12), ptr, ptr, i16 zeroext, i32 noext)"],
  [
    "wasm32-wasip1",
    "ccc void @f(ptr align(4) sret(12), ptr align(8) byval(16), ptr align(8) byval(40), i16 zeroext, i32)",
  ],
  ["bpfel", "ccc void @f(ptr align(4) sret(12), [2 x i64], ptr align(8) byval(40), i16 zeroext, i32)"],
])("%s", (target, expected) => {
  expect(signature(MIXED, target)).toBe(expected);
});

test("features and float ABIs change the convention", () => {
  expect(signature("void f(v8);", "x86_64-linux-gnu")).toBe("ccc void @f(ptr align(32) byval(32))");
  expect(signature("void f(v8);", "x86_64-linux-gnu", { features: ["+avx"] })).toBe("ccc void @f(<8 x float>)");
  expect(signature("void f(struct mixed);", "riscv64-linux-gnu", { floatAbi: "soft" })).toBe("ccc void @f([2 x i64])");
});

test("Windows decorates names by convention", () => {
  expect(signature("__attribute__((fastcall)) void f(char, double, int);", "i686-pc-windows-msvc")).toBe(
    "x86_fastcallcc void @\\01@f@16(i8 inreg signext, double, i32 inreg)",
  );
});

describe("classify", () => {
  const triple = c.struct("f3", { x: c.float, y: c.float, z: c.float });
  const variadic = c.function(c.void, [c.int], { variadic: true });

  test("promotes variadic arguments, and passes them by the target's rules", () => {
    const types = (target: string) =>
      classify(variadic, target, { variadicArguments: [c.char, c.float, triple] }).args.map(
        (arg) => `${"irType" in arg ? arg.irType : arg.kind}`,
      );
    expect(types("aarch64-pc-windows-msvc")).toEqual(["i32", "i32", "double", "[2 x i64]"]);
    expect(types("arm64ec-pc-windows-msvc")).toEqual(["i32", "i32", "double", "indirect"]);
    expect(types("arm64-apple-macosx")).toEqual(["i32", "i32", "double", "[3 x float]"]);
  });

  test("builds a non-copyable record, and one that holds it, in place", () => {
    const holder = c.struct("holder", { inner: c.array(triple, 1) });
    const type = c.function(triple, [holder, c.char]);
    const options = { nonCopyable: [triple] };
    expect(classify(type, "x86_64-linux-gnu", options).args[0]).toMatchObject({ byval: false, inPlace: true });
    const { result, args } = classify(type, "i686-pc-windows-msvc", options);
    expect([result, ...args]).toMatchObject([0, 4, 16].map((offset) => ({ kind: "inalloca", offset })));
  });

  test.each(C_TARGETS)("is quick on unions that nest with 2^60 paths, on %s", (target) => {
    for (const leaf of [c.float, c.voidPointer]) {
      let type = leaf;
      for (let depth = 0; depth < 60; depth++) type = c.union(undefined, { a: type, b: type });
      const shallow = c.union(undefined, { a: leaf, b: leaf });
      const [deep, flat] = [type, shallow].map((item) => classify(c.function(item, [item]), target));
      expect(deep.result.kind).toBe(flat.result.kind);
      expect(deep.args[0].kind).toBe(flat.args[0].kind);
    }
  });

  test("names the registers", () => {
    const target = getTarget("x86_64-linux-gnu");
    const { type } = parseC(TYPES + MIXED, { target }).functions.get("f");
    const { result, args } = locate(classify(type, target), target);
    expect([result, ...args].map(({ text }) => text)).toEqual(["xmm0, xmm1", "rdi, xmm0", "stack+0", "rsi", "rdx"]);
  });

  test("gives stack offsets, which Apple packs", () => {
    const type = c.function(c.void, [...Array(8).fill(c.long), c.char, c.short, c.int]);
    const offsets = (name) =>
      locate(classify(type, name), getTarget(name))
        .args.slice(8)
        .map((arg) => arg.stackOffset);
    expect(offsets("aarch64-linux-gnu")).toEqual([0, 8, 16]);
    expect(offsets("arm64-apple-macosx")).toEqual([0, 2, 4]);
  });

  test("gives types with no struct name", () => {
    const point = c.struct("point", { x: c.float, y: c.struct("inner", { y: c.float }) });
    const { result } = classify(c.function(point, []), "aarch64-linux-gnu");
    expect(String(result.irType)).toBe("{ float, { float } }");
  });

  test("a record that a wide bit-field aligns to 24 has a usable alignment", () => {
    const header = parseC("struct s { char c; _BitInt(130) b : 100; };", { target: "x86_64-w64-windows-gnu" });
    const { result } = classify(c.function(header.type("struct s"), []), header.target);
    expect(result.align).toBe(16);
  });

  test.each([
    [c.int, "x86_64-linux-gnu", {}, "needs a function type"],
    [variadic, "spir64", {}, "cannot call C"],
    [c.function(c.void, [c.int]), "bpfel", { variadicArguments: [c.int] }, "is not variadic"],
    [variadic, "bpfel", { nonCopyable: [c.int] }, "Only a struct or union"],
    [c.function(c.void, [c.int128]), "i686-linux-gnu", {}, "__int128 does not exist on i686-linux-gnu"],
    [c.function(c.va_list, []), "x86_64-linux-gnu", {}, "returns an array"],
  ])("refuses case %#", (type, target, options, message) => {
    expect(() => classify(type, target, options)).toThrow(message);
  });
});
