import { describeArgument, refuseArgument } from "../ir/arguments.ts";
import type { Block } from "../ir/block.ts";
import { arrayType, namedStruct, structType } from "../ir/compound-types.ts";
import { isScalable, isSized } from "../ir/data-layout.ts";
import { IRModule } from "../ir/module.ts";
import { checkType, type IntegerType, i8, i16, i32, intType, type StructType, type Type } from "../ir/types.ts";
import { typeViolation } from "../ir/typing/operands.ts";
import type { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { type Arm, emitArm, joinArms } from "./arms.ts";
import { switchOn } from "./branches.ts";
import type { Builder } from "./builder.ts";
import type { Immediate } from "./builder-base.ts";
import { type Core, coreOf, NEVER } from "./core.ts";
import type { Module } from "./module.ts";

/** One alternative of a tagged union. */
export interface UnionVariant {
  /** Its name. */
  readonly name: string;
  /** Its tag value, counted from 0. */
  readonly tag: number;
  /** Its fields, as a struct that starts at the union's `payloadOffset`. */
  readonly payload: StructType;
}

/** The code for some variants, by name. Each gets the variant's fields. */
export type UnionArms<Name extends string, R> = Readonly<Partial<Record<Name, (...fields: Value[]) => R>>>;

/** The widest integer that holds a payload's bytes. */
const MAX_UNIT = 8;

/**
 * The layout of a value that is one of several variants, and the code to construct and match such values. It is laid
 * out as C would lay out `struct { tag; union { … } }`, with the smallest tag type that fits.
 * @example
 * const option = new TaggedUnion(module, "Option", { None: [], Some: [i32] });
 * option.match(b, option.make(b, "Some", [42]), { None: () => b.ret(0), Some: (value) => b.ret(value) });
 */
export class TaggedUnion<Name extends string = string> {
  /** The IR type of its values. Loading and storing it copies every byte of every variant. */
  readonly type: StructType;
  /** The type of the tag, which is its first field. */
  readonly tagType: IntegerType;
  /** Where each variant's fields start, in bytes. */
  readonly payloadOffset: number;
  /** Its variants, in the order of their tags. */
  readonly variants: readonly UnionVariant[];
  readonly #byName: ReadonlyMap<string, UnionVariant>;

  /** Lays out a union for a module's target, from the field types of each variant. */
  constructor(module: Module, name: string, variants: Readonly<Record<Name, readonly Type[]>>) {
    if (!(module instanceof IRModule)) refuseArgument("TaggedUnion", "a module", module);
    const { dataLayout } = module;
    this.variants = Object.entries<readonly Type[]>(variants ?? {}).map(([variant, fields], tag) => ({
      name: variant,
      tag,
      payload: payloadOf(variant, fields),
    }));
    const count = this.variants.length;
    if (count === 0) throw new UsageError(`The tagged union ${name} needs at least one variant.`);
    this.#byName = new Map(this.variants.map((variant) => [variant.name, variant]));
    this.tagType = count <= 2 ** 8 ? i8 : count <= 2 ** 16 ? i16 : i32;

    const payloads = this.variants.map(({ payload }) => payload);
    const size = payloads.reduce((most, payload) => Math.max(most, dataLayout.sizeOf(payload)), 0);
    const strictest = payloads.reduce((a, b) => (dataLayout.alignOf(b) > dataLayout.alignOf(a) ? b : a));
    const align = dataLayout.alignOf(strictest);
    // A struct value does not keep its padding, where another variant may have data. An array of integers has none.
    const unitSize = Math.min(align, MAX_UNIT);
    const unit = intType(unitSize * 8);
    const aligner = dataLayout.alignOf(unit) < align ? [arrayType(strictest, 0)] : [];
    const fields = [this.tagType, ...aligner, arrayType(unit, Math.ceil(size / unitSize))];
    this.type = namedStruct(name, fields);
    this.payloadOffset = dataLayout.offsetOf(this.type, fields.length - 1);
  }

  /** Looks up a variant by name. */
  variant(name: Name): UnionVariant {
    const variant = this.#byName.get(name);
    if (variant !== undefined) return variant;
    const hint = didYouMean(String(name), [...this.#byName.keys()]);
    throw new UsageError(`${this.type} has no variant "${name}".${hint}`);
  }

  /** A value of a variant. It is a constant if the variant has no fields. */
  make(b: Builder, name: Name, fields: readonly (Value | Immediate)[] = []): Value<StructType> {
    const { tag, payload } = this.variant(name);
    const empty = this.type.const([tag, ...this.type.fields.slice(1).map((field) => field.zero())]);
    if (payload.fields.length === 0 && fields.length === 0) return empty;
    const address = b.alloca(this.type, name);
    b.store(empty, address);
    this.#storeFields(coreOf(b), "make", address, name, fields);
    return b.load(this.type, address);
  }

  /** Writes a variant to memory. For a large union this is cheaper than `make` and a store. */
  store(b: Builder, address: Value, name: Name, fields: readonly (Value | Immediate)[] = []): void {
    b.store(this.tagType.const(this.variant(name).tag), address);
    this.#storeFields(coreOf(b), "store", address, name, fields);
  }

  #storeFields(core: Core, operation: string, address: Value, name: Name, given: readonly (Value | Immediate)[]): void {
    const { fields } = this.variant(name).payload;
    if (core.list(operation, given).length !== fields.length)
      core.fail(operation, `${name} has ${fields.length} fields, but ${given.length} were given`);
    for (const [index, type] of fields.entries()) {
      const value = core.valueAs(operation, given[index], type);
      core.check(operation, typeViolation(`field ${index} of ${name}`, value, type));
      core.builder.store(value, this.fieldAddress(core.builder, address, name, index));
    }
  }

  /** The tag of a value, or of the one at an address. */
  tag(b: Builder, subject: Value): Value<IntegerType> {
    return this.#isAddress(coreOf(b), "tag", subject) ? b.load(this.tagType, subject) : b.extractValue(subject, 0);
  }

  /** The address of a variant's field, in the union at `address`. */
  fieldAddress(b: Builder, address: Value, name: Name, index: number): Value {
    return b.structGep(this.variant(name).payload, b.structGep(this.type, address, this.type.fields.length - 1), index);
  }

  /**
   * Runs the arm for the variant of a value, or of the one at an address. Without `otherwise`, every variant needs an
   * arm.
   */
  match(b: Builder, subject: Value, arms: UnionArms<Name, unknown>, otherwise?: () => unknown): void {
    const core = coreOf(b);
    core.structured(() => {
      const end = core.newBlock("match.end");
      this.#emitArms(core, "match", subject, arms, otherwise, end);
      core.enter(end);
    });
  }

  /** Like `match`, and returns the value of the arm that ran, as `b.ifValue` does. */
  matchValue(
    b: Builder,
    subject: Value,
    arms: UnionArms<Name, Value | undefined>,
    otherwise?: () => Value | undefined,
  ): Value {
    const core = coreOf(b);
    return core.structured(() => {
      const end = core.newBlock("match.end");
      return joinArms(core, "matchValue", this.#emitArms(core, "matchValue", subject, arms, otherwise, end), end);
    });
  }

  #emitArms(
    core: Core,
    operation: string,
    given: Value,
    arms: UnionArms<Name, unknown>,
    otherwise: (() => unknown) | undefined,
    end: Block,
  ): Arm[] {
    const { builder: b } = core;
    const subject = given === NEVER ? this.type.poison() : given;
    const names = Object.keys(arms) as Name[];
    for (const name of names) core.callback(operation, arms[name]);
    const variants = names.map((name) => core.locating(operation, () => this.variant(name)));
    const missing = this.variants.filter(({ name }) => !Object.hasOwn(arms, name)).map(({ name }) => name);
    if (otherwise !== undefined) core.callback(operation, otherwise);
    else if (missing.length > 0) core.fail(operation, `there is no arm for ${missing.join(", ")}, and no default`);

    const address = this.#isAddress(core, operation, subject) ? subject : b.alloca(this.type, "subject");
    if (address !== subject) b.store(subject, address);
    const blocks = names.map((name) => core.newBlock(`match.${name}`));
    const fallback = core.newBlock("match.default");
    const cases = variants.map(({ tag }, index) => [tag, blocks[index]] as const);
    switchOn(core, operation, b.load(this.tagType, address), fallback, cases);
    const emitted = names.map((name, index) => {
      const load = (type: Type, field: number): Value => b.load(type, this.fieldAddress(b, address, name, field));
      return emitArm(core, blocks[index], () => arms[name]?.(...variants[index].payload.fields.map(load)), end);
    });
    return [...emitted, emitArm(core, fallback, otherwise ?? (() => b.unreachable()), end)];
  }

  #isAddress(core: Core, operation: string, subject: Value): boolean {
    const type = core.typeOf(operation, subject);
    if (type.kind !== "pointer" && type !== this.type)
      core.fail(operation, `it takes a ${this.type} or its address, but was given ${type}`);
    return type.kind === "pointer";
  }
}

function payloadOf(variant: string, fields: readonly Type[]): StructType {
  // JavaScript lists such keys first, which would renumber the variants in silence.
  if (/^\d+$/.test(variant)) throw new UsageError(`The variant name "${variant}" is a number. Start it with a letter.`);
  if (!Array.isArray(fields))
    throw new UsageError(`The variant ${variant} needs a list of field types, not ${describeArgument(fields)}.`);
  for (const field of fields) {
    checkType(`A field of the variant ${variant}`, field);
    if (!isSized(field) || isScalable(field))
      throw new UsageError(`The variant ${variant} has a field of type ${field}, which has no fixed size. Use a ptr.`);
  }
  return structType(fields);
}
