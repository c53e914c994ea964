// Erases the trampolines that nothing can call.
import { Instruction } from "../../ir/instruction.ts";
import { hasUses } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { ADJUST, calleeName, type PrivateSlot, privateSlot, withoutCasts } from "./memory.ts";

/** `oldCallees` are the pointers that folded calls no longer use. */
export function removeUnused(
  inits: readonly Instruction[],
  adjusts: readonly Instruction[],
  oldCallees: readonly Value[],
): void {
  // One trampoline may be the frame of another, so erasing one can free the next.
  const pending: Value[] = [...oldCallees, ...adjusts];
  const slotOfAdjust = new Map<Instruction, PrivateSlot>();
  const adjustsLeft = new Map<PrivateSlot, number>();

  const noteAdjustsLeft = (slot: PrivateSlot, count: number): void => {
    adjustsLeft.set(slot, count);
    const parts = count === 0 ? [...slot.inits, ...slot.scaffolding.toReversed()] : [];
    if (count > 0 || parts.some((part) => part.isTerminator)) return;
    for (const init of slot.inits) pending.push(init.operand(3));
    for (const part of parts) if (part.block !== undefined) part.erase();
  };

  const memories = new Set(inits.map((init) => withoutCasts(init.operand(1))));
  for (const slot of [...memories].flatMap((memory) => privateSlot(memory) ?? [])) {
    for (const adjust of slot.adjusts) slotOfAdjust.set(adjust, slot);
    noteAdjustsLeft(slot, slot.adjusts.length);
  }

  for (const value of pending) {
    if (!(value instanceof Instruction) || value.block === undefined || value.isTerminator) continue;
    const isCast = withoutCasts(value) !== value;
    if ((!isCast && calleeName(value) !== ADJUST) || hasUses(value)) continue;
    if (isCast) pending.push(value.operand(0));
    value.erase();
    const slot = slotOfAdjust.get(value);
    if (slot !== undefined) noteAdjustsLeft(slot, Number(adjustsLeft.get(slot)) - 1);
  }
}
