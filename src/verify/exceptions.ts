// Landing pads and funclet pads (LLVM's "Exception Handling" guide, "Funclet transitions").

import { bundleOf, isIntrinsic } from "../analysis/calls.ts";
import type { ControlFlowGraph } from "../analysis/control-flow.ts";
import { isInstruction, stripPointerCasts } from "../analysis/operands.ts";
import type { Block } from "../ir/block.ts";
import { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import { FLAG_BITS } from "../ir/opcodes.ts";
import type { Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import type { Checker } from "./checker.ts";
import type { Violation } from "./violation.ts";

/** A catchswitch, catchpad or cleanuppad. Undefined stands for `none`, the function itself, or for its caller. */
type Pad = Value | undefined;

const FUNCLET_PADS = ["catchswitch", "catchpad", "cleanuppad"] as const;

function asPad(token: Value | undefined): Pad {
  return token?.kind === "zero" ? undefined : token;
}

function parentOf(pad: Pad): Pad {
  return isInstruction(pad, ...FUNCLET_PADS) ? asPad(pad.operand(0)) : undefined;
}

function unwindBlock(terminator: Instruction): Block | undefined {
  if (terminator.opcode === "invoke") return terminator.operand(terminator.operandCount - 1) as Block;
  const canUnwind = terminator.opcode === "catchswitch" || terminator.opcode === "cleanupret";
  return canUnwind && (terminator.bits & FLAG_BITS.unwinds) !== 0 ? (terminator.operand(1) as Block) : undefined;
}

/** The pad in which an exception is raised that leaves through this terminator. */
function raisingPad(terminator: Instruction): Pad {
  if (terminator.opcode === "catchswitch") return terminator;
  return asPad(terminator.opcode === "invoke" ? bundleOf(terminator, "funclet")?.[0] : terminator.operand(0));
}

function isPad(instruction: Instruction | undefined): boolean {
  return isInstruction(instruction, "landingpad", ...FUNCLET_PADS);
}

/** LLVM lets such an invoke unwind anywhere, since it never does. */
function invokesQuietIntrinsic(terminator: Instruction): boolean {
  return (
    terminator.opcode === "invoke" &&
    isIntrinsic(terminator.first) &&
    /^llvm\.(donothing|seh\.)/.test(terminator.first.name)
  );
}

export function checkExceptionHandling(checker: Checker, owner: IRFunction, graph: ControlFlowGraph): void {
  const instructions = owner.instructions.filter((at) => isPad(at) || at.isTerminator);
  const pads = instructions.filter(isPad);
  const handlers = instructions.filter((at) => isPad(at) || at.opcode === "resume");
  if (handlers.length > 0 && owner.personality === undefined) {
    checker.error(handlers[0], `${handlers[0].opcode} needs its function to have a personality`);
  }
  let exceptionType: Type | undefined;
  for (const at of handlers) {
    if (!isInstruction(at, "landingpad", "resume")) continue;
    const type: Type = at.opcode === "resume" ? at.operand(0).type : at.type;
    exceptionType ??= type;
    if (type === exceptionType) continue;
    checker.error(at, `every landingpad and resume of a function needs the same type: ${exceptionType}, not ${type}`);
  }
  for (const at of instructions) checker.error(at, handlerViolation(at) || unwindTargetViolation(at));

  const funclets = pads.filter((pad) => pad.opcode !== "landingpad");
  const nestedInItself = findCycle(funclets, parentOf);
  if (nestedInItself !== undefined) {
    checker.error(nestedInItself, "the pad is nested within itself");
    return;
  }
  for (const pad of pads) checkEntries(checker, pad, graph);
  if (funclets.length === 0) return;
  checkExits(checker, instructions);
  checkRuntimeCalls(checker, owner, funclets);
}

function handlerViolation(at: Instruction): Violation {
  if (at.opcode !== "catchswitch") return undefined;
  const handlers = at.successors.slice(unwindBlock(at) === undefined ? 0 : 1);
  const areCatchpads = handlers.every((block) => isInstruction(block.firstNonPhi, "catchpad"));
  return !areCatchpads && "each handler of a catchswitch must start with a catchpad";
}

function unwindTargetViolation(at: Instruction): Violation {
  const block = unwindBlock(at);
  if (block === undefined) return undefined;
  const pad = block.firstNonPhi;
  if (!isPad(pad)) return "the block to unwind to must start with an exception pad, such as a landingpad";
  return at.opcode !== "invoke" && pad?.opcode === "landingpad" && `${at.opcode} cannot unwind to a landingpad`;
}

/** A member of `starts` from which `step` comes back to itself, if there is one. */
function findCycle(starts: Iterable<Instruction>, step: (pad: Pad) => Pad): Instruction | undefined {
  const reachedFrom = new Map<Pad, Pad>();
  for (const start of starts) {
    let pad: Pad = start;
    for (; pad !== undefined && !reachedFrom.has(pad); pad = step(pad)) reachedFrom.set(pad, start);
    if (pad !== undefined && reachedFrom.get(pad) === start && step(pad) !== undefined) return pad as Instruction;
  }
  return undefined;
}

function checkEntries(checker: Checker, pad: Instruction, graph: ControlFlowGraph): void {
  const block = pad.block as Block;
  if (block.firstNonPhi !== pad) {
    checker.error(pad, `a ${pad.opcode} must be the first instruction of its block, after any phis`);
  } else if (block.previous === undefined) checker.error(pad, `a ${pad.opcode} cannot be in the entry block`);
  else for (const { last } of graph.predecessors(block)) checker.error(last, entryViolation(last as Instruction, pad));
}

function entryViolation(terminator: Instruction, pad: Instruction): Violation {
  const unwinds = unwindBlock(terminator) === pad.block;
  if (pad.opcode === "catchpad") {
    return (terminator !== pad.first || unwinds) && "a catchpad can be entered only as a handler of its catchswitch";
  }
  const isInvoke = terminator.opcode === "invoke";
  const alsoReturns = isInvoke && terminator.operand(terminator.operandCount - 2) === pad.block;
  if (!unwinds || alsoReturns) return `a block that starts with a ${pad.opcode} can be entered only by an unwind edge`;
  if (pad.opcode === "landingpad" || invokesQuietIntrinsic(terminator)) return undefined;

  const parent = parentOf(pad);
  let from = raisingPad(terminator);
  if (terminator.opcode === "cleanupret" && from === parent) return "a cleanupret must leave its cleanup";
  for (; from !== parent; from = parentOf(from)) {
    if (from === pad) return "a pad cannot handle an exception that is raised within it";
    if (from === undefined) return "an unwind edge can enter only one pad, and this one also enters the pad's parent";
  }
  return undefined;
}

/** All exceptions that leave a pad must go to one place, and pads must not unwind to each other in a ring. */
function checkExits(checker: Checker, instructions: readonly Instruction[]): void {
  const exits = new Map<Pad, Pad>();
  const switches = instructions.filter((at) => at.opcode === "catchswitch");
  for (const at of switches) exits.set(at, unwindBlock(at)?.firstNonPhi);

  for (const at of instructions) {
    const destination = unwindBlock(at)?.firstNonPhi;
    // A catchswitch cannot say that it never unwinds, so "to caller" binds no pad around it.
    if (destination === undefined ? at.opcode !== "cleanupret" : !isInstruction(destination, ...FUNCLET_PADS)) continue;
    const first = at.opcode === "catchswitch" ? parentOf(at) : raisingPad(at);
    for (let pad = first; pad !== undefined && pad !== parentOf(destination); pad = parentOf(pad)) {
      if (exits.has(pad)) {
        const violation = `every exception that leaves ${checker.name(pad)} must unwind to the same place`;
        checker.error(at, exits.get(pad) !== destination && violation);
        break;
      }
      exits.set(pad, destination);
    }
  }
  const sibling = (pad: Pad): Pad => (parentOf(exits.get(pad)) === parentOf(pad) ? exits.get(pad) : undefined);
  const inRing = findCycle(instructions.filter(isPad), sibling);
  checker.error(inRing, inRing && "pads cannot handle each other's exceptions");
}

const SCOPED_PERSONALITY =
  /^(__CxxFrameHandler3|_except_handler[34]|__C_specific_handler|ProcessCLRException|__gxx_wasm_personality_v0)$/;
const RUNTIME_INTRINSIC = /^llvm\.objc\.(?!arc\.|clang\.)/;

/** In a funclet, an intrinsic that becomes a real call must say which funclet that is. */
function checkRuntimeCalls(checker: Checker, owner: IRFunction, funclets: readonly Instruction[]): void {
  const personality = owner.personality && stripPointerCasts(owner.personality);
  if (!(personality instanceof IRFunction && SCOPED_PERSONALITY.test(personality.name))) return;
  const blocks = new Set(funclets.map((pad) => pad.block as Block));
  for (const block of blocks) {
    const { last } = block;
    const leavesAll = isInstruction(last, "catchret") && parentOf(parentOf(last.operand(0))) === undefined;
    if (!leavesAll) for (const successor of block.successors) blocks.add(successor);
    for (const at of block.instructions) {
      if (!at.isCall || !isIntrinsic(at.first) || !RUNTIME_INTRINSIC.test(at.first.name)) continue;
      checker.error(
        at,
        !bundleOf(at, "funclet") && `a call of @${at.first.name} in a funclet needs a "funclet" bundle`,
      );
    }
  }
}
