// Most instructions are arithmetic, accesses and branches on values that the walk has passed. One look at each operand
// shows that they meet every rule. Whatever that leaves in doubt goes to the rules themselves, so this finds no faults.

import { type ControlFlowGraph, NONE } from "../analysis/control-flow.ts";
import { type DominatorTree, MASK_BITS } from "../analysis/dominators.ts";
import { Block } from "../ir/block.ts";
import type { CallSite } from "../ir/call-site.ts";
import { ConstantFloat, ConstantInt } from "../ir/constants.ts";
import { Argument, IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { ORDERING_MASK } from "../ir/instruction-bits.ts";
import { newStamp } from "../ir/metadata.ts";
import type { IRModule } from "../ir/module.ts";
import { FLAG_BITS, OPCODES } from "../ir/opcodes.ts";
import { i1, i32, isScalar, ptr, type Type, voidType } from "../ir/types.ts";
import { castFault } from "../ir/typing/computing.ts";
import type { Value } from "../ir/value.ts";
import { isForAmdGpu } from "./instructions.ts";
import { isIntrinsic } from "./values.ts";

/** Marks for an instruction of a function that has too many blocks for masks, and for a special one. */
const FAR = MASK_BITS;
const SPECIAL = FAR + 1;
const STAMP_RANGE = 64;

/** Whether the uses of an instruction have rules of their own. */
function isSpecial({ variant: { info, bits } }: Instruction): boolean {
  return info.terminator || (bits & FLAG_BITS.swifterror) !== 0;
}

/** Follows the walk through one function after another. */
export class PlainInstructions {
  private readonly module: IRModule;
  private readonly takesAnyAlloca: boolean;
  private readonly graph: ControlFlowGraph;
  private readonly dominators: DominatorTree;
  private owner: IRFunction | null = null;
  private returns: Type = voidType;
  private hasPlainArguments = false;
  private hasAttachments = false;
  /** An instruction that the walk has passed has in its slot this, plus its block's number or FAR or SPECIAL. */
  private stamp = 0;
  /** That slot for the current block, and a bit for each block that dominates it; 0 in a large function. */
  private blockStamp = 0;
  private dominatorMask = 0;

  constructor(module: IRModule, graph: ControlFlowGraph, dominators: DominatorTree) {
    this.module = module;
    this.takesAnyAlloca = !isForAmdGpu(module);
    this.graph = graph;
    this.dominators = dominators;
  }

  enter(owner: IRFunction): void {
    const { attributes } = owner;
    this.owner = owner;
    this.returns = owner.valueType.returns;
    this.hasAttachments = owner.attachments.length > 0;
    this.hasPlainArguments =
      attributes.isEmpty ||
      !(attributes.function.has("naked") || attributes.params.some((set) => set.has("swifterror")));
    // No numbering goes so far below 0.
    this.stamp = STAMP_RANGE * (newStamp() % 2 ** 23) - 2 ** 30;
  }

  enterBlock(index: number): void {
    const isSmall = this.graph.size <= MASK_BITS;
    this.blockStamp = this.stamp + (isSmall ? index : FAR);
    this.dominatorMask = isSmall ? this.dominators.masks[index] : 0;
  }

  markPassed(instruction: Instruction): void {
    instruction.slot = isSpecial(instruction) ? this.stamp + SPECIAL : this.blockStamp;
  }

  wasPassed({ slot }: Instruction): boolean {
    return slot >= this.stamp && slot <= this.stamp + SPECIAL;
  }

  /** Whether an instruction is surely right, apart from its metadata. */
  accepts(instruction: Instruction, block: Block): boolean {
    const { first, second } = instruction;
    const { info, bits } = instruction.variant;
    if (info.form === "br" && second === null) return instruction.next === undefined && this.isOwnBlock(first);
    if (info.form === "phi") return this.acceptsPhi(instruction, block);
    if (info.form === "call") return this.acceptsCall(instruction, block);
    const firstType = first === null ? null : this.typeAt(first, block);
    if (firstType === null || (bits & ORDERING_MASK) !== 0) return false;
    if (info.form === "br") {
      const isLast = instruction.next === undefined;
      return isLast && firstType === i1 && this.isOwnBlock(second) && this.isOwnBlock(instruction.rest);
    }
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
      case "alloca":
        return (
          firstType === i32 && this.takesAnyAlloca && !isSpecial(instruction) && isScalar(instruction.detail as Type)
        );
      case "ret":
        return instruction.next === undefined && firstType === this.returns && firstType !== voidType;
      default:
        return false;
    }
  }

  /** Takes a call of one of the module's functions by its own type, with no attributes and no debug info to fit. */
  private acceptsCall(call: Instruction, block: Block): boolean {
    const { first: callee, variant } = call;
    if (!(callee instanceof IRFunction) || variant.info !== OPCODES.call || variant.bits !== 0) return false;
    const { functionType, argumentCount, callingConvention, attributes, tail, bundles } = variant.detail as CallSite;
    const isBare = attributes.isEmpty && callingConvention === "ccc" && bundles.length === 0;
    if (!isBare || tail === "musttail" || (this.hasAttachments && call.location === undefined)) return false;
    const { params, returns } = functionType;
    if (functionType !== callee.valueType || argumentCount !== params.length) return false;
    for (let index = 0; index < argumentCount; index++) {
      const type = params[index];
      if (this.typeAt(call.operandAt(index + 1) as Value, block) !== type || !isScalar(type)) return false;
    }
    const isOwn = callee.module === this.module && this.module.owns(callee);
    const isOrdinary = isOwn && callee.attributes.params.length === 0 && !isIntrinsic(callee);
    return isOrdinary && (returns === voidType || isScalar(returns));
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
      const mark = operand.slot - this.stamp;
      if (mark >= 0 && mark < MASK_BITS) return (this.dominatorMask & (1 << mark)) === 0 ? null : operand.type;
      return mark === FAR && (operand.block === block || this.dominators.dominates(operand.block as Block, block))
        ? operand.type
        : null;
    }
    if (operand instanceof ConstantInt) return operand.type;
    if (operand instanceof Argument)
      return operand.function === this.owner && this.hasPlainArguments ? operand.type : null;
    return operand instanceof ConstantFloat ? operand.type : null;
  }
}
