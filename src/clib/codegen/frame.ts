// The state of the function that code is being generated for. The other files of this folder pass it around as `f`.
import type { Place } from "../../abi/emit/memory.ts";
import type { Lowered } from "../../abi/emit/signature.ts";
import type { Builder } from "../../build/builder.ts";
import type { Label as BuilderLabel } from "../../build/scopes/labels.ts";
import type { Source } from "../../c/parse/source.ts";
import type { Label, LocalVariable, Placeholder, VariableLength } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import type { BitRange } from "../../interop/objects/access.ts";
import type { Value } from "../../ir/value.ts";
import { IrsmithError, SourceError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import type { FunctionDebug } from "./debug.ts";
import type { Shape } from "./shapes.ts";
import type { Unit } from "./unit.ts";

/** Where an object is. A bit-field also has its place within those bytes. */
export interface Lvalue extends Place {
  readonly bitRange?: BitRange;
}

/** The value of an expression: in memory for a struct, union or array, nothing for `void`, and otherwise in IR. */
export type Result = Value | Place | undefined;

export class Frame {
  readonly unit: Unit;
  readonly b: Builder;
  readonly target: Target;
  /** Where in the source the code that is being generated comes from. */
  offset = 0;
  /** Nothing may come between a tail call and its return, not even the end of a lifetime. */
  hasTailCall = false;
  debug: FunctionDebug | undefined = undefined;
  /** How the function returns. A macro's expansion has no `return`, and needs none. */
  readonly lowered: Lowered | undefined;
  /** The parameters that are never written, and so have no memory. */
  readonly values = new Map<LocalVariable, Value>();
  readonly variables = new Map<LocalVariable, Place>();
  readonly placeholders = new Map<Placeholder, Result | Lvalue>();
  /** The memory that holds each variable length, from when its type was reached. */
  readonly lengths = new Map<VariableLength, Value>();
  readonly labels = new Map<Label, BuilderLabel>();
  readonly placedLabels = new Set<Label>();
  /** The labels that a computed goto may reach. */
  readonly addressedLabels: ReadonlySet<Label>;
  /** The one indirect branch that all computed gotos share, and the memory that holds their destination. */
  dispatch: { readonly label: BuilderLabel; readonly destination: Value } | undefined = undefined;

  constructor(unit: Unit, b: Builder, addressedLabels: ReadonlySet<Label>, lowered?: Lowered) {
    this.lowered = lowered;
    this.unit = unit;
    this.b = b;
    this.target = unit.target;
    this.addressedLabels = addressedLabels;
    for (const label of addressedLabels) unit.labelBlocks.set(label, this.label(label).block);
  }

  shape(type: CType): Shape {
    return this.unit.shapes.of(type);
  }

  label(label: Label): BuilderLabel {
    let own = this.labels.get(label);
    if (!own) {
      own = this.b.label(label.name);
      this.labels.set(label, own);
    }
    return own;
  }

  place(label: Label): void {
    this.b.place(this.label(label));
    if (this.addressedLabels.has(label)) this.placedLabels.add(label);
  }

  /** Says where the next code comes from, for errors and for debug info. */
  at(offset: number): void {
    this.offset = offset;
    this.debug?.at(offset);
  }

  /** Makes sure that code can be added. After a jump, it goes in a block that nothing reaches. */
  reopen(): void {
    if (this.b.isTerminated) this.b.place(this.b.label("unreachable"));
  }

  /** Runs `emit`, and gives any error of the builder's the place in the C source that caused it. */
  locatingErrors<T>(source: Source, emit: () => T): T {
    try {
      return emit();
    } catch (error) {
      throw located(error, source, this.offset);
    }
  }

  /** Ends the function, or the macro: an address was taken of these labels, but their code was never reachable. */
  placeRemainingLabels(): void {
    const { b } = this;
    const remaining = [...this.addressedLabels].filter((label) => !this.placedLabels.has(label));
    if (remaining.length === 0) return;
    const after = b.label("after");
    if (!b.isTerminated) b.goto(after);
    for (const label of remaining) {
      this.place(label);
      b.unreachable();
    }
    b.place(after);
  }
}

export function located(error: unknown, source: Source, offset: number): unknown {
  if (!(error instanceof IrsmithError) || error instanceof SourceError) return error;
  return source.error(error.message.replace(/\.?(?: \(in function .*\))?$/s, ""), offset);
}
