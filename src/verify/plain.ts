// Most instructions are arithmetic, accesses and branches on values that the walk has passed. One look at each operand
// shows that they meet every rule. Whatever that leaves in doubt goes to the rules themselves, so this finds no faults.

import { type ControlFlowGraph, NONE } from "../analysis/control-flow.ts";
import { type DominatorTree, MASK_BITS } from "../analysis/dominators.ts";
import { Block } from "../ir/block.ts";
import { ConstantFloat, ConstantInt } from "../ir/constants.ts";
import { Argument, type IRFunction } from "../ir/function.ts";
import { Instruction, ORDERING_MASK } from "../ir/instruction.ts";
import { newStamp } from "../ir/metadata.ts";
import { FLAG_BITS, OPCODES } from "../ir/opcodes.ts";
import { i1, isScalar, ptr, type Type } from "../ir/types.ts";
import { castFault } from "../ir/typing.ts";
import type { Value } from "../ir/value.ts";

/** Whether the uses of an instruction have rules of their own. */
function isSpecial({ variant: { info, bits } }: Instruction): boolean {
  return info.terminator || (bits & FLAG_BITS.swifterror) !== 0;
}

/** Follows the walk through one function after another. */
export class PlainInstructions {
  private readonly graph: ControlFlowGraph;
  private readonly dominators: DominatorTree;
  private owner: IRFunction | null = null;
  private hasPlainArguments = false;
  /** The slot of the instructions that the walk has passed; one less for special ones. */
  private stamp = 0;

  constructor(graph: ControlFlowGraph, dominators: DominatorTree) {
    this.graph = graph;
    this.dominators = dominators;
  }

  enter(owner: IRFunction): void {
    const { attributes } = owner;
    this.owner = owner;
    this.hasPlainArguments =
      attributes.isEmpty ||
      !(attributes.function.has("naked") || attributes.params.some((set) => set.has("swifterror")));
    // No numbering goes so far below 0.
    this.stamp = 2 * (newStamp() % 2 ** 28) + 1 - 2 ** 30;
  }

  markPassed(instruction: Instruction): void {
    instruction.slot = isSpecial(instruction) ? this.stamp - 1 : this.stamp;
  }

  wasPassed({ slot }: Instruction): boolean {
    return slot === this.stamp || slot === this.stamp - 1;
  }

  /** Whether an instruction is surely right, apart from its metadata. */
  accepts(instruction: Instruction, block: Block): boolean {
    const { first, second } = instruction;
    const { info, bits } = instruction.variant;
    if (info.form === "br") return instruction.next === undefined && this.acceptsBranch(instruction, block);
    if (info.form === "phi") return this.acceptsPhi(instruction, block);
    const firstType = first === null ? null : this.typeAt(first, block);
    if (firstType === null || (bits & ORDERING_MASK) !== 0) return false;
    const secondType = second === null ? null : this.typeAt(second, block);
    switch (info.form) {
      case "binary":
      case "compare":
        return secondType === firstType && firstType.kind === info.domain;
      case "load":
        return firstType === ptr && isScalar(instruction.type);
      case "store":
        return secondType === ptr && isScalar(firstType);
      case "getelementptr": {
        const hasOneIndex = secondType?.kind === "integer" && instruction.rest === null;
        return hasOneIndex && firstType === ptr && isScalar(instruction.detail as Type);
      }
      case "cast":
        return info !== OPCODES.ptrtoaddr && castFault(info.name, firstType, instruction.type) === undefined;
      default:
        return false;
    }
  }

  private acceptsBranch({ first, second, rest }: Instruction, block: Block): boolean {
    if (second === null) return this.isOwnBlock(first);
    return this.typeAt(first as Value, block) === i1 && this.isOwnBlock(second) && this.isOwnBlock(rest);
  }

  /** The entry block is left to the rules, since nothing may branch to it. */
  private isOwnBlock(operand: Instruction["rest"]): boolean {
    return operand instanceof Block && operand.function === this.owner && operand.previous !== undefined;
  }

  /** Takes a phi that names each of a few edges once. */
  private acceptsPhi(phi: Instruction, block: Block): boolean {
    const { graph } = this;
    const { previous, type } = phi;
    const isAtTop = previous === undefined || previous.info === OPCODES.phi;
    if (!isAtTop || phi.bits !== 0 || !isScalar(type) || graph.size > MASK_BITS) return false;
    let unnamed = 0;
    for (let edge = graph.firstIncoming[graph.indexOf(block)]; edge !== NONE; edge = graph.nextIncoming[edge]) {
      const bit = 1 << graph.sources[edge];
      if ((unnamed & bit) !== 0) return false;
      unnamed |= bit;
    }
    for (let index = 0, count = phi.operandCount; index < count; index += 2) {
      const from = phi.operandAt(index + 1);
      const source = from instanceof Block ? graph.indexOf(from) : NONE;
      if (source === NONE || (unnamed & (1 << source)) === 0) return false;
      if (this.typeAtEnd(phi.operandAt(index) as Value, from as Block) !== type) return false;
      unnamed ^= 1 << source;
    }
    return unnamed === 0;
  }

  /** As `typeAt`, at the end of any block. */
  private typeAtEnd(operand: Value, block: Block): Type | null {
    if (!(operand instanceof Instruction)) return this.typeAt(operand, block);
    const home = operand.block;
    const isOrdinary = home !== undefined && home.function === this.owner && !isSpecial(operand);
    return isOrdinary && this.dominators.dominates(home, block) ? operand.type : null;
  }

  /** The type of an operand that can surely be used where the walk stands in `block`, or else null. */
  typeAt(operand: Value, block: Block): Type | null {
    if (operand instanceof Instruction) {
      if (operand.slot !== this.stamp) return null;
      const home = operand.block as Block;
      return home === block || this.dominators.dominates(home, block) ? operand.type : null;
    }
    if (operand instanceof ConstantInt) return operand.type;
    if (operand instanceof Argument)
      return operand.function === this.owner && this.hasPlainArguments ? operand.type : null;
    return operand instanceof ConstantFloat ? operand.type : null;
  }
}
