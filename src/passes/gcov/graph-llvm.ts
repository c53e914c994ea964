// Spreads a block's lines over its segments so that llvm-cov shows what it would show for the whole block.
//
// llvm-cov counts a line, each time that a block lists it, by the arcs into that block from blocks that do not list it.
// So a line that a predecessor has too must be listed from the block's start, and one that a successor has to its end.

import type { FlowBlock } from "./flow.ts";
import type { SourceLine } from "./format.ts";
import type { Spread } from "./graph.ts";

/** Keeps the notes linear in size. Further lines that a block shares with a neighbour count each time they start. */
const MOST_SHARED_LINES = 32;
const LONGEST_LOOP = 8;
const LONGEST_SEARCH = 64;

type LinesOf = (block: FlowBlock) => ReadonlySet<SourceLine>;

function sharedLines(
  block: FlowBlock,
  neighbours: readonly FlowBlock[],
  linesOf: LinesOf,
  matters: (line: SourceLine, neighbour: FlowBlock) => boolean = () => true,
): Set<SourceLine> {
  const shared = new Set<SourceLine>();
  for (const neighbour of neighbours) {
    if (neighbour === block) continue;
    const [fewer, more] = [linesOf(block), linesOf(neighbour)].sort((a, b) => a.size - b.size);
    for (const line of fewer) {
      if (more.has(line) && shared.size < MOST_SHARED_LINES && matters(line, neighbour)) shared.add(line);
    }
  }
  return shared;
}

/** Whether `latch` is reached only from `head`, and within one line. llvm-cov counts each round of such a loop anyway. */
function loopsWithin(line: SourceLine, head: FlowBlock, latch: FlowBlock, linesOf: LinesOf): boolean {
  let block = latch;
  for (let steps = 0; block !== head; steps++) {
    if (steps === LONGEST_LOOP || block.predecessors.length !== 1 || !linesOf(block).has(line)) return false;
    block = block.predecessors[0];
  }
  return true;
}

/** Whether every way to `block` is known to pass through `line`. */
function hasSurelyRun(line: SourceLine, block: FlowBlock, linesOf: LinesOf): boolean {
  const withoutLine = new Set([block]);
  for (const { predecessors } of withoutLine) {
    if (predecessors.length === 0 || predecessors.length + withoutLine.size > LONGEST_SEARCH) return false;
    for (const predecessor of predecessors) if (!linesOf(predecessor).has(line)) withoutLine.add(predecessor);
  }
  return true;
}

export function spreadForLlvm(block: FlowBlock, linesOf: LinesOf): Spread {
  const { segments } = block;
  const all = segments.flatMap(({ lines }) => lines);
  const lastLine = all.at(-1);
  const branches = block.successors.length > 1 && lastLine !== undefined;
  // llvm-cov shows a branch each time that its block lists its last line.
  if (segments.length === 1 && (!branches || all.indexOf(lastLine) === all.length - 1)) return [[all]];

  const seen = new Set<SourceLine>();
  const repeated = new Set(all.filter((line) => seen.has(line) || !seen.add(line)));
  const fromStart = sharedLines(
    block,
    block.predecessors,
    linesOf,
    (line, predecessor) => repeated.has(line) || !loopsWithin(line, block, predecessor, linesOf),
  );
  // Listed ahead of a call that may not return, a line that has never run would get a count.
  const atStart = new Set(segments[0].lines);
  for (const line of fromStart) if (!atStart.has(line) && !hasSurelyRun(line, block, linesOf)) fromStart.delete(line);
  const toEnd = sharedLines(block, block.successors, linesOf);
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
