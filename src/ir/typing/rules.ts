// The typing rules of instructions, written once for the builder, the readers and the verifier. A rule returns an error
// message with the likely fix, or undefined. Rules see one instruction; checks that need the whole function are in
// verify/.
//
// To check operands before creating the instruction, call the `isPlain…` predicate next to the rule. True means that
// the rule is satisfied; false means that the full rule must be run. test/ir/typing.test.ts checks that they agree.

import type { Instruction } from "../instruction.ts";
import { type Form, OPCODES } from "../opcodes.ts";
import { scalarOf, type Type } from "../types.ts";
import type { Value } from "../value.ts";
import {
  aggregateViolation,
  binaryViolation,
  castViolation,
  domainViolation,
  laneViolation,
  selectViolation,
  shuffleViolation,
} from "./computing.ts";
import {
  blocksViolation,
  branchViolation,
  callViolation,
  catchSwitchViolation,
  landingPadViolation,
  padViolation,
  phiViolation,
  returnViolation,
  switchViolation,
} from "./control.ts";
import {
  allocaViolation,
  atomicRmwViolation,
  cmpxchgViolation,
  gepViolation,
  loadViolation,
  storeViolation,
} from "./memory.ts";
import { pointerViolation, typeViolation, type Violation, valueViolation } from "./operands.ts";

const RULES: Record<Form, (instruction: Instruction) => Violation> = {
  binary: binaryViolation,
  compare: binaryViolation,
  unary: (it) => (it.info.domain === undefined ? valueViolation("the operand", it.type) : domainViolation(it, it.type)),
  cast: (it) => castViolation(it.info.name, (it.first as Value).type, it.type),
  alloca: allocaViolation,
  load: loadViolation,
  store: storeViolation,
  getelementptr: (it) => gepViolation(it.detail as Type, it.first as Value, it.operandsFrom(1)),
  fence: ({ ordering }) =>
    ordering === "unordered" || ordering === "monotonic" ? `it cannot be ${ordering}` : undefined,
  cmpxchg: cmpxchgViolation,
  atomicrmw: atomicRmwViolation,
  phi: phiViolation,
  select: selectViolation,
  call: callViolation,
  va_arg: (it) => (it.type.kind === "void" || it.type.kind === "function" ? `it cannot give ${it.type}` : undefined),
  extractelement: (it) => laneViolation(it.operand(0), it.operand(1)),
  insertelement: (it) =>
    laneViolation(it.operand(0), it.operand(2)) ?? typeViolation("the element", it.operand(1), scalarOf(it.type)),
  shufflevector: (it) => shuffleViolation(it.operand(0), it.operand(1), it.operand(2)),
  extractvalue: aggregateViolation,
  insertvalue: aggregateViolation,
  ret: (it) => it.block && returnViolation(it.first, it.block.function.functionType.returns),
  br: branchViolation,
  switch: switchViolation,
  indirectbr: (it) => pointerViolation("the address", it.operand(0)) ?? blocksViolation(it, 1),
  unreachable: () => undefined,
  resume: (it) => valueViolation("the exception", it.operand(0).type),
  landingpad: landingPadViolation,
  catchswitch: catchSwitchViolation,
  pad: (it) =>
    it.opcode === "catchpad"
      ? padViolation("the parent", it.operand(0), ["catchswitch"], false)
      : padViolation("the parent", it.operand(0), ["catchpad", "cleanuppad"], true),
  catchret: (it) => padViolation("what it leaves", it.operand(0), ["catchpad"], false) ?? blocksViolation(it, 1),
  cleanupret: (it) => padViolation("what it leaves", it.operand(0), ["cleanuppad"], false) ?? blocksViolation(it, 1),
};

const OPCODE_RULES = Object.values(OPCODES).map(({ form }) => RULES[form]);

/** What is wrong with an instruction's operands, if anything. Its result type is taken to be the right one for them. */
export function instructionViolation(instruction: Instruction): Violation {
  return OPCODE_RULES[instruction.info.index](instruction);
}
