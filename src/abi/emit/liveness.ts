// Liveness of stack slots: finds where a slot is no longer needed.
import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";

/** A place for a new instruction: before another, or at the end of a block. */
export interface Spot {
  readonly block: Block;
  readonly before: Instruction | undefined;
}

/** These have to stay at the top of their block, or read best there. */
const LEADING = new Set(["phi", "landingpad", "catchpad", "cleanuppad", "alloca"]);

/** The first spot after `previous`, or with none the first in the block. */
export function spotAfter(block: Block, previous: Instruction | undefined): Spot {
  let before = previous ? previous.next : block.first;
  while (before && LEADING.has(before.opcode)) before = before.next;
  return { block, before };
}

export function predecessorsIn(fn: IRFunction): ReadonlyMap<Block, readonly Block[]> {
  const predecessors = new Map(fn.blocks.map((block): [Block, Block[]] => [block, []]));
  for (const block of predecessors.keys()) {
    for (const successor of block.successors) predecessors.get(successor)?.push(block);
  }
  return predecessors;
}

/** Every block that is in a loop, and perhaps others: those that a branch to an earlier block passes over. */
export function blocksInLoops(fn: IRFunction): ReadonlySet<Block> {
  const { blocks } = fn;
  const indexes = new Map(blocks.map((block, index) => [block, index]));
  const found = new Set<Block>();
  let earliest = blocks.length;
  for (let index = blocks.length - 1; index >= 0; index--) {
    for (const successor of blocks[index].successors) earliest = Math.min(earliest, indexes.get(successor) ?? 0);
    if (earliest <= index) found.add(blocks[index]);
  }
  return found;
}

/** The spots after which none of `uses` can run without `start` running first. */
export function endsOfLife(
  start: Instruction,
  uses: ReadonlySet<Instruction>,
  predecessors: ReadonlyMap<Block, readonly Block[]>,
): Spot[] {
  const home = start.block as Block;
  const counts = new Map<Block, number>([[home, 0]]);
  for (const { block } of uses) counts.set(block as Block, (counts.get(block as Block) ?? 0) + 1);

  const lastUses = new Map<Block, Instruction | undefined>();
  const liveIn = new Set<Block>();
  for (const [block, count] of counts) {
    const { last, missing } = lastUseFrom(block === home ? start : block.first, uses, count);
    lastUses.set(block, last ?? start);
    if (block !== home || missing > 0) liveIn.add(block);
  }
  for (const block of liveIn) {
    for (const predecessor of predecessors.get(block) ?? []) if (predecessor !== home) liveIn.add(predecessor);
  }

  const spots: Spot[] = [];
  const deadOnEntry = new Set<Block>();
  for (const block of new Set([home, ...liveIn])) {
    const { successors } = block;
    const last = lastUses.get(block);
    if (last?.isTerminator || successors.some((successor) => liveIn.has(successor))) {
      for (const successor of successors) if (!liveIn.has(successor)) deadOnEntry.add(successor);
    } else if (last && !(last.opcode === "call" && last.tail === "musttail")) {
      spots.push({ block, before: last.next });
    }
  }
  for (const block of deadOnEntry) {
    if (block.firstNonPhi?.opcode !== "catchswitch") spots.push(spotAfter(block, undefined));
  }
  return spots;
}

/** Walks to the last of `count` uses in a block. Those that it does not find come before `first`. */
function lastUseFrom(first: Instruction | undefined, uses: ReadonlySet<Instruction>, count: number) {
  let last: Instruction | undefined;
  let missing = count;
  for (let at = first; at && missing > 0; at = at.next) {
    if (!uses.has(at)) continue;
    last = at;
    missing--;
  }
  return { last, missing };
}
