// The sole owner of `slot`, the scratch field of instructions, blocks and metadata nodes. The printer, the bitcode
// writer, the verifier and the control-flow graph all need a number for each of millions of objects, and a Map would
// take most of their time.
//
// The invariants:
// 1. No other file reads or writes `slot`. (Constructors set it to -1.)
// 2. A slot is only a hint. It counts only if the numbering's own list has that object at that index, so a stale slot
//    is harmless and nothing ever has to be reset.
// 3. The slots of each kind of object belong to one numbering at a time: the one that was made or cleared last. Any
//    other leaves them alone, and answers from a Map. So one walk may start in the middle of another, as when a sink
//    verifies the module that is being printed. Both stay right, and the outer one gets slower.

import type { Block } from "../ir/block.ts";
import type { Instruction } from "../ir/instruction.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { listOf } from "../support/lists.ts";

/** No object is of two kinds, so numberings of different kinds do not disturb each other. */
interface Kinds {
  block: Block;
  instruction: Instruction;
  node: MetadataNode;
}

/** For each kind, a count of the times that its slots changed hands. It keeps no module alive, as a reference would. */
const HANDOVERS: Readonly<Record<keyof Kinds, { count: number }>> = {
  block: { count: 0 },
  instruction: { count: 0 },
  node: { count: 0 },
};

/** The index of an object that has none. */
export const NONE = -1;

/** Numbers objects from 0, in the order in which they are added. */
export class Numbering<K extends keyof Kinds> {
  /** How many objects have numbers. */
  count = 0;
  /** The objects by number. It keeps its room when it is cleared, so only the first `count` are current. */
  readonly items: Kinds[K][] = listOf();
  private readonly handovers: { count: number };
  /** The slots are this numbering's while `handovers.count` is still this. */
  private turn = 0;
  private fallback: Map<Kinds[K], number> | null = null;

  constructor(kind: K) {
    this.handovers = HANDOVERS[kind];
    this.clear();
  }

  /** Forgets all objects, and takes the slots. */
  clear(): void {
    this.count = 0;
    this.fallback = null;
    this.turn = ++this.handovers.count;
  }

  /** Gives the next number to an object that has none. */
  add(item: Kinds[K]): number {
    const index = this.count++;
    this.items[index] = item;
    if (this.turn === this.handovers.count) item.slot = index;
    else this.fallback?.set(item, index);
    return index;
  }

  /** An object's number, or NONE. */
  indexOf(item: Kinds[K]): number {
    const { slot } = item;
    if (slot >= 0 && slot < this.count && this.items[slot] === item) return slot;
    return this.turn === this.handovers.count ? NONE : this.lookUp(item);
  }

  private lookUp(item: Kinds[K]): number {
    this.fallback ??= new Map(this.items.slice(0, this.count).map((member, index) => [member, index]));
    return this.fallback.get(item) ?? NONE;
  }
}
