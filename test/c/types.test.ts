// The sizes and offsets here are clang-22's.

import { alignOf, c, layoutOf, offsetOf, sizeOf, spell } from "irsmith/c";
import { expect, test } from "vitest";
import { i32 } from "../../src/ir/types.ts";

const LINUX = "x86_64-linux-gnu";
const WINDOWS = "x86_64-pc-windows-msvc";

test.each([
  [c.long, LINUX, 8, 8],
  [c.long, WINDOWS, 4, 4],
  [c.double, "i686-linux-gnu", 8, 4],
  [c.longDouble, "i686-linux-gnu", 12, 4],
  [c.longDouble, "s390x-linux-gnu", 16, 8],
  [c.size_t, "wasm32-wasip1", 4, 4],
  [c.wchar_t, WINDOWS, 2, 2],
  [c.bitInt(65), LINUX, 16, 8],
  [c.bitInt(65), "aarch64-linux-gnu", 16, 16],
  [c.vector(c.float, 3), LINUX, 16, 16],
  [c.atomic(c.struct("three", { bytes: c.array(c.char, 3) })), LINUX, 4, 4],
  [c.va_list, LINUX, 24, 8],
  [c.va_list, "aarch64-linux-gnu", 32, 8],
  [c.struct("empty", {}), LINUX, 0, 1],
  [c.struct("empty", {}), WINDOWS, 4, 1],
  [c.enum("wide", { FAR: 2n ** 40n }), LINUX, 8, 8],
  [c.enum("wide", { FAR: 2n ** 40n }), WINDOWS, 4, 4],
])("the size and alignment of type %#", (type, target, size, align) => {
  expect([sizeOf(type, target), alignOf(type, target)]).toEqual([size, align]);
});

test("bit-fields follow the target's rules", () => {
  const flags = c.struct("flags", { a: { type: c.char, bits: 3 }, b: { type: c.int, bits: 4 }, last: c.char });
  const offsets = (target) => layoutOf(flags, target).fields.map((field) => field.offsetBits);
  expect(offsets(LINUX)).toEqual([0, 3, 8]);
  expect(offsets(WINDOWS)).toEqual([0, 32, 64]);
  expect(() => offsetOf(flags, "b", LINUX)).toThrow("is a bit-field");
});

test("offsetOf follows paths, and looks into anonymous members", () => {
  const point = c.struct("point", { x: c.short, y: c.short });
  const shape = c.struct("shape", [
    { name: "kind", type: c.char },
    { type: c.union(undefined, { radius: c.double, corners: c.array(point, 3) }) },
  ]);
  expect(offsetOf(shape, "radius", LINUX)).toBe(8);
  expect(offsetOf(shape, "corners[2].y", "i686-linux-gnu")).toBe(14);
  expect(() => offsetOf(shape, "corner", LINUX)).toThrow('Did you mean "corners"?');
  expect(() => offsetOf(shape, "corners[3]", LINUX)).toThrow("past the end");
});

test("records can point to themselves and to each other", () => {
  const owner = c.struct("owner");
  const node = c.struct("node", (self) => ({ next: c.pointer(self), owner: c.pointer(owner) }));
  expect(() => sizeOf(owner, LINUX)).toThrow("only declared");
  c.complete(owner, { first: node });
  expect(sizeOf(owner, LINUX)).toBe(16);
});

test("types are spelt as C spells them", () => {
  const handler = c.pointer(c.function(c.void, [c.int]));
  expect(spell(c.function(handler, { number: c.int, handler }), "signal")).toBe(
    "void (*signal(int number, void (*handler)(int)))(int)",
  );
  expect(spell(c.pointer(c.array(c.const(c.string), 2)))).toBe("const char *const (*)[2]");
});

test.each([
  [() => c.struct("s", { x: i32 }), "needs a C type"],
  [() => c.struct({ x: c.int }), "takes a tag"],
  [() => c.struct("s", (self) => ({ self })), "has no size"],
  [() => c.struct("s", { rest: c.array(c.int), x: c.int }), "must come last"],
  [() => c.struct("s", { x: { type: c.float, bits: 3 } }), "not of an integer type"],
  [() => c.struct("s", { x: { type: c.int, width: 3 } }), 'no option "width"'],
  [() => c.struct("s", {}, { align: 3 }), "power of two"],
  [() => c.array(c.int, -1), "cannot have the length"],
  [() => c.function(c.int, [c.void]), "cannot be void"],
  [() => c.function(c.int, [], { callingConvention: "pascal" }), "not a known calling convention"],
  [() => sizeOf(c.int128, "i686-linux-gnu"), "does not exist on i686-linux-gnu"],
  [() => sizeOf(c.struct("s", { x: { type: c.long, bits: 40 } }), WINDOWS), "has 40 bits"],
  [() => sizeOf(c.array(c.array(c.int, 2 ** 40), 2 ** 40), LINUX), "larger than"],
])("mistake %# is refused", (mistake, message) => {
  expect(mistake).toThrow(message);
});
