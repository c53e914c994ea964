// Spreads a block's lines over its segments so that llvm-cov shows what it would show for the whole block.
//
// llvm-cov counts a line, each time that a block lists it, by the arcs into that block from blocks that do not list it.
// So a line that a predecessor has too must be listed from the block's start, and one that a successor has to its end.

import type { FlowBlock } from "./flow.ts";
import type { SourceLine } from "./format.ts";
import type { Spread } from "./graph.ts";

/** Keeps the notes linear in size. Further lines that a block shares with a neighbour count each time they start. */
const MOST_SHARED_LINES = 32;

function sharedLines(own: ReadonlySet<SourceLine>, others: readonly ReadonlySet<SourceLine>[]): Set<SourceLine> {
  const shared = new Set<SourceLine>();
  for (const other of others) {
    const [fewer, more] = own.size < other.size ? [own, other] : [other, own];
    for (const line of fewer) if (more.has(line) && shared.size < MOST_SHARED_LINES) shared.add(line);
  }
  return shared;
}

export function spreadForLlvm(block: FlowBlock, linesOf: (block: FlowBlock) => ReadonlySet<SourceLine>): Spread {
  const { segments } = block;
  const neighbours = (blocks: readonly FlowBlock[]) => blocks.filter((other) => other !== block).map(linesOf);
  const all = segments.flatMap(({ lines }) => lines);
  const lastLine = all.at(-1);
  const branches = block.successors.length > 1 && lastLine !== undefined;
  // llvm-cov shows a branch each time that its block lists its last line.
  if (segments.length === 1 && (!branches || all.indexOf(lastLine) === all.length - 1)) return [[all]];

  const fromStart = sharedLines(linesOf(block), neighbours(block.predecessors));
  const toEnd = sharedLines(linesOf(block), neighbours(block.successors));
  if (branches) toEnd.add(lastLine);
  const starts = segments.map(({ lines }, index) =>
    index === 0 ? [...lines] : lines.filter((line) => !fromStart.has(line)),
  );
  for (const { lines } of segments.slice(1)) for (const line of lines) if (fromStart.has(line)) starts[0].push(line);
  const lastStarts = new Map(starts.flatMap((lines, index) => lines.map((line) => [line, index] as const)));

  const carried: SourceLine[] = [];
  const spread = starts.map((lines, index) => {
    const earlier = new Set(starts[index - 1]);
    // A node between two that list a line makes the second count too.
    const nodes = lines.some((line) => earlier.has(line)) ? [[...carried]] : [];
    nodes.push([...carried, ...lines]);
    for (const line of new Set(lines)) if (toEnd.has(line) && lastStarts.get(line) === index) carried.push(line);
    return nodes;
  });
  if (branches) spread[spread.length - 1].push([...carried.filter((line) => line !== lastLine), lastLine]);
  return spread;
}
