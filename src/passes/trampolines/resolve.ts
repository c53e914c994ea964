// Proves which function and frame a trampoline holds at the moment of a call.
import { ControlFlowGraph } from "../../analysis/control-flow.ts";
import { DominatorTree } from "../../analysis/dominators.ts";
import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { Value } from "../../ir/value.ts";
import { ADJUST, calleeName, INIT, mayOverwrite, type PrivateSlot, privateSlot, withoutCasts } from "./memory.ts";

/** The memory of the trampoline through which an instruction calls, if it does. */
function calledMemory(instruction: Instruction): Value | undefined {
  if (!instruction.isCall) return undefined;
  const callee = withoutCasts(instruction.callee);
  return callee instanceof Instruction && calleeName(callee) === ADJUST ? withoutCasts(callee.operand(1)) : undefined;
}

/** Each call through a trampoline of `fn` that can be seen through, with the `llvm.init.trampoline` that it relies on. */
export function resolveCalls(fn: IRFunction): Map<Instruction, Instruction> {
  const graph = new ControlFlowGraph().load(fn);
  const tree = new DominatorTree(graph).update();
  const order = new Map(fn.instructions.map((instruction, index) => [instruction, index]));
  const precedes = (first: Instruction, second: Instruction): boolean =>
    first.block === second.block
      ? Number(order.get(first)) < Number(order.get(second))
      : !first.isTerminator && tree.dominates(first.block as Block, second.block as Block);

  const slots = new Map<Value, PrivateSlot | undefined>();
  const slotAt = (memory: Value): PrivateSlot | undefined => {
    if (!slots.has(memory)) slots.set(memory, privateSlot(memory));
    return slots.get(memory);
  };

  /** A slot that is filled in one place needs no more proof than that the frame is still the one that was put in. */
  const onlyInit = ({ inits }: PrivateSlot, call: Instruction): Instruction | undefined => {
    if (inits.length !== 1) return undefined;
    const frame = inits[0].operand(3);
    const isFixed = !(frame instanceof Instruction) || (frame.block === fn.entry && precedes(frame, call));
    return isFixed || (graph.isReachable(inits[0].block as Block) && precedes(inits[0], call)) ? inits[0] : undefined;
  };

  const resolved = new Map<Instruction, Instruction>();
  for (const block of fn.blocks) {
    const latest = new Map<Value, Instruction>();
    // Memory that others can reach is known only until the next write, and every init is one.
    let exposed: Value | undefined;
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      const called = calledMemory(instruction);
      const slot = called && slotAt(called);
      const init = called && (latest.get(called) ?? (slot && onlyInit(slot, instruction)));
      if (init !== undefined) resolved.set(instruction, init);

      const filled = calleeName(instruction) === INIT ? withoutCasts(instruction.operand(1)) : undefined;
      if (exposed !== undefined && mayOverwrite(instruction, exposed)) {
        latest.delete(exposed);
        exposed = undefined;
      }
      if (filled === undefined) continue;
      latest.set(filled, instruction);
      if (slotAt(filled) === undefined) exposed = filled;
    }
  }
  return resolved;
}
