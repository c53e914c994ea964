// The labels of a function, and C's rules on which jumps may reach them (C23 6.8.7.2).
import type { Label, Region } from "../syntax/tree.ts";
import type { Parser } from "./parser.ts";

interface Jump {
  readonly label: Label;
  readonly region: Region | undefined;
  readonly offset: number;
  /** A computed goto and an `asm goto` cannot run cleanups on their way. */
  readonly isIndirect: boolean;
}

export class Jumps {
  /** The innermost region around the cursor. */
  region: Region | undefined = undefined;
  /** The labels that are written in the source. */
  readonly labels: Label[] = [];
  readonly addressed = new Set<Label>();

  private readonly p: Parser;
  private readonly byName = new Map<string, Label>();
  private readonly jumps: Jump[] = [];
  private readonly firstUses = new Map<Label, number>();
  /** Where the first computed goto of each region is. */
  private readonly computed = new Map<Region | undefined, number>();

  constructor(p: Parser) {
    this.p = p;
  }

  /** A label for a `case`, `break` or `continue`, in the current region. */
  unnamed(name: string): Label {
    return { kind: "label", name, region: this.region, isDefined: true };
  }

  /** A label that is yet to be defined. */
  declare(name: string): Label {
    const label: Label = { kind: "label", name, region: undefined, isDefined: false };
    this.labels.push(label);
    return label;
  }

  /** Reads the name of a label. */
  read(): Label {
    const { p } = this;
    const { offset } = p;
    const name = p.expectName("the name of a label");
    let label = p.blocks.labels.find(name) ?? this.byName.get(name);
    if (!label) {
      label = this.declare(name);
      this.byName.set(name, label);
    }
    if (!this.firstUses.has(label)) this.firstUses.set(label, offset);
    return label;
  }

  define(label: Label, offset: number): void {
    if (label.isDefined) throw this.p.error(`the label '${label.name}' is defined twice`, offset);
    label.isDefined = true;
    label.region = this.region;
  }

  add(label: Label, offset: number, isIndirect = false): void {
    this.jumps.push({ label, region: this.region, offset, isIndirect });
  }

  addComputed(offset: number): void {
    if (!this.computed.has(this.region)) this.computed.set(this.region, offset);
  }

  /** Checks every jump, at the end of the function. */
  check(): void {
    for (const [label, offset] of this.firstUses) {
      if (!label.isDefined) throw this.p.error(`the label '${label.name}' is not defined`, offset);
    }
    for (const jump of this.jumps) this.checkJump(jump);
    for (const [region, offset] of this.computed) {
      if (this.addressed.size === 0) throw this.p.error("no label of this function has its address taken", offset);
      for (const label of this.addressed) this.checkJump({ label, region, offset, isIndirect: true });
    }
  }

  private checkJump({ label, region: from, offset, isIndirect }: Jump): void {
    for (let region = from; region !== label.region; region = region.outer) {
      if (!region) throw this.p.error(`this jump enters ${label.region?.description}`, offset);
      if (isIndirect && region.hasCleanup) throw this.p.error(`this jump cannot leave ${region.description}`, offset);
    }
  }
}
