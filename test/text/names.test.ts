import fc from "fast-check";
import { i32, Module, parseModule, writeBitcode } from "irsmith";
import { expect, test } from "vitest";

// Names of up to 16 plain characters take one path through the writers, and all others another.
const NAMES = [
  "",
  "a",
  "a.1",
  "1a",
  "a b",
  "é",
  "x-y",
  "sixteen.letters.",
  "sixteen.letters_",
  "seventeen.letters",
  "eight.ch",
];

function moduleWith(names) {
  const module = new Module("names");
  for (const symbol of ["f", "g"]) {
    module.define(symbol, { returns: i32, params: [i32] }, (b, first) => {
      let value = first;
      for (const name of names) {
        const next = b.addBlock(name);
        b.br(next);
        b.positionAtEnd(next);
        value = b.add(value, first, name);
      }
      b.ret(value);
    });
  }
  return module;
}

const localsOf = (module) => module.functions.flatMap((fn) => [...fn.blocks, ...fn.instructions]);
const namesOf = (module) => localsOf(module).map(({ name }) => name);

test("any names come back from text and bitcode, made unique but with their stems", () => {
  const property = fc.property(fc.array(fc.constantFrom(...NAMES), { maxLength: 200, size: "max" }), (names) => {
    const module = moduleWith(names);
    const given = namesOf(module);
    const [text, bitcode] = [parseModule(String(module)), parseModule(writeBitcode(module))];
    expect(namesOf(module)).toEqual(given);
    expect(namesOf(bitcode)).toEqual(namesOf(text));
    expect(namesOf(text).filter((name, at) => name !== given[at] && !name.startsWith(`${given[at]}.`))).toEqual([]);
    const additions = text.functions[1].instructions.filter(({ opcode }) => opcode === "add");
    expect(additions.slice(1).every((addition, at) => addition.operand(0) === additions[at])).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("numbers of every length are printed right, wherever the output's buffer ends", () => {
  const numbers = Array.from({ length: 9000 }, (_, at) => (10 ** (at % 10) + (at % 3) - 1 + (at >> 5) * 7) % 2 ** 31);
  const module = new Module("numbers");
  module.define("f", { params: { x: i32 } }, (b, x) => {
    for (const number of numbers) b.add(x, number);
  });
  const lines = String(module).match(/^ {2}%.*/gm);
  expect(lines).toEqual(numbers.map((number, at) => `  %${at} = add i32 %x, ${number}`));
});
