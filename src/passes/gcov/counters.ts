// Puts the increments into a function. No block is split, so every kind of edge can be counted alike.

import { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import { arrayType } from "../../ir/compound-types.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { metadataTuple } from "../../ir/metadata.ts";
import { i64 } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { type Edge, type FlowBlock, startOf } from "./flow.ts";

export const COUNTERS_NAME = "__irsmith_gcov_counters";

/** The counters of a module, in one array. */
export class Counters {
  readonly count: number;
  readonly variable: GlobalVariable;
  readonly isAtomic: boolean;
  private readonly builder: Builder;
  private readonly unsanitized = metadataTuple([]);
  private used = 0;

  constructor(module: Module, count: number, isAtomic: boolean) {
    // The last one takes the increments of edges that share a place with counted ones, and is never read.
    const type = arrayType(i64, count + 1);
    this.count = count;
    this.variable = module.variable(COUNTERS_NAME, type, { linkage: "internal", initializer: type.zero(), align: 8 });
    this.isAtomic = isAtomic;
    this.builder = new Builder(module);
  }

  address(b: Builder, index: Value | number): Value {
    return b.gep(i64, this.variable, [index], { inbounds: true });
  }

  /** Gives each edge the next counter. */
  countEdges(edges: readonly Edge[]): void {
    const b = this.builder;
    const arrivals = new Map<FlowBlock, Map<FlowBlock, Value>>();
    for (const { place } of edges) {
      const counter = this.address(b, this.used++);
      if ("before" in place) this.increment(counter, place.before);
      else arrivals.set(place.into, (arrivals.get(place.into) ?? new Map()).set(place.from, counter));
    }
    const edgeCounts = new Map<FlowBlock, Map<Value, number>>();
    const spare = this.address(b, this.count);
    for (const [{ block, predecessors }, counters] of arrivals) {
      // A phi picks the counter. That works where an edge cannot be split, as after indirectbr or into a landing pad.
      const incoming = predecessors.flatMap((source) => {
        if (!edgeCounts.has(source)) edgeCounts.set(source, tally(source.block.successors));
        const entry = [counters.get(source) ?? spare, source.block] as const;
        return Array.from({ length: edgeCounts.get(source)?.get(block) ?? 0 }, () => entry);
      });
      b.positionBefore(block.first as Instruction);
      b.location = undefined;
      this.increment(b.phi(this.variable.type, incoming), startOf(block));
    }
  }

  private increment(counter: Value, before: Instruction): void {
    const b = this.builder;
    b.positionBefore(before);
    b.location = before.location;
    if (this.isAtomic) {
      b.atomicrmw("add", counter, i64.const(1), { ordering: "monotonic" }).setMetadata("nosanitize", this.unsanitized);
      return;
    }
    const count = b.load(i64, counter);
    count.setMetadata("nosanitize", this.unsanitized);
    b.store(b.add(count, 1), counter).setMetadata("nosanitize", this.unsanitized);
  }

  /** Reads a counter and clears it, so that no count is written twice. */
  take(b: Builder, index: Value): Value {
    const counter = this.address(b, index);
    if (this.isAtomic) return b.atomicrmw("xchg", counter, i64.const(0), { ordering: "monotonic" });
    const count = b.load(i64, counter);
    b.store(i64.const(0), counter);
    return count;
  }

  clear(b: Builder): void {
    b.memset(this.variable, 0, this.count * 8, { align: 8 });
  }
}

function tally(values: readonly Value[]): Map<Value, number> {
  const counts = new Map<Value, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}
