// A function as a graph of segments, and the choice of the edges to count.
//
// A segment is a part of a block that ends where a new line starts after a call that may not return. Such a segment
// "leaks": fewer runs may come out of it than went in, or after setjmp and fork more. Everywhere else what goes in
// comes out, so the counts of a spanning forest's edges follow from the others, if no tree has two leaks.

import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { isTailCall } from "./calls.ts";
import type { SourceLine } from "./format.ts";
import type { LineTable } from "./lines.ts";

export interface Segment {
  readonly index: number;
  /** The lines that start in it. One that is left and taken up again stands here again. */
  readonly lines: SourceLine[];
  leaks: boolean;
}

export interface FlowBlock {
  readonly block: Block;
  readonly segments: Segment[];
  /** Without repeats. */
  readonly successors: FlowBlock[];
  readonly predecessors: FlowBlock[];
  /** Roughly how many loops it is in. */
  depth: number;
}

/** Where an edge is counted: before an instruction, or at the start of a block if control came from another. */
export type Place = { readonly before: Instruction } | { readonly from: FlowBlock; readonly into: FlowBlock };

export interface Edge {
  /** Undefined for the function's entry. */
  readonly from: Segment | undefined;
  /** Undefined for the function's exit. */
  readonly to: Segment | undefined;
  readonly kind: "straight" | "jump" | "self";
  readonly place: Place;
  /** What it would cost to count. */
  readonly cost: number;
  isCounted: boolean;
}

export interface Flow {
  readonly blocks: readonly FlowBlock[];
  readonly segments: readonly Segment[];
  readonly edges: readonly Edge[];
}

/** Above any depth of loops. An edge with no place of its own slows the other ways into its target too. */
const CRITICAL_COST = 2 ** 30;
const LEADING_OPCODES = ["phi", "landingpad", "catchpad", "cleanuppad", "alloca"];

/** The first instruction of a block before which a counter can go. */
export function startOf(block: Block): Instruction {
  let instruction = block.first as Instruction;
  while (LEADING_OPCODES.includes(instruction.opcode)) instruction = instruction.next as Instruction;
  return instruction;
}

function endOf(block: Block): Instruction {
  const terminator = block.last as Instruction;
  return isTailCall(terminator.previous) ? terminator.previous : terminator;
}

/** Such a block can hold no counter, so it is taken as a leak that nothing is known to enter. */
function isDispatch({ block }: FlowBlock): boolean {
  return block.last?.opcode === "catchswitch";
}

function linkBlocks(fn: IRFunction): FlowBlock[] {
  const blocks = fn.blocks.map(
    (block): FlowBlock => ({ block, segments: [], successors: [], predecessors: [], depth: 0 }),
  );
  const positions = new Map(blocks.map(({ block }, index) => [block, index]));
  const depthChanges = new Int32Array(blocks.length + 1);
  for (const [index, source] of blocks.entries()) {
    for (const successor of new Set(source.block.successors)) {
      const position = positions.get(successor) as number;
      source.successors.push(blocks[position]);
      blocks[position].predecessors.push(source);
      if (position > index) continue;
      depthChanges[position]++;
      depthChanges[index + 1]--;
    }
  }
  let depth = 0;
  for (const [index, block] of blocks.entries()) {
    depth += depthChanges[index];
    block.depth = depth;
  }
  return blocks;
}

export function buildFlow(fn: IRFunction, table: LineTable, mayLeave: (call: Instruction) => boolean): Flow {
  const blocks = linkBlocks(fn);
  const segments: Segment[] = [];
  const edges: Edge[] = [];
  const addEdge = (from: Edge["from"], to: Edge["to"], kind: Edge["kind"], place: Place, cost: number): void => {
    edges.push({ from, to, kind, place, cost, isCounted: true });
  };
  const addSegment = (block: FlowBlock): Segment => {
    const segment = { index: segments.length, lines: [], leaks: isDispatch(block) };
    segments.push(segment);
    block.segments.push(segment);
    return segment;
  };

  const subprogram = fn.getMetadata("dbg") as MetadataNode;
  for (const flowBlock of blocks) {
    let segment = addSegment(flowBlock);
    if (isDispatch(flowBlock)) continue;
    let current: SourceLine | undefined;
    if (flowBlock === blocks[0] && !isArtificial(subprogram)) {
      current = table.lineIn(subprogram, subprogram.get("line") as number);
      if (current !== undefined) segment.lines.push(current);
    }
    for (const instruction of flowBlock.block.instructions) {
      const line = table.lineOf(instruction);
      if (line !== undefined && line !== current) {
        if (segment.leaks) {
          const before = instruction.isTerminator ? endOf(flowBlock.block) : instruction;
          const previous = segment;
          segment = addSegment(flowBlock);
          addEdge(previous, segment, "straight", { before }, flowBlock.depth);
        }
        segment.lines.push(line);
        current = line;
      }
      if (instruction.isCall && mayLeave(instruction) && !isTailCall(instruction)) segment.leaks = true;
    }
  }

  addEdge(undefined, segments[0], "straight", { before: startOf(blocks[0].block) }, 0);
  for (const source of blocks) {
    const { block, successors, depth } = source;
    const last = source.segments[source.segments.length - 1];
    const terminator = block.last as Instruction;
    if (successors.length === 0) addEdge(last, undefined, "straight", { before: endOf(block) }, depth);
    if (successors.some(isDispatch)) last.leaks = true;
    for (const [index, target] of successors.entries()) {
      if (isDispatch(target)) continue;
      let place: Place = { from: source, into: target };
      if (successors.length === 1 && !terminator.isCall && !isDispatch(source)) place = { before: terminator };
      else if (target.predecessors.length === 1) place = { before: startOf(target.block) };
      const kind = target === source ? "self" : index === 0 ? "straight" : "jump";
      addEdge(
        last,
        target.segments[0],
        kind,
        place,
        Math.min(depth, target.depth) + ("into" in place ? CRITICAL_COST : 0),
      );
    }
  }
  chooseForest(segments, edges);
  return { blocks, segments, edges };
}

/** `DIFlagArtificial`. */
const ARTIFICIAL = 0x40;

export function isArtificial(subprogram: MetadataNode): boolean {
  return (Number(subprogram.get("flags")) & ARTIFICIAL) !== 0;
}

/**
 * Kruskal's algorithm, which keeps counters off the most expensive edges. The entry, the exit and the leaks count as
 * one node.
 */
function chooseForest(segments: readonly Segment[], edges: readonly Edge[]): void {
  const outside = segments.length;
  const parents = Int32Array.from([...segments.map(({ index, leaks }) => (leaks ? outside : index)), outside]);
  const rootOf = (segment: Segment | undefined): number => {
    let node = segment?.index ?? outside;
    while (parents[node] !== node) {
      parents[node] = parents[parents[node]];
      node = parents[node];
    }
    return node;
  };
  for (const edge of edges.toSorted((a, b) => b.cost - a.cost)) {
    const [from, to] = [rootOf(edge.from), rootOf(edge.to)];
    if (from === to) continue;
    parents[from] = to;
    edge.isCounted = false;
  }
}
