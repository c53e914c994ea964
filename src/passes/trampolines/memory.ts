// The memory that trampolines live in, and what can write to it.
import { ConstantInt } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { usesOf } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";

export const INIT = "llvm.init.trampoline";
export const ADJUST = "llvm.adjust.trampoline";

/** The `memory` attribute has two bits for each kind of place, of which the upper allows writes. */
const WRITE_BITS = 0xaaaa;
const WRITERS = new Set(["store", "atomicrmw", "cmpxchg", "fence", "va_arg", "catchpad", "catchret"]);
/** How far to follow an address back to its object. Giving up only leaves a call as it is. */
const MAX_STEPS = 16;

export function calleeName(value: Value): string {
  return value instanceof Instruction && value.isCall && value.callee instanceof IRFunction ? value.callee.name : "";
}

function isAlloca(value: Value): boolean {
  return value instanceof Instruction && value.opcode === "alloca";
}

/** Whether an instruction gives the same address as its first operand. */
function keepsAddress(value: Instruction): boolean {
  if (value.type.kind !== "pointer") return false;
  if (value.opcode === "bitcast" || value.opcode === "addrspacecast") return true;
  const isZero = (index: Value): boolean => index instanceof ConstantInt && index.signed === 0n;
  return value.opcode === "getelementptr" && value.operands.slice(1).every(isZero);
}

function followBack(pointer: Value, passes: (step: Instruction) => boolean): Value {
  let value = pointer;
  for (let steps = 0; steps < MAX_STEPS && value instanceof Instruction && passes(value); steps++)
    value = value.operand(0);
  return value;
}

export function withoutCasts(pointer: Value): Value {
  return followBack(pointer, keepsAddress);
}

function objectOf(pointer: Value): Value {
  return followBack(pointer, (step) => step.opcode === "getelementptr" || keepsAddress(step));
}

/** An alloca that nothing but the trampoline intrinsics can reach. */
export interface PrivateSlot {
  readonly inits: Instruction[];
  readonly adjusts: Instruction[];
  /** The alloca, its casts and its lifetime markers, each before its users. */
  readonly scaffolding: Instruction[];
}

export function privateSlot(memory: Value): PrivateSlot | undefined {
  if (!(memory instanceof Instruction) || !isAlloca(memory)) return undefined;
  const slot: PrivateSlot = { inits: [], adjusts: [], scaffolding: [memory] };
  for (const address of slot.scaffolding) {
    for (const { user, index } of usesOf(address)) {
      if (!(user instanceof Instruction)) return undefined;
      const name = calleeName(user);
      if (name === INIT && index === 1) slot.inits.push(user);
      else if (name === ADJUST && index === 1) slot.adjusts.push(user);
      else if (name.startsWith("llvm.lifetime.") || keepsAddress(user)) slot.scaffolding.push(user);
      else return undefined;
    }
  }
  // An init whose address is too far from the alloca to be traced back would be overlooked.
  return slot.inits.every((init) => withoutCasts(init.operand(1)) === memory) ? slot : undefined;
}

/** Whether an instruction may change the bytes at `memory`. */
export function mayOverwrite(instruction: Instruction, memory: Value): boolean {
  if (instruction.isCall) {
    const { callee } = instruction;
    const sites = callee instanceof IRFunction ? [instruction, callee] : [instruction];
    const effects = sites.map((site) => Number(site.attributes.function.get("memory") ?? WRITE_BITS));
    return calleeName(instruction) !== ADJUST && effects.every((bits) => (bits & WRITE_BITS) !== 0);
  }
  if (instruction.ordering !== undefined || instruction.hasFlag("volatile")) return true;
  if (instruction.opcode !== "store") return WRITERS.has(instruction.opcode);
  const [written, kept] = [objectOf(instruction.operand(1)), objectOf(memory)];
  const isApart = isAlloca(written) && written !== kept && (!(kept instanceof Instruction) || kept.opcode === "alloca");
  return !isApart;
}
