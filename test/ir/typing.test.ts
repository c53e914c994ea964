// A quick predicate may say yes only where its full rule does.
import { parseModule, SourceError } from "irsmith";
import { expect, test } from "vitest";
import { Instruction } from "../../src/ir/instruction.ts";
import { canCast, isPlainOperation } from "../../src/ir/typing/computing.ts";
import { isPlainArgument, isPlainCondition, isPlainPhi, isPlainReturn } from "../../src/ir/typing/control.ts";
import { isPlainAccess, isPlainAlloca, isPlainGep } from "../../src/ir/typing/memory.ts";
import { instructionViolation } from "../../src/ir/typing/rules.ts";
import { textFixtures } from "../support/text-fixtures.ts";
import { verifierCases } from "../support/verifier-cases.ts";

const operation = ({ info, first, second }) => isPlainOperation(info, first.type, second.type);
const areBlocks = (values) => values.every(({ kind }) => kind === "block");

/** By form: the predicate, together with what its callers ensure by the way in which they make the instruction. */
const QUICK = {
  binary: operation,
  compare: operation,
  cast: ({ opcode, first, type }) => canCast(opcode, first.type, type),
  load: ({ type, first, bits }) => isPlainAccess(type, first.type, bits),
  store: ({ first, second, bits }) => isPlainAccess(first.type, second.type, bits),
  alloca: ({ elementType, first }) => isPlainAlloca(elementType, first.type),
  getelementptr: (it) => it.operandCount === 2 && isPlainGep(it.elementType, it.first, it.second),
  phi: ({ type, bits, incoming }) =>
    isPlainPhi(type, bits) && incoming.every(([value, block]) => value.type === type && areBlocks([block])),
  ret: ({ first, block }) => first !== null && isPlainReturn(first.type, block.function.functionType.returns),
  br: ({ operands: [condition, ...blocks] }) =>
    blocks.length > 0 && areBlocks(blocks) && isPlainCondition(condition.type),
  call: (it) =>
    it.opcode === "call" &&
    it.callee.type.kind === "pointer" &&
    it.args.every(({ type }, index) => isPlainArgument(it.functionType, index, type)),
};

function fixtureInstructions() {
  return [...textFixtures, ...verifierCases()].flatMap(({ text }) => {
    try {
      return parseModule(text).functions.flatMap((fn) => fn.instructions);
    } catch (error) {
      if (error instanceof SourceError) return [];
      throw error;
    }
  });
}

/** The instruction, and copies of it in which a value of every other type takes the place of each operand. */
function* variations(original, strangers) {
  yield original;
  const { info, type, operands, detail, bits, block } = original;
  for (const index of operands.keys()) {
    for (const stranger of strangers) {
      yield Object.assign(Instruction.of(info, type, operands.with(index, stranger), detail, bits), { block });
    }
  }
}

test("quick predicates agree with the full rules on every fixture, and on wrong operands", () => {
  const instructions = fixtureInstructions();
  const strangers = [
    ...new Map(instructions.flatMap((it) => [it, ...it.operands]).map((it) => [it.type, it])).values(),
  ];
  const accepted = new Set();
  const wronglyAccepted = [];
  let refusals = 0;
  for (const original of instructions) {
    const { form } = original.info;
    for (const instruction of form in QUICK ? variations(original, strangers) : []) {
      if (!QUICK[form](instruction)) refusals++;
      else if (instructionViolation(instruction) === undefined) accepted.add(form);
      else wronglyAccepted.push(`${instruction.opcode}: ${instructionViolation(instruction)}`);
    }
  }
  expect(wronglyAccepted).toEqual([]);
  expect([...accepted].sort()).toEqual(Object.keys(QUICK).sort());
  expect(refusals).toBeGreaterThan(10_000);
});
