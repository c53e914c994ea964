// The rules that an instruction must meet alone: those of ir/typing/, and those that depend on the module.

import { ConstantInt } from "../ir/constants.ts";
import { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import { ORDERING_MASK } from "../ir/instruction-bits.ts";
import { FLAG_BITS, OPCODES } from "../ir/opcodes.ts";
import { scalarOf, type Type } from "../ir/types.ts";
import { instructionViolation } from "../ir/typing/rules.ts";
import type { Checker } from "./checker.ts";
import { isPowerOfTwo } from "./queries/constants.ts";
import { storageViolation } from "./storage.ts";
import type { Violation } from "./violation.ts";

export function ownViolation(checker: Checker, instruction: Instruction): Violation {
  const { info } = instruction;
  const violation = instructionViolation(instruction);
  if (violation !== undefined) return `${info.name}: ${violation}`;
  if (info === OPCODES.alloca) return allocaViolation(checker, instruction);
  if (info === OPCODES.ptrtoaddr) return addressWidthViolation(checker, instruction.operand(0).type, instruction.type);
  return (instruction.bits & ORDERING_MASK) !== 0 && atomicPointerViolation(checker, instruction);
}

const AMDGPU_PRIVATE = 5;

function allocaViolation(checker: Checker, alloca: Instruction): Violation {
  const type = alloca.detail as Type;
  if ((alloca.bits & FLAG_BITS.swifterror) !== 0) {
    const isSingle = alloca.first instanceof ConstantInt && alloca.first.unsigned === 1n;
    if (type.kind !== "pointer" || !isSingle) return "a swifterror alloca must hold a single pointer";
  }
  if (checker.isForAmdGpu && alloca.type.addressSpace !== AMDGPU_PRIVATE) {
    return `on AMD's GPUs an alloca must be in addrspace(${AMDGPU_PRIVATE})`;
  }
  return storageViolation(checker, type, "stack");
}

/** The width of a pointer comes from the data layout, which the typing rules do not see. */
function atomicPointerViolation(checker: Checker, access: Instruction): Violation {
  if (access.info === OPCODES.fence) return undefined;
  const type: Type =
    access.info === OPCODES.load ? access.type : access.operand(access.info === OPCODES.store ? 0 : 1).type;
  if (scalarOf(type).kind !== "pointer") return undefined;
  const bits = checker.module.workingLayout.sizeInBits(type);
  return (
    (bits < 8 || !isPowerOfTwo(bits)) &&
    `the size of an atomic access must be a power of two in whole bytes, not ${bits} bits`
  );
}

/** What is wrong with an integer type that does not have the width of a pointer's address. */
export function addressWidthViolation(checker: Checker, pointers: Type, integers: Type): Violation {
  const pointer = scalarOf(pointers);
  if (pointer.kind !== "pointer") return undefined;
  const wanted = checker.module.workingLayout.indexType(pointer.addressSpace);
  return (
    scalarOf(integers) !== wanted &&
    `the integer must be as wide as the index of ${pointer}: ${wanted}, not ${integers}`
  );
}

/** What is wrong with an instruction whose operand at `index` is a swifterror alloca or parameter. */
export function swiftErrorViolation(user: Instruction, index: number): Violation {
  if (user.info === OPCODES.load || (user.info === OPCODES.store && index === 1)) return undefined;
  if (user.isCall) {
    if (index === 0 || index > user.site.argumentCount) return undefined;
    const { callee } = user;
    const declared = callee instanceof IRFunction && callee.attributes.param(index - 1).has("swifterror");
    if (declared || user.attributes.param(index - 1).has("swifterror")) return undefined;
  }
  return "a swifterror value can only be loaded from, stored to, or passed as a swifterror argument";
}
