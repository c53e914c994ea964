// The typing rules of instructions, written once for the builder, the readers and the verifier. A rule gives what is
// wrong, with the likely fix, or undefined. Rules see one instruction; what needs the whole function is in verify/.
//
// A caller that wants an answer before it has made the instruction asks an `isPlain…` predicate, which stands beside its
// rule. True means that the rule is met; false means "ask the rule". test/ir/typing.test.ts holds them to that.

import type { Instruction } from "../instruction.ts";
import { type Form, OPCODES } from "../opcodes.ts";
import { scalarOf, type Type } from "../types.ts";
import type { Value } from "../value.ts";
import {
  aggregateFault,
  binaryFault,
  castFault,
  domainFault,
  laneFault,
  selectFault,
  shuffleFault,
} from "./computing.ts";
import {
  blocksFault,
  branchFault,
  callFault,
  catchSwitchFault,
  landingPadFault,
  padFault,
  phiFault,
  returnFault,
  switchFault,
} from "./control.ts";
import { allocaFault, atomicRmwFault, cmpxchgFault, gepFault, loadFault, storeFault } from "./memory.ts";
import { type Fault, pointerFault, typeFault, valueFault } from "./operands.ts";

const RULES: Record<Form, (instruction: Instruction) => Fault> = {
  binary: binaryFault,
  compare: binaryFault,
  unary: (it) => (it.info.domain === undefined ? valueFault("the operand", it.type) : domainFault(it, it.type)),
  cast: (it) => castFault(it.info.name, (it.first as Value).type, it.type),
  alloca: allocaFault,
  load: loadFault,
  store: storeFault,
  getelementptr: (it) => gepFault(it.detail as Type, it.first as Value, it.operandsFrom(1)),
  fence: ({ ordering }) =>
    ordering === "unordered" || ordering === "monotonic" ? `it cannot be ${ordering}` : undefined,
  cmpxchg: cmpxchgFault,
  atomicrmw: atomicRmwFault,
  phi: phiFault,
  select: selectFault,
  call: callFault,
  va_arg: (it) => (it.type.kind === "void" || it.type.kind === "function" ? `it cannot give ${it.type}` : undefined),
  extractelement: (it) => laneFault(it.operand(0), it.operand(1)),
  insertelement: (it) =>
    laneFault(it.operand(0), it.operand(2)) ?? typeFault("the element", it.operand(1), scalarOf(it.type)),
  shufflevector: (it) => shuffleFault(it.operand(0), it.operand(1), it.operand(2)),
  extractvalue: aggregateFault,
  insertvalue: aggregateFault,
  ret: (it) => it.block && returnFault(it.first, it.block.function.functionType.returns),
  br: branchFault,
  switch: switchFault,
  indirectbr: (it) => pointerFault("the address", it.operand(0)) ?? blocksFault(it, 1),
  unreachable: () => undefined,
  resume: (it) => valueFault("the exception", it.operand(0).type),
  landingpad: landingPadFault,
  catchswitch: catchSwitchFault,
  pad: (it) =>
    it.opcode === "catchpad"
      ? padFault("the parent", it.operand(0), ["catchswitch"], false)
      : padFault("the parent", it.operand(0), ["catchpad", "cleanuppad"], true),
  catchret: (it) => padFault("what it leaves", it.operand(0), ["catchpad"], false) ?? blocksFault(it, 1),
  cleanupret: (it) => padFault("what it leaves", it.operand(0), ["cleanuppad"], false) ?? blocksFault(it, 1),
};

const OPCODE_RULES = Object.values(OPCODES).map(({ form }) => RULES[form]);

/** What is wrong with an instruction's operands, if anything. Its result type is taken to be the right one for them. */
export function instructionFault(instruction: Instruction): Fault {
  return OPCODE_RULES[instruction.info.index](instruction);
}
