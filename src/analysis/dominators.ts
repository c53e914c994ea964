import type { Block } from "../ir/block.ts";
import { type ControlFlowGraph, NO_INDICES, withRoom } from "./control-flow.ts";
import { NONE } from "./numbering.ts";

const ARRAYS = [
  "dominators",
  "starts",
  "sizes",
  "semidominators",
  "ancestors",
  "best",
  "path",
  "firstWaiting",
  "nextWaiting",
] as const;

/** The most blocks for which an integer has a bit each. */
export const MASK_BITS = 32;

/**
 * Which blocks lie on every path from the entry to which others. It is built by Lengauer and Tarjan's algorithm (1979),
 * in O(edges × log blocks), and each question then takes constant time. Most functions have so few blocks that a mask
 * of bits for each is found much faster.
 */
export class DominatorTree {
  private readonly graph: ControlFlowGraph;
  /** For a small graph, by block: a bit for each of its dominators. */
  readonly masks = new Int32Array(MASK_BITS);

  // The other arrays are for a large graph, and are indexed by rank.
  /** The rank of the immediate dominator. */
  private dominators = NO_INDICES;
  /** The blocks that one dominates have the `sizes[rank]` numbers from `starts[rank]` up. */
  private starts = NO_INDICES;
  private sizes = NO_INDICES;

  private semidominators = NO_INDICES;
  /** A forest in which each rank that has been visited hangs below one that was found before it. */
  private ancestors = NO_INDICES;
  /** The rank with the least semidominator on the way to the ancestor. */
  private best = NO_INDICES;
  private path = NO_INDICES;
  /** For each rank, a list of the ranks whose semidominator it is. */
  private firstWaiting = NO_INDICES;
  private nextWaiting = NO_INDICES;

  constructor(graph: ControlFlowGraph) {
    this.graph = graph;
  }

  /** Computes the tree of the function that the graph holds now. */
  update(): this {
    if (this.graph.size <= MASK_BITS) this.findMasks();
    else this.findTree();
    return this;
  }

  /** A block has its own bit, and those that all its predecessors have. One that no path reaches keeps every bit. */
  private findMasks(): void {
    const { masks } = this;
    const { size, edgeCount, sources, targets } = this.graph;
    for (let index = 0; index < size; index++) masks[index] = index === 0 ? 1 : -1;
    for (let lostBits = 1; lostBits !== 0; ) {
      lostBits = 0;
      for (let edge = 0; edge < edgeCount; edge++) {
        const target = targets[edge];
        const lost = masks[target] & ~(masks[sources[edge]] | (1 << target));
        masks[target] ^= lost;
        lostBits |= lost;
      }
    }
  }

  private findTree(): void {
    const { reached, parents } = this.graph.search();
    if (this.dominators.length < reached) for (const name of ARRAYS) this[name] = withRoom(this[name], reached);
    for (let rank = 0; rank < reached; rank++) {
      this.semidominators[rank] = this.best[rank] = rank;
      this.ancestors[rank] = parents[rank];
      this.firstWaiting[rank] = NONE;
      this.sizes[rank] = 1;
    }
    for (let rank = reached - 1; rank > 0; rank--) this.visit(rank);
    this.finish(reached);
  }

  private visit(rank: number): void {
    const { firstIncoming, nextIncoming, sources, ranks, preorder, parents } = this.graph;
    const { semidominators, firstWaiting, nextWaiting } = this;
    for (let edge = firstIncoming[preorder[rank]]; edge !== NONE; edge = nextIncoming[edge]) {
      const source = ranks[sources[edge]];
      if (source === NONE) continue;
      semidominators[rank] = Math.min(semidominators[rank], semidominators[this.evaluate(source, rank + 1)]);
    }
    nextWaiting[rank] = firstWaiting[semidominators[rank]];
    firstWaiting[semidominators[rank]] = rank;

    const parent = parents[rank];
    for (let waiting = firstWaiting[parent]; waiting !== NONE; waiting = nextWaiting[waiting]) {
      const least = this.evaluate(waiting, rank);
      this.dominators[waiting] = semidominators[least] < semidominators[waiting] ? least : parent;
    }
    firstWaiting[parent] = NONE;
  }

  /** The rank with the least semidominator above `rank` among those from `visitedFrom` up. Shortens the way there. */
  private evaluate(rank: number, visitedFrom: number): number {
    if (rank < visitedFrom) return rank;
    const { ancestors, best, path, semidominators } = this;
    let length = 0;
    for (let at = rank; ancestors[at] >= visitedFrom; at = ancestors[at]) path[length++] = at;
    while (length > 0) {
      const at = path[--length];
      const above = ancestors[at];
      if (semidominators[best[above]] < semidominators[best[at]]) best[at] = best[above];
      ancestors[at] = ancestors[above];
    }
    return best[rank];
  }

  /** Determines the dominators that were left to follow another's, and numbers the tree. */
  private finish(count: number): void {
    const { dominators, semidominators, starts, sizes, path: nextFree } = this;
    for (let rank = 1; rank < count; rank++) {
      if (dominators[rank] !== semidominators[rank]) dominators[rank] = dominators[dominators[rank]];
    }
    for (let rank = count - 1; rank > 0; rank--) sizes[dominators[rank]] += sizes[rank];
    starts[0] = 0;
    nextFree[0] = 1;
    for (let rank = 1; rank < count; rank++) {
      starts[rank] = nextFree[dominators[rank]];
      nextFree[dominators[rank]] += sizes[rank];
      nextFree[rank] = starts[rank] + 1;
    }
  }

  /** Whether every path to `block` passes `dominator`. That holds of itself, and of any block that no path reaches. */
  dominates(dominator: Block, block: Block): boolean {
    const { graph } = this;
    if (graph.size > MASK_BITS) return this.isAncestor(dominator, block);
    const above = graph.indexOf(dominator);
    const below = graph.indexOf(block);
    return above === NONE || below === NONE ? !graph.isReachable(block) : (this.masks[below] & (1 << above)) !== 0;
  }

  private isAncestor(dominator: Block, block: Block): boolean {
    const below = this.graph.rankOf(block);
    if (below === NONE) return true;
    const above = this.graph.rankOf(dominator);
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
