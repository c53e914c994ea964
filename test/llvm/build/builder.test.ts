import {
  arrayType,
  Builder,
  DataLayout,
  double,
  fp128,
  getTarget,
  half,
  i1,
  i8,
  i64,
  i128,
  intType,
  Module,
  ptr,
  structType,
  targetNames,
  vectorType,
  verify,
} from "irsmith";
import { run } from "irsmith/run";
import { expect, test } from "vitest";
import { OPCODES } from "../../../src/ir/opcodes.ts";
import { everyInstruction } from "../../support/every-instruction.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { randomPrograms } from "../../support/random-programs.ts";
import { canonical, tool } from "../../support/tools.ts";

const lines = (text) => text.split("\n").filter((line) => line !== "" && !line.startsWith(";"));

test("every instruction can be built, and is printed as LLVM prints it", () => {
  const module = everyInstruction();
  const used = new Set(module.functions.flatMap((fn) => fn.instructions.map(({ opcode }) => opcode)));
  expect([...used].sort()).toEqual(Object.keys(OPCODES).sort());
  expect(verify(module)).toEqual([]);
  expect(lines(String(module))).toEqual(lines(canonical(String(module))));
});

test("LLVM accepts random programs, and they give the values computed in TypeScript", async () => {
  const { module, expected } = randomPrograms(2, 300);
  expect(lines(canonical(String(module)))).toEqual(lines(String(module)));
  expect((await run(module, { engine: "clang", capture: true })).stdout).toBe(expected);
});

test.each(targetNames.filter((name) => !name.startsWith("spir")))("sizes and offsets on %s are LLVM's", (name) => {
  const leaves = [
    i1,
    intType(24),
    i64,
    intType(65),
    i128,
    half,
    double,
    fp128,
    ptr,
    vectorType(i8, 3),
    vectorType(double, 4),
    vectorType(i1, 9),
  ];
  const types = leaves.flatMap((leaf) => [
    leaf,
    arrayType(leaf, 3),
    structType([leaf, i8]),
    structType([i8, leaf], { packed: true }),
  ]);
  const module = new Module("sizes", { target: name });
  const b = new Builder(module);
  const layout = new DataLayout(getTarget(name).dataLayout);
  const expected = types.flatMap((type) => [layout.sizeOf(type), layout.offsetOf(structType([i8, type]), 1)]);
  const addresses = types.flatMap((type) => [
    b.gep(type, ptr.null(), [1]),
    b.gep(structType([i8, type]), ptr.null(), [0, 1]),
  ]);
  for (const [index, address] of addresses.entries())
    module.variable(`v${index}`, i64, { initializer: b.ptrtoint(address, i64) });
  const folded = tool(llvmTool("opt"), ["-S", "-passes=globalopt"], { input: String(module) }).stdout;
  expect([...folded.matchAll(/global i64 (\d+)/g)].map(([, size]) => Number(size))).toEqual(expected);
});
