// Spreads a block's lines for GCC's gcov, which follows the flow only into the last line of a node: each gets its own.

import type { FlowBlock } from "./flow.ts";
import type { SourceLine } from "./format.ts";
import type { Spread } from "./graph.ts";

/** `endings` has the last line of each block that was spread before this one, and gets this one's. */
export function spreadForGcc(block: FlowBlock, endings: Map<FlowBlock, SourceLine | undefined>): Spread {
  const arrivals = block.predecessors.map((predecessor) => endings.get(predecessor));
  // A statement over several lines comes back to its first, which has not run twice for that.
  const seen = new Set<SourceLine>();
  const starts = block.segments.map(({ lines }) => lines.filter((line) => !seen.has(line) && seen.add(line)));

  // A branch belongs to the line that it is on, and the next block may go on with that line.
  const tail = starts[starts.length - 1];
  const lastLine = block.segments[starts.length - 1].lines.at(-1);
  if (lastLine !== undefined && tail.includes(lastLine) && !arrivals.includes(lastLine)) {
    tail.push(...tail.splice(tail.indexOf(lastLine), 1));
  }
  // A block with no lines does not interrupt the line that leads to it.
  const [arrival] = arrivals;
  const isOnTheWay = block.successors.length > 0 && block.block.firstNonPhi?.opcode === "br";
  if (seen.size === 0 && isOnTheWay && arrival !== undefined && arrivals.every((line) => line === arrival))
    tail.push(arrival);

  let current: SourceLine | undefined;
  const spread = starts.map((lines) => {
    const nodes = lines.length > 0 ? lines.map((line) => [line]) : [current === undefined ? [] : [current]];
    current = lines.at(-1) ?? current;
    return nodes;
  });
  endings.set(block, current);
  return spread;
}
