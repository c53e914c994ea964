import type { Block } from "../ir/block.ts";
import { type ControlFlowGraph, type DepthFirstSearch, filled, NONE } from "./control-flow.ts";

/** The forest of Lengauer and Tarjan's algorithm, over ranks. Ranks from `linkedFrom` up are linked to their parents. */
class SemidominatorForest {
  readonly semidominators: number[];
  private readonly ancestors: number[];
  private readonly best: number[];
  private readonly path: number[] = [];

  constructor(parents: readonly number[]) {
    this.ancestors = parents.slice();
    this.semidominators = filled(parents.length, 0);
    for (let rank = 0; rank < parents.length; rank++) this.semidominators[rank] = rank;
    this.best = this.semidominators.slice();
  }

  /** The rank with the least semidominator on the linked path above `rank`, which is shortened on the way. */
  evaluate(rank: number, linkedFrom: number): number {
    if (rank < linkedFrom) return rank;
    const { ancestors, best, path, semidominators } = this;
    for (let at = rank; ancestors[at] >= linkedFrom; at = ancestors[at]) path.push(at);
    for (let at = path.pop(); at !== undefined; at = path.pop()) {
      const above = ancestors[at];
      if (semidominators[best[above]] < semidominators[best[at]]) best[at] = best[above];
      ancestors[at] = ancestors[above];
    }
    return best[rank];
  }
}

/** By rank, the rank of the immediate dominator (Lengauer and Tarjan, 1979), in O(edges × log blocks). */
function findImmediateDominators(graph: ControlFlowGraph, { preorder, ranks, parents }: DepthFirstSearch): number[] {
  const { firstIncoming, nextIncoming, sources } = graph;
  const count = preorder.length;
  const forest = new SemidominatorForest(parents);
  const { semidominators } = forest;
  const dominators = filled(count, NONE);
  // For each rank, a list of the ranks whose semidominator it is.
  const firstWaiting = filled(count, NONE);
  const nextWaiting = filled(count, NONE);

  for (let rank = count - 1; rank > 0; rank--) {
    for (let edge = firstIncoming[preorder[rank]]; edge !== NONE; edge = nextIncoming[edge]) {
      const source = ranks[sources[edge]];
      if (source === NONE) continue;
      semidominators[rank] = Math.min(semidominators[rank], semidominators[forest.evaluate(source, rank + 1)]);
    }
    nextWaiting[rank] = firstWaiting[semidominators[rank]];
    firstWaiting[semidominators[rank]] = rank;

    const parent = parents[rank];
    for (let waiting = firstWaiting[parent]; waiting !== NONE; waiting = nextWaiting[waiting]) {
      const least = forest.evaluate(waiting, rank);
      dominators[waiting] = semidominators[least] < semidominators[waiting] ? least : parent;
    }
    firstWaiting[parent] = NONE;
  }
  for (let rank = 1; rank < count; rank++) {
    if (dominators[rank] !== semidominators[rank]) dominators[rank] = dominators[dominators[rank]];
  }
  return dominators;
}

/** Which blocks lie on every path from the entry to which others. Each question takes constant time. */
export class DominatorTree {
  private readonly graph: ControlFlowGraph;
  private readonly search: DepthFirstSearch;
  private readonly dominators: number[];
  /** By rank. The blocks that one dominates have the `sizes[rank]` numbers from `starts[rank]` up. */
  private readonly starts: number[];
  private readonly sizes: number[];

  constructor(graph: ControlFlowGraph) {
    this.graph = graph;
    this.search = graph.search();
    const dominators = findImmediateDominators(graph, this.search);
    const count = dominators.length;
    const sizes = filled(count, 1);
    for (let rank = count - 1; rank > 0; rank--) sizes[dominators[rank]] += sizes[rank];
    const starts = filled(count, 0);
    const nextFree = filled(count, 1);
    for (let rank = 1; rank < count; rank++) {
      starts[rank] = nextFree[dominators[rank]];
      nextFree[dominators[rank]] += sizes[rank];
      nextFree[rank] = starts[rank] + 1;
    }
    this.dominators = dominators;
    this.starts = starts;
    this.sizes = sizes;
  }

  private rankOf(block: Block): number {
    const index = this.graph.indexOf(block);
    return index === NONE ? NONE : this.search.ranks[index];
  }

  isReachable(block: Block): boolean {
    return this.rankOf(block) !== NONE;
  }

  /** Undefined for the entry block, and for one that cannot be reached. */
  immediateDominator(block: Block): Block | undefined {
    const rank = this.rankOf(block);
    return rank > 0 ? this.graph.blocks[this.search.preorder[this.dominators[rank]]] : undefined;
  }

  /** Whether every path to `block` passes `dominator`. That holds of itself, and of any block that no path reaches. */
  dominates(dominator: Block, block: Block): boolean {
    const below = this.rankOf(block);
    if (below === NONE) return true;
    const above = this.rankOf(dominator);
    if (above === NONE) return false;
    const offset = this.starts[below] - this.starts[above];
    return offset >= 0 && offset < this.sizes[above];
  }

  /** Whether control can first enter `target` only from `source`, and by one edge. */
  isOnlyWayIn(source: Block, target: Block): boolean {
    const entries = this.graph.predecessors(target).filter((from) => from === source || !this.dominates(target, from));
    return entries.length === 1;
  }
}
