// Walks a function's body once, checking what only the whole of it shows: terminators, operands and dominance.

import { bundleOf, isIntrinsic } from "../analysis/calls.ts";
import { ControlFlowGraph } from "../analysis/control-flow.ts";
import { DominatorTree } from "../analysis/dominators.ts";
import { NONE, Numbering } from "../analysis/numbering.ts";
import { Block } from "../ir/block.ts";
import { ConstantFloat, ConstantInt } from "../ir/constants.ts";
import { Argument, type IRFunction } from "../ir/function.ts";
import { InlineAsm } from "../ir/inline-asm.ts";
import { Instruction } from "../ir/instruction.ts";
import { MetadataValue } from "../ir/metadata.ts";
import { FLAG_BITS, type Form, OPCODES } from "../ir/opcodes.ts";
import type { Value } from "../ir/value.ts";
import { checkAttachments } from "./attachments.ts";
import { attributeFacts } from "./attributes.ts";
import { checkCall } from "./calls.ts";
import type { Checker } from "./checker.ts";
import { checkConstant } from "./constants.ts";
import { DebugInfoChecker } from "./debug-info.ts";
import { checkExceptionHandling } from "./exceptions.ts";
import { ownViolation, swiftErrorViolation } from "./instructions.ts";
import { checkIntrinsicsTogether, hasRulesTogether } from "./intrinsics/together.ts";
import { checkMetadataArgument } from "./metadata.ts";
import { PhiChecker } from "./phis.ts";

/** The forms whose rules depend on where they stand, other than terminators. */
const PLACED_FORMS: readonly Form[] = ["call", "phi", "pad", "landingpad"];
const IS_PLACED = Object.values(OPCODES).map(({ form, terminator }) => terminator || PLACED_FORMS.includes(form));

/** Checks one body after another, with the same arrays. */
export class BodyChecker {
  private readonly checker: Checker;
  private readonly graph = new ControlFlowGraph();
  private readonly dominators = new DominatorTree(this.graph);
  private readonly phis: PhiChecker;
  private readonly debugInfo: DebugInfoChecker;
  /** The instructions of the current block that the walk has passed. */
  private readonly passed = new Numbering("instruction");
  /** For each invoke whose result is used, whether its normal destination can be entered only after it returns. */
  private readonly invokes = new Map<Instruction, boolean>();

  private owner!: IRFunction;
  /** Whether the function's attributes may restrict the use of its arguments. */
  private restrictsArguments = false;
  private hasExceptionHandling = false;
  private readonly intrinsicCalls: Instruction[] = [];

  constructor(checker: Checker) {
    this.checker = checker;
    this.phis = new PhiChecker(checker, this.graph);
    this.debugInfo = new DebugInfoChecker(checker);
  }

  check(owner: IRFunction): void {
    const { checker, graph, intrinsicCalls } = this;
    this.owner = owner;
    this.restrictsArguments = attributeFacts(checker, owner.attributes).restrictsArguments;
    this.hasExceptionHandling = false;
    graph.load(owner);
    this.dominators.update();
    this.debugInfo.enter(owner);

    if (graph.firstIncoming[0] !== NONE) {
      for (const from of new Set(graph.predecessors(graph.blocks[0]))) {
        checker.error(from.last, "nothing may branch to the entry block; start the loop in a block of its own");
      }
    }
    for (let index = 0; index < graph.size; index++) this.checkBlock(graph.blocks[index]);
    if (this.hasExceptionHandling) checkExceptionHandling(checker, owner, graph);
    if (intrinsicCalls.length > 0) checkIntrinsicsTogether(checker, owner, intrinsicCalls.splice(0));
  }

  private checkBlock(block: Block): void {
    const { checker, passed } = this;
    passed.clear();
    for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
      this.checkInstruction(instruction, block);
      passed.add(instruction);
      if (instruction.notes !== null) this.checkNotes(instruction);
    }
    if (block.terminator === undefined) {
      const state = block.first === undefined ? "is empty" : "has no terminator";
      checker.error(block, `the block ${state}; end it with ret, br, switch or unreachable`);
    }
  }

  private checkInstruction(instruction: Instruction, block: Block): void {
    const { first, second, rest } = instruction;
    if (first !== null) this.checkOperand(instruction, 0, first);
    if (second !== null) this.checkOperand(instruction, 1, second);
    if (Array.isArray(rest)) {
      for (let index = 0; index < rest.length; index++) this.checkOperand(instruction, 2 + index, rest[index]);
    } else if (rest !== null) this.checkOperand(instruction, 2, rest);
    this.checker.error(instruction, ownViolation(this.checker, instruction));
    if (IS_PLACED[instruction.info.index]) this.checkControl(instruction, block);
  }

  private checkNotes(instruction: Instruction): void {
    const { location, extras } = instruction;
    if (location !== undefined) this.debugInfo.checkLocation(instruction, location);
    if (extras === null) return;
    if (extras.attachments.length > 0) {
      checkAttachments(this.checker, instruction);
      this.debugInfo.checkAttachments(instruction);
    }
    const records = instruction.debugRecords;
    for (let index = 0; index < records.length; index++) this.debugInfo.checkRecord(instruction, records[index]);
  }

  /** The instructions whose rules depend on their place in the function. */
  private checkControl(instruction: Instruction, block: Block): void {
    const { checker } = this;
    const { info } = instruction;
    if (info.terminator && instruction.next !== undefined) {
      checker.error(instruction, `${info.name} ends its block, but instructions follow it; put them in a new block`);
    }
    switch (info.form) {
      case "br":
      case "ret":
      case "switch":
      case "indirectbr":
      case "unreachable":
        return;
      case "phi":
        this.phis.check(instruction, block);
        return;
      case "call":
        checkCall(checker, instruction, this.owner);
        checker.warn(instruction, this.debugInfo.callViolation(instruction));
        if (hasRulesTogether(instruction.first)) this.intrinsicCalls.push(instruction);
        this.hasExceptionHandling ||= info === OPCODES.invoke;
        return;
      default:
        this.hasExceptionHandling = true;
    }
  }

  private checkOperand(user: Instruction, index: number, value: Value): void {
    if (value instanceof Instruction) {
      const isEarlier = value.block === user.block && this.passed.indexOf(value) !== NONE && user.info !== OPCODES.phi;
      if (!isEarlier) this.checkDefinition(user, index, value);
      if ((value.bits & FLAG_BITS.swifterror) !== 0) this.checker.error(user, swiftErrorViolation(user, index));
    } else if (value instanceof Block) {
      if (value.function !== this.owner || !value.isPlaced) this.reportBlock(user, value);
    } else if (!(value instanceof ConstantInt)) this.checkOtherOperand(user, index, value);
  }

  private reportBlock(user: Instruction, block: Block): void {
    if (block.function !== this.owner) this.reportForeign(user, block, block.function);
    else this.checker.error(user, `the block ${this.checker.name(block)} is not in the function`);
  }

  private checkOtherOperand(user: Instruction, index: number, value: Value): void {
    const { checker } = this;
    if (value instanceof Argument) {
      if (value.function !== this.owner) this.reportForeign(user, value, value.function);
      else if (this.restrictsArguments) this.checkArgumentUse(user, index, value);
    } else if (value instanceof ConstantFloat) return;
    else if (value instanceof MetadataValue) checkMetadataArgument(checker, user, value.metadata);
    else if (value instanceof InlineAsm) {
      checker.error(user, !(user.isCall && index === 0) && "inline assembly can only be called; it has no address");
    } else {
      const mayBeIntrinsic =
        user.isCall && (index === 0 || (isIntrinsic(value) && bundleOf(user, "clang.arc.attachedcall")?.[0] === value));
      checkConstant(checker, user, value, mayBeIntrinsic);
    }
  }

  private checkArgumentUse(user: Instruction, index: number, argument: Argument): void {
    const { checker } = this;
    if (argument.attributes.has("swifterror")) checker.error(user, swiftErrorViolation(user, index));
    if (this.owner.attributes.function.has("naked")) {
      checker.error(user, `a naked function cannot use its argument ${checker.name(argument)}`);
    }
  }

  private reportForeign(user: Instruction, value: Value, owner: IRFunction): void {
    const { checker } = this;
    const hint = value instanceof Block ? "" : "; pass it as an argument, or keep it in a global";
    checker.error(user, `${checker.name(value)} belongs to another function, ${checker.name(owner)}${hint}`);
  }

  private checkDefinition(user: Instruction, index: number, definition: Instruction): void {
    const home = definition.block;
    if (home === undefined) {
      this.checker.error(user, `operand ${index + 1} is an instruction (${definition.opcode}) that is not in a block`);
      return;
    }
    if (home.function !== this.owner) {
      this.reportForeign(user, definition, home.function);
      return;
    }
    // A phi reads its value at the end of the block that control comes from.
    const isPhi = user.info === OPCODES.phi;
    const place = (isPhi ? user.operandAt(index + 1) : user.block) as Block;
    let isAvailable: boolean;
    if (definition.info === OPCODES.invoke) isAvailable = this.isAfterReturn(definition, user, place);
    else if (home === place && !isPhi) isAvailable = !this.graph.isReachable(place);
    else isAvailable = home === this.graph.blocks[0] || this.dominators.dominates(home, place);
    if (!isAvailable) this.checker.error(user, this.explainUnavailable(definition, user, place));
  }

  /** Whether every path to a use passes the edge on which an invoke returns. */
  private isAfterReturn(invoke: Instruction, user: Instruction, place: Block): boolean {
    const { dominators } = this;
    const home = invoke.block as Block;
    const normal = invoke.operand(invoke.operandCount - 2) as Block;
    if (user.info === OPCODES.phi && user.block === normal && place === home) return true;
    if (!this.graph.isReachable(place)) return true;
    const isOnlyWayIn = this.invokes.get(invoke) ?? dominators.isOnlyWayIn(home, normal);
    this.invokes.set(invoke, isOnlyWayIn);
    return isOnlyWayIn && dominators.dominates(normal, place);
  }

  private explainUnavailable(definition: Instruction, user: Instruction, place: Block): string {
    const { checker } = this;
    const name = checker.name(definition);
    const home = definition.block as Block;
    if (definition === user && user.info !== OPCODES.phi) return `${name} uses its own result, which only a phi may do`;
    if (definition.info === OPCODES.invoke && this.dominators.dominates(home, place)) {
      return `${name} does not dominate this use: an invoke has no result when it unwinds`;
    }
    if (home === place) return `${name} is used before it is defined, so it does not dominate this use`;
    const path = `control can reach ${checker.name(place)} without passing ${checker.name(home)}, where it is defined`;
    return `${name} does not dominate this use: ${path}; merge the paths with a phi, or keep the value in a variable`;
  }
}
