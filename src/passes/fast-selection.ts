// At level 0, LLVM selects instructions with FastISel. When that meets one that it does not know, the whole block up to
// it goes to SelectionDAG, which is many times slower. This rewrites the common ones into what FastISel knows.
import type { IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import type { UndoLog } from "../link/split/undo-log.ts";
import { isSplittable, splitAggregates } from "./fast-selection/aggregates.ts";
import { BodyEditor } from "./fast-selection/editor.ts";
import { isLowerable, lowerSwitch } from "./fast-selection/switches.ts";

/** Turns switches into comparisons, and handles small structs and arrays field by field, until `log` is undone. */
export function rewriteForFastSelection(func: IRFunction, log: UndoLog): void {
  const splittable: Instruction[] = [];
  const switches: Instruction[] = [];
  for (let block = func.entry; block; block = block.next) {
    for (let each = block.first; each; each = each.next) if (isSplittable(each)) splittable.push(each);
    if (block.last !== undefined && isLowerable(block.last)) switches.push(block.last);
  }
  if (splittable.length + switches.length === 0) return;
  const editor = new BodyEditor(func, log);
  splitAggregates(editor, splittable);
  for (const terminator of switches) lowerSwitch(editor, terminator);
}
