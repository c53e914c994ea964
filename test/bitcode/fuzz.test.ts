import { type Module, parseModule, SourceError, verify, writeBitcode } from "irsmith";
import { expect, test } from "vitest";
import { RecordWriter } from "../../src/bitcode/write/record-writer.ts";
import { textFixtures } from "../support/text-fixtures.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 80);

function seeded(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Gives whether the bytes are read as a module. */
function survives(bytes: Uint8Array): boolean {
  let module: Module;
  try {
    module = parseModule(bytes);
  } catch (error) {
    if (error instanceof SourceError && error.position.byteOffset <= bytes.length) return false;
    throw error;
  }
  verify(module);
  String(module);
  writeBitcode(module);
  return true;
}

test.each(textFixtures)("bit flips in $name end in a module or a positioned error", ({ text }) => {
  const original = writeBitcode(parseModule(text));
  const random = seeded(SEED);
  let accepted = 0;
  for (let run = 0; run < RUNS; run++) {
    const bytes = original.slice();
    for (let count = 1 + random(2); count > 0; count--)
      bytes[4 + random(bytes.length - 4)] ^= random(4) === 0 ? random(256) : 1 << random(8);
    if (survives(bytes)) accepted++;
  }
  expect(accepted).toBeGreaterThan(0);
  expect(accepted).toBeLessThan(RUNS);
});

// A flipped bit mostly derails the stream. A wrong operand in a sound stream reaches the checks behind that.
test.each(textFixtures)("wrong operands in $name end in a module or a positioned error", ({ text }) => {
  const module = parseModule(text);
  const random = seeded(SEED);
  const { push } = RecordWriter.prototype;
  let pushed = 0;
  let victim = -1;
  const corrupt = (value: number) =>
    [value + 1, value - 1, 0, random(64), random(64), -1, 2 ** 31 - 1, value ^ (1 << random(32))][random(8)];
  const write = () => {
    RecordWriter.prototype.push = function (value) {
      push.call(this, pushed++ === victim ? corrupt(value) : value);
    };
    pushed = 0;
    try {
      return writeBitcode(module);
    } finally {
      RecordWriter.prototype.push = push;
    }
  };
  write();
  const total = pushed;
  let accepted = 0;
  for (let run = 0; run < RUNS; run++) {
    victim = random(total);
    if (survives(write())) accepted++;
  }
  expect(accepted).toBeGreaterThan(0);
  expect(accepted).toBeLessThan(RUNS);
});

test("a file that is cut short is refused, wherever it is cut", () => {
  const bytes = writeBitcode(parseModule("@g = global i32 1\ndefine ptr @f() { ret ptr @g }"));
  for (let length = 4; length < bytes.length; length++) expect(survives(bytes.subarray(0, length))).toBe(false);
  expect(() => parseModule(bytes.subarray(0, 100), { file: "cut.bc" })).toThrow(
    /^cut\.bc: error: .* cut short \(at byte \d+\)$/,
  );
});
