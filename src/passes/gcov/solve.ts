// Works out the counts of all arcs from those that have counters, and of a line from its arcs.

import { type Arc, ENTRY_BLOCK, EXIT_BLOCK, type FunctionNotes, isCounted } from "./format.ts";

export interface CountedArc extends Arc {
  count: number;
}

export interface SolvedBlock {
  readonly incoming: CountedArc[];
  readonly outgoing: CountedArc[];
}

export function total(arcs: readonly CountedArc[]): number {
  return arcs.reduce((sum, { count }) => sum + count, 0);
}

/** What enters a block leaves it, except in the lowest block of each tree of arcs: see graph.ts. */
export function solveArcs(fn: FunctionNotes, counters: readonly number[]): SolvedBlock[] {
  const blocks = fn.blocks.map((): SolvedBlock => ({ incoming: [], outgoing: [] }));
  const treeArcs = fn.blocks.map((): CountedArc[] => []);
  const surplus = new Float64Array(blocks.length);
  let next = 0;
  for (const arc of fn.arcs) {
    const solved = { ...arc, count: isCounted(arc) ? (counters[next++] ?? 0) : 0 };
    blocks[arc.from].outgoing.push(solved);
    blocks[arc.to].incoming.push(solved);
    surplus[arc.from] -= solved.count;
    surplus[arc.to] += solved.count;
    if (!isCounted(arc)) for (const end of [arc.from, arc.to]) treeArcs[end].push(solved);
  }

  const isReached = new Uint8Array(blocks.length);
  const order: { block: number; arc?: CountedArc }[] = [];
  const reach = (block: number, arc?: CountedArc): void => {
    if (isReached[block] === 0) order.push({ block, arc });
    isReached[block] = 1;
  };
  reach(ENTRY_BLOCK);
  reach(EXIT_BLOCK);
  for (let root = 0, at = 0; root < blocks.length; root++) {
    reach(root);
    for (; at < order.length; at++) {
      const { block } = order[at];
      for (const arc of treeArcs[block]) reach(arc.from === block ? arc.to : arc.from, arc);
    }
  }
  for (const { block, arc } of order.reverse()) {
    if (arc === undefined) continue;
    arc.count = arc.from === block ? surplus[block] : 0 - surplus[block];
    surplus[arc.from === block ? arc.to : arc.from] += surplus[block];
  }
  return blocks;
}

/** How often control went round within some blocks: each cycle that is found takes its least count from its arcs. */
function countCycles(blocks: readonly SolvedBlock[], members: ReadonlySet<number>): number {
  const spent = new Map<CountedArc, number>();
  const left = (arc: CountedArc): number => arc.count - (spent.get(arc) ?? 0);
  const nextArcs = new Map<number, number>();
  let rounds = 0;
  for (const start of members) {
    const path: CountedArc[] = [];
    const depths = new Map([[start, 0]]);
    for (;;) {
      const block = path.at(-1)?.to ?? start;
      const index = nextArcs.get(block) ?? 0;
      const arc: CountedArc | undefined = blocks[block].outgoing[index];
      if (arc === undefined) {
        // No cycle is left through this block, so the arc into it is done with.
        const incoming = path.pop();
        if (incoming === undefined) break;
        depths.delete(block);
        spent.set(incoming, incoming.count);
      } else if (left(arc) <= 0 || !members.has(arc.to)) nextArcs.set(block, index + 1);
      else if (!depths.has(arc.to)) depths.set(arc.to, path.push(arc));
      else {
        const cycle = [...path.splice(depths.get(arc.to) as number), arc];
        const least = cycle.reduce((count, member) => Math.min(count, left(member)), Number.POSITIVE_INFINITY);
        for (const member of cycle) spent.set(member, (spent.get(member) ?? 0) + least);
        for (const member of cycle.slice(0, -1)) depths.delete(member.to);
        rounds += least;
      }
    }
  }
  return rounds;
}

/** How often a line ran: the times that control entered its blocks from elsewhere, and went round within them. */
export function countLine(blocks: readonly SolvedBlock[], listings: readonly number[]): number {
  const members = new Set(listings);
  let entries = 0;
  for (const block of listings) {
    const { incoming, outgoing } = blocks[block];
    entries += total(block === ENTRY_BLOCK ? outgoing : incoming.filter(({ from }) => !members.has(from)));
  }
  return entries + (members.size > 1 ? countCycles(blocks, members) : 0);
}
