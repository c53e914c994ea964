import { vectorType } from "../ir/compound-types.ts";
import { ConstantAggregate, constantElement } from "../ir/constants.ts";
import { Instruction } from "../ir/instruction.ts";
import { OPCODES } from "../ir/opcodes.ts";
import {
  type ArrayType,
  type IntegerType,
  i32,
  i64,
  type StructType,
  scalarOf,
  type Type,
  type VectorType,
} from "../ir/types.ts";
import { aggregateReach } from "../ir/typing/computing.ts";
import { shapedLike, typeViolation } from "../ir/typing/operands.ts";
import { Constant, Value, type ValueOf } from "../ir/value.ts";
import type { Immediate, Named } from "./builder-base.ts";
import { CORE, type Core, NEVER } from "./core.ts";
import { nestsInAggregate } from "./fold.ts";
import { MemoryBuilder } from "./memory.ts";

type Aggregates = StructType | ArrayType;

/** A copy, since the instruction keeps it. */
function indexList(index: number | readonly number[]): number[] {
  return Array.isArray(index) ? index.slice() : [index as number];
}

/** The builder's operations on struct, array and vector values. */
export abstract class AggregateBuilder extends MemoryBuilder {
  /** An element of a struct or array value. A list of indices steps into nested ones. */
  extractValue(aggregate: ValueOf<Aggregates>, index: number | readonly number[], name?: string): Value {
    if (aggregate === NEVER) return NEVER;
    const indices = indexList(index);
    const type = this.#reach("extractValue", aggregate, indices);
    const folded = indices.reduce<Value | undefined>((value, at) => value && constantElement(value, at), aggregate);
    return (
      folded ??
      this[CORE].insert("extractValue", Instruction.of(OPCODES.extractvalue, type, [aggregate], indices), name)
    );
  }

  /** A copy of a struct or array value with one element replaced. */
  insertValue<T extends Type>(
    aggregate: ValueOf<Aggregates, T>,
    element: Value | Immediate,
    index: number | readonly number[],
    name?: string,
  ): Value<T> {
    const core: Core = this[CORE];
    if (aggregate === NEVER) return aggregate;
    const indices = indexList(index);
    const value = core.valueAs("insertValue", element, this.#reach("insertValue", aggregate, indices));
    return core.emit(
      "insertValue",
      Instruction.of(OPCODES.insertvalue, aggregate.type, [aggregate, value], indices),
      name,
    );
  }

  #reach(operation: string, aggregate: Value, indices: readonly number[]): Type {
    const core: Core = this[CORE];
    if (indices.some((index) => typeof index !== "number")) {
      core.fail(operation, "its indices are plain numbers. For a computed index, keep the value in memory and use gep");
    }
    const reach = aggregateReach(core.value(operation, aggregate).type, indices);
    return typeof reach === "string" ? core.fail(operation, reach) : reach;
  }

  /**
   * A struct, array or vector value made of these elements; a constant if they all are.
   * @example b.aggregate(structType([double, double]), [x, y])
   */
  aggregate<T extends Aggregates | VectorType>(type: T, elements: readonly (Value | Immediate)[]): Value<T> {
    const core: Core = this[CORE];
    const whole: Type = core.type("aggregate", type);
    const isSequence = whole.kind === "array" || (whole.kind === "vector" && !whole.scalable);
    const length = isSequence
      ? whole.length
      : whole.kind === "struct" && !whole.opaque
        ? whole.fields.length
        : undefined;
    if (length === undefined) core.fail("aggregate", `${type} has no fixed list of elements`);
    if (core.list("aggregate", elements).length !== length)
      core.fail("aggregate", `${type} has ${length} elements, but ${elements.length} were given`);
    const values = elements.map((element, index) => {
      const wanted = whole.parts[isSequence ? 0 : index];
      const value = core.valueAs("aggregate", element, wanted);
      core.check("aggregate", typeViolation(`element ${index}`, value, wanted));
      return value;
    });
    const folds = values.every((value) => value instanceof Constant && nestsInAggregate(core, value));
    if (folds) return new ConstantAggregate(type, values);
    const insert = (partial: Value, value: Value, index: number): Value =>
      whole.kind === "vector" ? this.insertElement(partial, value, index) : this.insertValue(partial, value, index);
    return values.reduce(insert, whole.poison());
  }

  /** One lane of a vector. */
  extractElement(vector: Value, index: ValueOf<IntegerType> | number, name?: string): Value {
    const core: Core = this[CORE];
    if (vector === NEVER) return NEVER;
    const type = scalarOf(core.value("extractElement", vector).type);
    const operands = [vector, this.#lane("extractElement", vector, index)];
    return core.emit("extractElement", Instruction.of(OPCODES.extractelement, type, operands), name);
  }

  /** A copy of a vector with one lane replaced. */
  insertElement<T extends Type>(
    vector: Value<T>,
    element: Value | Immediate,
    index: ValueOf<IntegerType> | number,
    name?: string,
  ): Value<T> {
    const core: Core = this[CORE];
    if (vector === NEVER) return vector;
    const { type } = core.value("insertElement", vector);
    const operands = [
      vector,
      core.valueAs("insertElement", element, scalarOf(type)),
      this.#lane("insertElement", vector, index),
    ];
    return core.emit("insertElement", Instruction.of(OPCODES.insertelement, type, operands), name);
  }

  #lane(operation: string, vector: Value, index: Value | number): Value {
    const core: Core = this[CORE];
    const type: Type = vector.type;
    if (
      typeof index === "number" &&
      type.kind === "vector" &&
      (index < 0 || (index >= type.length && !type.scalable))
    ) {
      core.fail(operation, `${type} has no lane ${index}`);
    }
    return core.valueAs(operation, index, i64);
  }

  /**
   * Selects lanes from two vectors, indexed as if the two were concatenated. In a mask of numbers, -1 gives a poison
   * lane.
   */
  shuffleVector(
    left: Value,
    right: Value,
    mask: readonly number[] | Constant<VectorType>,
    options?: Named,
  ): Value<VectorType> {
    const core: Core = this[CORE];
    core.flags("shuffleVector", OPCODES.shufflevector, options);
    if (left === NEVER || right === NEVER) return NEVER as Value<VectorType>;
    const lanes = (numbers: readonly number[]): Value =>
      vectorType(i32, numbers.length).const(numbers.map((lane) => (lane === -1 ? i32.poison() : lane)));
    if (!(mask instanceof Value)) core.list("shuffleVector", mask);
    const picks = mask instanceof Value ? mask : core.locating("shuffleVector", () => lanes(mask));
    const operands = [core.value("shuffleVector", left), core.value("shuffleVector", right), picks];
    const type = core.locating("shuffleVector", () => shapedLike(picks.type, scalarOf(left.type)));
    return core.emit("shuffleVector", Instruction.of(OPCODES.shufflevector, type, operands), options);
  }

  /** A vector of `type` with one value in every lane. */
  splat(type: VectorType, element: Value | Immediate, name?: string): Value<VectorType> {
    const core: Core = this[CORE];
    if (core.type("splat", type as Type).kind !== "vector") core.fail("splat", `it needs a vector type, not ${type}`);
    const value = core.valueAs("splat", element, type.element);
    core.check("splat", typeViolation("the element", value, type.element));
    if (value instanceof Constant) return type.const(value);
    const mask = vectorType(i32, type.length, { scalable: type.scalable }).zero();
    return this.shuffleVector(this.insertElement(type.poison(), value, 0), type.poison(), mask, name);
  }
}
