// At level 0, LLVM selects instructions with FastISel. When that meets one that it does not know, the whole block up to
// it goes to SelectionDAG, which is many times slower. This rewrites the common ones into what FastISel knows.
import type { IRModule } from "../ir/module.ts";
import { isSplittable, splitAggregates } from "./fast-selection/aggregates.ts";
import { isLowerable, lowerSwitch } from "./fast-selection/switches.ts";

/** Whether {@link rewriteForFastSelection} would change anything. */
export function needsFastSelectionRewrite(module: IRModule): boolean {
  for (const func of module.functions) {
    for (let block = func.entry; block; block = block.next) {
      if (block.last !== undefined && isLowerable(block.last)) return true;
      for (let each = block.first; each; each = each.next) if (isSplittable(each)) return true;
    }
  }
  return false;
}

/** Turns switches into comparisons, and handles small structs and arrays field by field. It edits the module. */
export function rewriteForFastSelection(module: IRModule): void {
  for (const func of module.functions) {
    splitAggregates(func);
    for (const { last } of func.blocks) if (last !== undefined && isLowerable(last)) lowerSwitch(last);
  }
}
