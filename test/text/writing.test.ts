// Printing, verifying and writing bitcode change nothing, and are right whatever a sink does in the middle of them.
import {
  controlFlowDot,
  formatValue,
  i32,
  Module,
  namedStruct,
  parseModule,
  printModule,
  verify,
  writeBitcode,
} from "irsmith";
import { describe, expect, test } from "vitest";
import { Numbering } from "../../src/analysis/numbering.ts";
import { textFixtures } from "../support/text-fixtures.ts";

/** Repeated names, numbered values, blocks and metadata, over many pieces of output. */
function longModule() {
  const steps = Array.from(
    { length: 400 },
    (_, at) => `%${at + 1} = add i32 %${at}, ${at}, !note !${at}\nbr label %b${at}\nb${at}:`,
  );
  const nodes = steps.map((_, at) => `!${at} = !{i32 ${at}, !${Math.floor(at / 2)}}`);
  const body = `entry:\n${steps.join("\n")}\nret i32 %400`;
  const functions = ["f", "g", "h"].map((name) => `define i32 @${name}(i32 %0) {\n${body}\n}`);
  const module = parseModule([...functions, ...nodes].join("\n"));
  for (const [at, block] of module.functions.flatMap((fn) => fn.blocks).entries())
    if (at % 3 === 0) block.name = "same";
  return module;
}

const READERS = {
  verify,
  writeBitcode,
  toString: String,
  forOlderLlvm: (module) => module.toString({ llvm: 16 }),
  formatValue: (module) => formatValue(module.functions[0].entry.first),
  controlFlowDot: (module) => controlFlowDot(module.functions[0]),
};

describe.each(Object.entries(READERS))("%s", (_, read) => {
  test("renames nothing, even in a function with an error", () => {
    const module = new Module("m");
    const fn = module.define("f", { returns: i32, params: { t: i32 } }, (b, x) => {
      b.ret(["t", "t", "a\0b", "long".repeat(400)].reduce((sum, name) => b.add(sum, 1, name), x));
    });
    fn.instructions[0].moveAfter(fn.instructions[1]);
    const names = () => fn.instructions.map(({ name }) => name);
    const before = names();
    read(module);
    expect(names()).toEqual(before);
  });

  test("inside a sink leaves both results right", () => {
    const module = longModule();
    const [text, result] = [String(module), read(module)];
    const pieces = [];
    printModule(module, (bytes) => {
      pieces.push(bytes);
      expect(read(module)).toEqual(result);
    });
    expect(pieces.length).toBeGreaterThan(2);
    expect(Buffer.concat(pieces).toString()).toBe(text);
  });
});

test("the verifier's messages tell values of one name apart, as the text does", () => {
  const module = new Module("m");
  const fn = module.define("f", { returns: i32, params: { t: i32 } }, (b, x) => b.ret(b.add(b.add(x, 1, "t"), 2, "t")));
  fn.instructions[0].moveAfter(fn.instructions[1]);
  expect(String(verify(module)[0])).toMatch(/%t\.2 is used before it is defined.*\n {2}%t\.1 = add i32 %t\.2, 2/);
});

test.each(textFixtures)("the kept pieces of $name are its text", ({ text }) => {
  const module = parseModule(text);
  const pieces = [];
  printModule(module, (bytes) => pieces.push(bytes));
  expect(Buffer.concat(pieces).toString()).toBe(String(module));
});

test("reuseBuffer gives every piece in one buffer", () => {
  const buffers = new Set();
  let text = "";
  const sink = (bytes) => {
    buffers.add(bytes.buffer);
    text += Buffer.from(bytes);
  };
  printModule(longModule(), sink, { reuseBuffer: true });
  expect([buffers.size, text]).toEqual([1, String(longModule())]);
});

test("an erased global is never written as its namesake", () => {
  const module = parseModule("@g = global i32 1\n@h = global i32 2\n@p = global ptr @h");
  const old = module.getVariable("g");
  old.erase();
  module.variable("g", i32, { initializer: 3 });
  module.getVariable("p").initializer = old;
  expect(String(module)).toContain("@p = global ptr <badref>@g");
  expect(() => writeBitcode(module)).toThrow("@g is used, but was erased");
  expect(verify(module).map(String).join()).toContain("@g was erased");
});

test("two numberings of the same objects both stay right", () => {
  const blocks = longModule().functions[0].blocks.slice(0, 6);
  const outer = new Numbering("block");
  for (const block of blocks.slice(0, 3)) outer.add(block);
  const inner = new Numbering("block");
  for (const block of blocks.toReversed()) inner.add(block);
  expect(blocks.map((block) => outer.indexOf(block))).toEqual([0, 1, 2, -1, -1, -1]);
  outer.add(blocks[5]);
  expect(blocks.map((block) => outer.indexOf(block))).toEqual([0, 1, 2, -1, -1, 3]);
  expect(blocks.map((block) => inner.indexOf(block))).toEqual([5, 4, 3, 2, 1, 0]);
});

test("in a large module, a struct is defined before the first function that uses it, however long that is", () => {
  const module = new Module("m");
  for (let index = 0; index < 1000; index++) module.define(`f${index}`, {}, () => undefined);
  for (const length of [1, 30, 300, 9000]) {
    module.define(`g${length}`, {}, (b) => {
      for (let step = 0; step < length; step++) b.alloca(i32);
      b.alloca(namedStruct("Outer", [namedStruct(`Inner${length}`, [i32])]));
    });
  }
  const text = String(module);
  expect(text.match(/^(%\S+|define void @g\d+)/gm).slice(0, 6)).toEqual([
    "%Outer",
    "%Inner1",
    "define void @g1",
    "%Outer.1",
    "%Inner30",
    "define void @g30",
  ]);
  const lengths = (it) => it.functions.map((fn) => fn.instructions.length);
  expect(lengths(parseModule(text))).toEqual(lengths(module));
});
