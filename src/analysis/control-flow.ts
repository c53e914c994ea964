import { Block } from "../ir/block.ts";
import type { IRFunction } from "../ir/function.ts";
import type { Value } from "../ir/value.ts";

/** Stands for no block, or no edge. */
export const NONE = -1;

/**
 * A snapshot of a function's blocks and the edges between them. Blocks are numbered in the function's order, and edges
 * by their source; both are kept in flat arrays, since a verifier makes one of these for every function.
 */
export class ControlFlowGraph {
  readonly blocks: Block[] = [];
  /** The edges that leave block `b` are those from `firstOutgoing[b]` up to `firstOutgoing[b + 1]`. */
  readonly firstOutgoing: number[] = [];
  /** The edges that enter a block form a list, which `nextIncoming` continues until NONE. */
  readonly firstIncoming: number[] = [];
  readonly nextIncoming: number[] = [];
  readonly sources: number[] = [];
  readonly targets: number[] = [];
  private indices: Map<Block, number> | undefined = undefined;

  constructor(owner: IRFunction) {
    for (let block = owner.entry; block !== undefined; block = block.next) {
      block.slot = this.blocks.length;
      this.blocks.push(block);
      this.firstIncoming.push(NONE);
    }
    for (let source = 0; source < this.blocks.length; source++) {
      this.firstOutgoing.push(this.targets.length);
      const terminator = this.blocks[source].terminator;
      if (terminator === undefined) continue;
      const { first, second, rest } = terminator;
      this.addEdge(source, first);
      this.addEdge(source, second);
      if (Array.isArray(rest)) for (const operand of rest) this.addEdge(source, operand);
      else this.addEdge(source, rest);
    }
    this.firstOutgoing.push(this.targets.length);
  }

  private addEdge(source: number, operand: Value | null): void {
    const target = operand instanceof Block ? this.indexOf(operand) : NONE;
    if (target === NONE) return;
    this.nextIncoming.push(this.firstIncoming[target]);
    this.firstIncoming[target] = this.targets.length;
    this.sources.push(source);
    this.targets.push(target);
  }

  /** A block's number, or NONE if it is not in the function. */
  indexOf(block: Block): number {
    const { slot } = block;
    if (slot >= 0 && slot < this.blocks.length && this.blocks[slot] === block) return slot;
    // Printing the function puts other numbers in the slots.
    this.indices ??= new Map(this.blocks.map((member, index) => [member, index]));
    return this.indices.get(block) ?? NONE;
  }

  /** The blocks that can come to a block, once for each edge, in the function's order. */
  predecessors(block: Block): Block[] {
    const found: Block[] = [];
    const first = this.firstIncoming[this.indexOf(block)] ?? NONE;
    for (let edge = first; edge !== NONE; edge = this.nextIncoming[edge]) found.push(this.blocks[this.sources[edge]]);
    return found.reverse();
  }

  /** Searches depth first from the entry block. Blocks that it cannot reach are left out. */
  search(): DepthFirstSearch {
    const { firstOutgoing, targets } = this;
    const ranks = filled(this.blocks.length, NONE);
    const found: DepthFirstSearch = { preorder: [], postorder: [], ranks, parents: [] };
    if (this.blocks.length === 0) return found;

    const { preorder, postorder, parents } = found;
    const nextEdges = firstOutgoing.slice();
    ranks[0] = 0;
    preorder.push(0);
    parents.push(NONE);
    for (let rank = 0; rank !== NONE; ) {
      const block = preorder[rank];
      if (nextEdges[block] === firstOutgoing[block + 1]) {
        postorder.push(block);
        rank = parents[rank];
        continue;
      }
      const target = targets[nextEdges[block]++];
      if (ranks[target] !== NONE) continue;
      parents.push(rank);
      rank = ranks[target] = preorder.length;
      preorder.push(target);
    }
    return found;
  }

  /** The blocks that can be reached, each before its successors unless the edge closes a loop. */
  reversePostOrder(): Block[] {
    return this.search()
      .postorder.map((index) => this.blocks[index])
      .reverse();
  }
}

/** A block's rank is its place in the preorder. */
export interface DepthFirstSearch {
  readonly preorder: number[];
  readonly postorder: number[];
  /** By block; NONE for one that cannot be reached. */
  readonly ranks: number[];
  /** By rank, the rank of the block from which it was found. */
  readonly parents: number[];
}

/** An array of small integers. For short arrays this is faster than both `fill` and a typed array. */
export function filled(length: number, value: number): number[] {
  const array = new Array<number>(length);
  for (let index = 0; index < length; index++) array[index] = value;
  return array;
}
