import { Block } from "../ir/block.ts";
import type { IRFunction } from "../ir/function.ts";
import { NONE, Numbering } from "./numbering.ts";

export type Indices = Int32Array;
export const NO_INDICES: Indices = new Int32Array(0);

/** `array` if it has room for `length` elements, or else a longer copy. */
export function withRoom(array: Indices, length: number): Indices {
  if (array.length >= length) return array;
  const longer = new Int32Array(Math.max(2 * length, 64));
  longer.set(array);
  return longer;
}

/**
 * A snapshot of a function's blocks and the edges between them. Blocks are numbered in the function's order, and edges
 * by their source. One graph can be loaded with many functions in turn: on a large heap, fresh arrays for each would
 * cost the verifier more in garbage collection than all of its rules do.
 */
export class ControlFlowGraph {
  /** The number of blocks. The arrays may be longer than what is in use. */
  size = 0;
  private readonly numbering = new Numbering("block");
  readonly blocks: readonly Block[] = this.numbering.items;
  /** The edges that leave block `b` are those from `firstOutgoing[b]` up to `firstOutgoing[b + 1]`. */
  firstOutgoing = NO_INDICES;
  /** The edges that enter a block form a list, which `nextIncoming` continues until NONE. */
  firstIncoming = NO_INDICES;
  nextIncoming = NO_INDICES;
  sources = NO_INDICES;
  targets = NO_INDICES;
  edgeCount = 0;

  // What follows is known after `search`, which goes depth first from the entry. A block's rank is its place in that.
  /** The number of blocks that it reaches. */
  reached = NONE;
  /** By block; NONE for one that cannot be reached. */
  ranks = NO_INDICES;
  /** By rank: the block, and the rank of the block from which it was found. */
  preorder = NO_INDICES;
  parents = NO_INDICES;
  private postorder = NO_INDICES;
  private nextEdges = NO_INDICES;

  load(owner: IRFunction): this {
    const { numbering } = this;
    numbering.clear();
    for (let block = owner.entry; block !== undefined; block = block.next) numbering.add(block);
    const size = numbering.count;
    this.size = size;
    this.edgeCount = 0;
    if (this.firstOutgoing.length <= size) this.makeRoom(size + 1);
    for (let index = 0; index < size; index++) this.firstIncoming[index] = NONE;
    for (let source = 0; source < size; source++) this.addEdges(source);
    this.firstOutgoing[size] = this.edgeCount;
    this.reached = NONE;
    return this;
  }

  private makeRoom(length: number): void {
    for (const name of [
      "firstOutgoing",
      "firstIncoming",
      "ranks",
      "preorder",
      "parents",
      "postorder",
      "nextEdges",
    ] as const) {
      this[name] = withRoom(this[name], length);
    }
  }

  private addEdges(source: number): void {
    this.firstOutgoing[source] = this.edgeCount;
    const { last } = this.blocks[source];
    if (last === undefined || !last.info.terminator) return;
    for (let index = 0, count = last.operandCount; index < count; index++) {
      const operand = last.operandAt(index);
      if (operand instanceof Block) this.addEdge(source, this.indexOf(operand));
    }
  }

  private addEdge(source: number, target: number): void {
    if (target === NONE) return;
    const edge = this.edgeCount++;
    if (edge === this.targets.length) {
      for (const name of ["nextIncoming", "sources", "targets"] as const) this[name] = withRoom(this[name], edge + 1);
    }
    this.nextIncoming[edge] = this.firstIncoming[target];
    this.firstIncoming[target] = edge;
    this.sources[edge] = source;
    this.targets[edge] = target;
  }

  search(): this {
    if (this.reached !== NONE) return this;
    const { firstOutgoing, targets, ranks, preorder, postorder, parents, nextEdges } = this;
    for (let index = 0; index < this.size; index++) {
      ranks[index] = NONE;
      nextEdges[index] = firstOutgoing[index];
    }
    let reached = Math.min(this.size, 1);
    let finished = 0;
    ranks[0] = preorder[0] = 0;
    parents[0] = NONE;
    for (let rank = reached - 1; rank !== NONE; ) {
      const block = preorder[rank];
      if (nextEdges[block] === firstOutgoing[block + 1]) {
        postorder[finished++] = block;
        rank = parents[rank];
        continue;
      }
      const target = targets[nextEdges[block]++];
      if (ranks[target] !== NONE) continue;
      parents[reached] = rank;
      preorder[reached] = target;
      rank = ranks[target] = reached++;
    }
    this.reached = reached;
    return this;
  }

  /** A block's number, or NONE if it is not in the function. */
  indexOf(block: Block): number {
    return this.numbering.indexOf(block);
  }

  /** A block's rank, or NONE if it cannot be reached. */
  rankOf(block: Block): number {
    const index = this.indexOf(block);
    return index === NONE ? NONE : this.search().ranks[index];
  }

  isReachable(block: Block): boolean {
    return this.rankOf(block) !== NONE;
  }

  /** The blocks that can come to a block, once for each edge, in the function's order. */
  predecessors(block: Block): Block[] {
    const found: Block[] = [];
    const first = this.firstIncoming[this.indexOf(block)] ?? NONE;
    for (let edge = first; edge !== NONE; edge = this.nextIncoming[edge]) found.push(this.blocks[this.sources[edge]]);
    return found.reverse();
  }

  /** The blocks that can be reached, each before its successors unless the edge closes a loop. */
  reversePostOrder(): Block[] {
    return Array.from(this.postorder.subarray(0, this.search().reached), (index) => this.blocks[index]).reverse();
  }
}
