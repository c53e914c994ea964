import {
  AttributeList,
  arrayType,
  Builder,
  blockAddress,
  formatValue,
  hasUses,
  i1,
  i8,
  i32,
  metadataTuple,
  ptr,
  replaceAllUses,
  usesOf,
  verify,
} from "irsmith";
import { expect, test } from "vitest";
import { define, x86Module } from "../support/building.ts";

const unary = { returns: i32, params: { x: i32 } };

test("uses follow edits made after the index was built", () => {
  const fn = define(unary, (b, x) => b.ret(b.mul(b.add(x, 0, "same"), x, "square")));
  const [same, square] = fn.instructions;
  const [x] = fn.params;
  expect(usesOf(x).map(({ user }) => user)).toEqual([same, square]);

  const b = new Builder(fn.module);
  b.positionBefore(square);
  square.setOperand(1, b.sub(same, 1, "less"));
  square.moveAfter(square.previous);
  expect(usesOf(x)).toHaveLength(1);
  expect(() => same.erase()).toThrow(/Cannot erase %same: it is still used by/);

  replaceAllUses(same, x);
  same.erase();
  expect(hasUses(x)).toBe(true);
  expect(fn.instructions.map(formatValue)).toEqual([
    "%less = sub i32 %x, 1",
    "%square = mul i32 %x, %less",
    "ret i32 %square",
  ]);
});

test("an instruction that moves is listed once", () => {
  const fn = define(unary, (b, x) => b.ret(b.add(b.add(x, 1), b.add(x, 2))));
  const [first, second] = fn.instructions;
  expect(usesOf(fn.params[0])).toHaveLength(2);
  second.moveBefore(first);
  expect(fn.instructions.slice(0, 2)).toEqual([second, first]);
  expect(usesOf(fn.params[0])).toHaveLength(2);
});

test("a global is replaced in code, constants and metadata", () => {
  const module = x86Module();
  const old = module.variable("old", i32, { initializer: 1 });
  const fresh = module.variable("fresh", i32, { initializer: 2 });
  const inside = new Builder(module).gep(i8, old, [1]);
  const table = arrayType(ptr, 2);
  module.variable("table", table, { initializer: table.const([old, inside]) });
  module.addNamedMetadata("notes", metadataTuple([old]));
  module.define("f", { returns: i32 }, (b) => b.ret(b.load(i32, old)));

  expect(() => old.erase()).toThrow("still used");
  replaceAllUses(old, fresh);
  old.erase();
  expect(String(module)).not.toContain("@old");
  expect(String(module).match(/@fresh/g)).toHaveLength(5);
  expect(verify(module)).toEqual([]);
});

test("a replacement must have the same type", () => {
  const fn = define(unary, (b, x) => b.ret(x));
  expect(() => replaceAllUses(fn.params[0], i8.const(1))).toThrow("type i32 cannot become a value of type i8");
});

test("splitting and erasing blocks keeps phis right", () => {
  const fn = define({ returns: i32, params: [i1, i32] }, (b, condition, x) => {
    b.ret(
      b.ifValue(
        condition,
        () => b.add(b.add(x, 1), 2),
        () => b.mul(x, 3),
      ),
    );
  });
  const [entry, then, otherwise, end] = fn.blocks;
  const tail = then.splitBefore(then.instructions[1], "tail");
  expect(end.predecessors).toEqual([tail, otherwise]);
  expect(verify(fn)).toEqual([]);

  expect(() => otherwise.erase()).toThrow("still used by br");
  entry.terminator.setOperand(2, then);
  otherwise.erase();
  expect(end.first.incoming.map(([, block]) => block)).toEqual([tail]);
  expect(verify(fn)).toEqual([]);
});

test.each([3, 64, 66, 300])("a phi of %i blocks keeps the right entries as they go", (width) => {
  const fn = define(unary, (b, x) => {
    const end = b.addBlock("end");
    const entries = [];
    for (let index = 0; index < width; index++) {
      // Every third block has two edges to the phi.
      const block = b.addBlock();
      b.at(block, () => b.switch(x, end, index % 3 === 0 ? [[0, end]] : []));
      const entry = [b.add(x, index), block];
      entries.push(...(index % 3 === 0 ? [entry, entry] : [entry]));
    }
    b.ret(x);
    b.positionAtEnd(end);
    b.ret(b.phi(i32, entries));
  });
  const [, end, ...arms] = fn.blocks;
  const phi = end.first;
  const values = fn.entry.instructions;
  const numbered = () => phi.incoming.map(([value, block]) => [values.indexOf(value), arms.indexOf(block)]);
  let expected = numbered();
  for (let step = 0; step < width; step++) {
    const index = (step * 7 + width - 1) % width;
    if (step % 2 === 0) phi.removeIncoming(arms[index]);
    else arms[index].erase();
    expected = expected.filter(([, block]) => block !== index);
    expect(width === 3 ? numbered() : numbered().sort(([a], [b]) => a - b)).toEqual(expected);
    expect(hasUses(values[index])).toBe(false);
    expect(values.reduce((count, value) => count + usesOf(value).length, 0)).toBe(expected.length);
  }
  expect(() => phi.removeIncoming("end")).toThrow(/removeIncoming.*a block/);
});

test("allocas that are added while editing come before their uses", () => {
  const fn = define(unary, (b, x) => {
    for (let index = 0; index < 400; index++) b.variable(x);
    b.ret(x);
  });
  for (const instruction of fn.instructions) {
    const b = new Builder(fn.module);
    b.positionBefore(instruction);
    b.variable(fn.params[0]);
  }
  expect(fn.instructions.filter(({ opcode }) => opcode === "alloca")).toHaveLength(1201);
  expect(verify(fn)).toEqual([]);
});

test("a block whose address is taken is in use", () => {
  const fn = define({}, (b) => b.at(b.addBlock("target"), () => b.ret()));
  const target = fn.blocks[1];
  fn.module.variable("address", ptr, { initializer: blockAddress(target) });
  expect(() => target.erase()).toThrow("still used by a constant");
});

test("every value of a long function can be replaced", () => {
  const fn = define(unary, (b, x) => b.ret(Array.from({ length: 50_000 }).reduce((value) => b.add(value, 0), x)));
  for (const instruction of fn.instructions.slice(0, -1)) {
    replaceAllUses(instruction, instruction.operand(0));
    instruction.erase();
  }
  expect(fn.instructions.map(formatValue)).toEqual(["ret i32 %x"]);
});

test("a member of another opcode throws", () => {
  const [ret] = define(unary, (b, x) => b.ret(x)).instructions;
  expect(() => ret.predicate).toThrow("The instruction ret has no predicate");
  expect(() => ret.setFlag("nsw")).toThrow("flag of ret");
});

test("adding attributes gives the added list itself if that has them all, so that calls can share it", () => {
  const all = AttributeList.from({ function: { nounwind: true }, params: [{ signext: true }] });
  const some = all.without("nounwind");
  expect(some.with(all)).toBe(all);
  expect(String(all.with(some).function)).toBe("nounwind");
  expect(String(some.with({ params: [{ noundef: true }] }).param(0))).toBe("noundef signext");
});
