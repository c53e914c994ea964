import {
  assertValid,
  i32,
  Module,
  metadataTuple,
  namedStruct,
  parseModule,
  replaceAllUses,
  UsageError,
  verify,
} from "irsmith";
import { describe, expect, test, vi } from "vitest";
import { compareValues, isSameMetadata } from "../../src/ir/equality.ts";
import { assertCompilable } from "../../src/verify/verify.ts";

describe("MetadataNode.set", () => {
  const nodes = () => {
    const module = parseModule(`!all = !{!0, !1, !2}
      !0 = !DILocation(line: 1, scope: !{})
      !1 = !DIBasicType(name: "int", size: 32)
      !2 = !DISubrange(count: 3)`);
    const [location, type, range] = module.namedMetadata.get("all");
    return { location, type, range };
  };

  test.each([
    ["location", "line", "7"],
    ["location", "line", -1],
    ["location", "line", 1.5],
    ["location", "line", 2 ** 32],
    ["location", "line", null],
    ["location", "line", undefined],
    ["location", "column", 65_536],
    ["location", "scope", null],
    ["location", "scope", 3],
    ["location", "scope", i32.const(3)],
    ["location", "isImplicitCode", 1],
    ["type", "name", metadataTuple([])],
    ["type", "size", 2n ** 64n],
    ["type", "encoding", "DW_ATE_signed"],
    ["range", "count", true],
  ])("refuses a wrong value for the %s's %s (%#)", (node, field, value) => {
    expect(() => nodes()[node].set(field, value)).toThrow(UsageError);
    expect(() => nodes()[node].set(field, value)).toThrow(`The field "${field}"`);
  });

  test.each([
    ["location", "line", 2 ** 32 - 1, 2 ** 32 - 1],
    ["location", "column", 0n, 0],
    ["type", "name", null, null],
    ["type", "size", 2n ** 63n, 2n ** 63n],
    ["range", "count", -1, -1],
  ])("takes for the %s's %s: %s", (name, field, value, held) => {
    const node = nodes()[name];
    node.set(field, value);
    expect(node.get(field)).toBe(held);
  });
});

test("errors tell two struct types of one name apart", () => {
  const [one, other] = [namedStruct("S", [i32]), namedStruct("S", [i32])];
  const module = new Module();
  const take = module.declare("take", { params: [one] });
  const fn = module.define("f", { params: [one, other] }, (b, x) => b.call(take, [x]));
  for (const mistake of [
    () => module.define("call", { params: [other] }, (b, x) => b.call(take, [x])),
    () => module.define("return", { returns: one, params: [other] }, (b, x) => b.ret(x)),
    () => module.variable("g", one, { initializer: other.zero() }),
    () => fn.entry.first.setOperand(1, fn.params[1]),
    () => replaceAllUses(fn.params[0], fn.params[1]),
  ]) {
    expect(mistake).toThrow("two different struct types with the same name");
  }
});

test("errors name a second copy of the package", async () => {
  vi.resetModules();
  const other = await import("../../src/ir/compound-types.ts");
  vi.resetModules();
  const type = other.structType([]);
  expect(() => new Module().declare("f", { returns: type })).toThrow("a type from another copy of irsmith");
  expect(() => metadataTuple([type.zero()])).toThrow("a value from another copy of irsmith");
});

test.each([
  ["[2 x i8] zeroinitializer", '[2 x i8] c"\\00\\00"', "same"],
  ["<2 x i32> splat (i32 1)", "<2 x i32> <i32 1, i32 1>", "same"],
  ["{ i8, ptr } { i8 1, ptr @g }", "{ i8, ptr } { i8 1, ptr @g }", "same"],
  ["i64 ptrtoint (ptr @g to i64)", "i64 ptrtoint (ptr @g to i64)", "same"],
  ["i64 add (i64 1, i64 2)", "i64 3", "unknown"],
  ["double 0.0", "double -0.0", "different"],
  ["i8 undef", "i8 poison", "different"],
  ["ptr @g", "ptr @h", "different"],
  ["i8 1", "i16 1", "different"],
])("%s and %s, from two modules, are %s", (first, second, expected) => {
  const [a, b] = [first, second].map(
    (constant) =>
      parseModule(`@g = global i8 0\n@h = global i8 0\n!n = !{!0}\n!0 = !{${constant}}`).namedMetadata.get("n")[0],
  );
  expect(compareValues(a.fields[0].value, b.fields[0].value)).toBe(expected);
  expect(isSameMetadata(a, b)).toBe(expected === "same");
});

test("a coroutine without presplitcoroutine is valid, but is not compiled", () => {
  const coroutine = (attribute) =>
    parseModule(`define ptr @f() ${attribute} {
      %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
      %handle = call ptr @llvm.coro.begin(token %id, ptr null)
      ret ptr %handle
    }`);
  expect(assertValid(coroutine(""))).toHaveLength(1);
  expect(() => assertCompilable(coroutine(""))).toThrow("needs the function attribute presplitcoroutine");
  expect(verify(coroutine("presplitcoroutine"))).toEqual([]);
});
