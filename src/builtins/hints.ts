// What a program tells the optimiser, and what it asks of it.

import { c } from "../c/constructors.ts";
import { objectSizeArgument } from "../interop/functions/object-size.ts";
import { double, type IntegerType, i1, i32, type PointerType } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import { type BuiltinConstant, type BuiltinOperand, describe, type Site } from "./site.ts";
import { row, rowsFor } from "./table.ts";

type Int = Value<IntegerType>;

const MOST_ALIGNMENT = 2 ** 32;
const DATA_CACHE = 1;

function expectation(site: Site, input: BuiltinOperand, expected: BuiltinOperand): Int[] {
  const value = site.integer(input, "the value", { type: c.long, open: true });
  if (typeof expected !== "object") return [value, value.type.const(expected)];
  const likely = site.integer(expected, "the expected value", { type: c.long, open: true });
  if (likely.type !== value.type) site.fail(`the expected value must be ${value.type}, but is ${likely.type}`);
  return [value, likely];
}

function assumeBundle({ b }: Site, tag: string, operands: Value[]): void {
  b.intrinsic("assume", [i1.const(true)], { bundles: [{ tag, operands }] });
}

export const HINTS = {
  expect: row({
    params: ["value", "expected"],
    does: "Gives an integer back, marked as likely to equal `expected`.",
    emit: (site, value: BuiltinOperand, expected: BuiltinOperand): Int =>
      site.b.intrinsic("expect", expectation(site, value, expected)),
  }),
  expect_with_probability: row({
    params: ["value", "expected", "probability"],
    does: "The same, with a probability from 0 to 1.",
    emit(site, value: BuiltinOperand, expected: BuiltinOperand, probability: number): Int {
      if (typeof probability !== "number" || !(probability >= 0 && probability <= 1)) {
        site.fail(`the probability must be a number from 0 to 1, but is ${describe(probability)}`);
      }
      const args = [...expectation(site, value, expected), double.const(probability)];
      return site.b.intrinsic("expect.with.probability", args);
    },
  }),
  assume: row({
    params: ["condition"],
    does: "Promises that an `i1` is true.",
    emit(site, condition: BuiltinOperand): void {
      site.b.intrinsic("assume", [site.scalar(condition, "the condition", c.bool)]);
    },
  }),
  assume_aligned: row({
    params: ["pointer", "align", "offset?"],
    does: "Promises that `pointer` less `offset` is a multiple of `align`, and gives the pointer back.",
    emit(site, input: BuiltinOperand, align: BuiltinConstant, offset?: BuiltinOperand): Value<PointerType> {
      const pointer = site.pointer(input, "the pointer");
      const most = Math.min(MOST_ALIGNMENT, 2 ** (site.target.pointerBits - 1));
      const operands = [
        pointer,
        site.scalar(site.powerOfTwo(align, "the alignment", 1, most), "the alignment", c.size_t),
      ];
      if (offset !== undefined) operands.push(site.scalar(offset, "the offset", c.ptrdiff_t));
      assumeBundle(site, "align", operands);
      return pointer;
    },
  }),
  assume_separate_storage: row({
    params: ["first", "second"],
    does: "Promises that two pointers point into different allocations.",
    emit(site, first: BuiltinOperand, second: BuiltinOperand): void {
      const pointers = [site.pointer(first, "the first pointer"), site.pointer(second, "the second pointer")];
      assumeBundle(site, "separate_storage", pointers);
    },
  }),
  unreachable: row({
    params: [],
    does: "Promises that control never gets here. Ends the block.",
    emit({ b }): void {
      b.unreachable();
    },
  }),
  ...rowsFor(["", ""], { trap: "Stops the program", debugtrap: "Stops in the debugger" }, (effect, intrinsic) =>
    row({
      params: [],
      does: `${effect}. Does not end the block.`,
      emit({ b }): void {
        b.intrinsic(intrinsic);
      },
    }),
  ),
  prefetch: row({
    params: ["pointer", "write?", "locality?"],
    does: "Fetches into the cache. `write` is 0 (the default) or 1; `locality` is 0 to 3 (the default).",
    emit(site, pointer: BuiltinOperand, write: BuiltinConstant | boolean = 0, locality: BuiltinConstant = 3): void {
      const address = site.pointer(pointer, "the pointer");
      const flags = [site.constant(write, "write", 0, 1), site.constant(locality, "the locality", 0, 3), DATA_CACHE];
      site.b.intrinsic("prefetch", [address, ...flags.map((flag) => i32.const(flag))]);
    },
  }),
  ...rowsFor(["", "object_size"], { "": false, dynamic_: true }, (dynamicObjectSize) =>
    row({
      params: ["pointer", "mode"],
      does: "The bytes from a pointer to its object's end, as a `size_t`. If unknown, all ones in modes 0 and 1, and 0 in 2 and 3.",
      emit(site, pointer: BuiltinOperand, mode: BuiltinConstant): Int {
        const passObjectSize = site.constant(mode, "the mode", 0, 3);
        const parameter = { name: undefined, type: c.voidPointer, passObjectSize, dynamicObjectSize };
        return objectSizeArgument(site.b, parameter, pointer, site.pointer(pointer, "the pointer"));
      },
    }),
  ),
};
