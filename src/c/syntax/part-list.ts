// The parts of an initialiser while it is being read. A designator may go back and replace earlier ones.
import type { CRecordDefinition } from "../types.ts";
import { firstPartFrom } from "./evaluate.ts";
import type { InitializerPart } from "./tree.ts";

/** A change that depends on what is already there, made this many bits further on than where it was written. */
type Step = (distance: number) => void;

/** A part that was added, a span of bits that was cleared, or a step. */
type Change = InitializerPart | { readonly start: number; readonly bits: number } | Step;

export class PartList {
  readonly all: InitializerPart[] = [];
  /** The bit after the last one that any part has reached. Most initialisers only ever add beyond it. */
  private end = 0;
  /** The parts that are whole aggregates, within which later parts may lie. */
  private wholes: InitializerPart[] = [];
  /** For each union, by where it starts, the index of the member that was initialised last. */
  private unions: Map<CRecordDefinition, Map<number, number>> | undefined;
  private recordings: Change[][] = [];

  add(part: InitializerPart): void {
    const { all } = this;
    const { start, bits, type } = part;
    for (const changes of this.recordings) changes.push(part);
    if (start >= this.end) {
      all.push(part);
    } else if (bits > 0) {
      const [from, to] = this.within(start, bits);
      all.splice(from, to - from, part);
    }
    if (type.kind === "array" || type.kind === "vector" || type.kind === "struct" || type.kind === "union") {
      this.wholes.push(part);
    }
    this.end = Math.max(this.end, start + bits);
  }

  /** Removes the parts that lie within a span. */
  clear(start: number, bits: number): void {
    for (const changes of this.recordings) changes.push({ start, bits });
    if (start >= this.end) return;
    const [from, to] = this.within(start, bits);
    this.all.splice(from, to - from);
    this.wholes = this.wholes.filter((whole) => whole.start < start || whole.start + whole.bits > start + bits);
  }

  private within(start: number, bits: number): [number, number] {
    const { all } = this;
    let from = firstPartFrom(all, start);
    while (all[from]?.start === start && all[from].bits > bits) from++;
    return [from, firstPartFrom(all, start + bits)];
  }

  isWithinWhole(start: number, bits: number): boolean {
    return (
      start < this.end && this.wholes.some((whole) => whole.start <= start && whole.start + whole.bits >= start + bits)
    );
  }

  /** Notes which member of a union is being initialised, and gives the one that was before, if any. */
  switchMember(union: CRecordDefinition, start: number, member: number): number | undefined {
    this.unions ??= new Map();
    const members = this.unions.get(union) ?? new Map<number, number>();
    const earlier = members.get(start);
    this.unions.set(union, members.set(start, member));
    return earlier;
  }

  /** Runs a step. It is recorded in place of its effects, since a replay may find other things there. */
  perform(step: Step): void {
    const { recordings } = this;
    for (const changes of recordings) changes.push(step);
    this.recordings = [];
    step(0);
    this.recordings = recordings;
  }

  /** Runs `read`, and gives the changes that it made. */
  record(read: () => void): Change[] {
    const changes: Change[] = [];
    this.recordings.push(changes);
    read();
    this.recordings.pop();
    return changes;
  }

  /** Makes the same changes again, some bits further on. */
  replay(changes: readonly Change[], distance: number): void {
    for (const change of changes) {
      if (typeof change === "function") this.perform((further) => change(distance + further));
      else if ("value" in change) this.add({ ...change, start: change.start + distance });
      else this.clear(change.start + distance, change.bits);
    }
  }
}
