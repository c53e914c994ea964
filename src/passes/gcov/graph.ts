// Turns a function's flow into the nodes and arcs of its notes. These need not mirror the IR, which is left unsplit.

import type { Edge, Flow, FlowBlock } from "./flow.ts";
import {
  ARC_FAKE,
  ARC_FALLTHROUGH,
  ARC_ON_TREE,
  type Arc,
  type CoverageFormat,
  ENTRY_BLOCK,
  EXIT_BLOCK,
  type SourceLine,
} from "./format.ts";
import { spreadForGcc } from "./graph-gcc.ts";
import { spreadForLlvm } from "./graph-llvm.ts";

/** For each segment of a block, the path of nodes that stands for it, as the lines of each node. */
export type Spread = (readonly SourceLine[])[][];

export interface Graph {
  /** The lines of each node. */
  readonly nodes: readonly (readonly SourceLine[])[];
  /** Ordered by the node that they leave. */
  readonly arcs: readonly Arc[];
  /** The edge behind each arc that has a counter. */
  readonly counted: readonly Edge[];
}

interface Node {
  readonly lines: readonly SourceLine[];
  readonly arcs: { readonly to: Node; readonly flags: number; readonly edge?: Edge }[];
}

function spreader(flow: Flow, format: CoverageFormat): (block: FlowBlock) => Spread {
  if (format === "gcc") {
    const endings = new Map<FlowBlock, SourceLine | undefined>();
    return (block) => spreadForGcc(block, endings);
  }
  const lines = new Map(
    flow.blocks.map((block) => [block, new Set(block.segments.flatMap((segment) => segment.lines))]),
  );
  return (block) => spreadForLlvm(block, (other) => lines.get(other) as Set<SourceLine>);
}

export function buildGraph(flow: Flow, format: CoverageFormat): Graph {
  const isGcc = format === "gcc";
  const straight = isGcc ? ARC_FALLTHROUGH : 0;
  const nodes: Node[] = [];
  const addNode = (lines: readonly SourceLine[] = []): Node => nodes[nodes.push({ lines, arcs: [] }) - 1];
  const follow = (node: Node, next: Node): Node => {
    node.arcs.push({ to: next, flags: ARC_ON_TREE | straight });
    return next;
  };
  const [entry, exit] = [addNode(), addNode()];

  const spread = spreader(flow, format);
  const [firsts, lasts, leaks]: Node[][] = [[], [], []];
  for (const block of flow.blocks) {
    for (const [index, path] of spread(block).entries()) {
      const [first, ...others] = path.map((lines) => addNode(lines));
      let last = others.reduce(follow, first);
      if (block.segments[index].leaks) {
        leaks.push(last);
        // gcov takes the branches of a node that holds a call for exceptions.
        const branches = index === block.segments.length - 1 && block.successors.length > 1;
        if (isGcc && branches && block.block.last?.opcode !== "invoke") last = follow(last, addNode(last.lines));
      }
      firsts.push(first);
      lasts.push(last);
    }
  }

  const returned: Node = isGcc ? { lines: [], arcs: [] } : exit;
  for (const edge of flow.edges) {
    const from = edge.from === undefined ? entry : lasts[edge.from.index];
    let to = edge.to === undefined ? returned : firsts[edge.to.index];
    if (edge.kind === "self") {
      // llvm-cov overlooks an arc from a node to itself.
      const latch = addNode();
      follow(latch, to);
      to = latch;
    }
    const isStraight = edge.kind === "straight" || (edge.kind === "self" && from.arcs.length === 0);
    const flags = (edge.isCounted ? 0 : ARC_ON_TREE) | (isStraight ? straight : 0);
    from.arcs.push({ to, flags, edge: edge.isCounted ? edge : undefined });
  }

  if (isGcc) {
    for (const leak of leaks) leak.arcs.push({ to: exit, flags: ARC_ON_TREE | ARC_FAKE });
    // gcov ignores the lines of the last node.
    nodes.push(returned);
    follow(returned, exit);
    return numbered(nodes);
  }
  // llvm-cov would show GCC's fake arcs as branches. It solves each tree of arcs from its lowest node, and never asks
  // whether that node's own arcs add up: so the leaks come first, and need no such arcs.
  return numbered([...new Set([nodes[ENTRY_BLOCK], nodes[EXIT_BLOCK], ...leaks, ...nodes])]);
}

function numbered(nodes: readonly Node[]): Graph {
  const numbers = new Map(nodes.map((node, index) => [node, index]));
  const arcs: Arc[] = [];
  const counted: Edge[] = [];
  for (const [from, node] of nodes.entries()) {
    for (const { to, flags, edge } of node.arcs) {
      arcs.push({ from, to: numbers.get(to) as number, flags });
      if (edge !== undefined) counted.push(edge);
    }
  }
  return { nodes: nodes.map(({ lines }) => lines), arcs, counted };
}
