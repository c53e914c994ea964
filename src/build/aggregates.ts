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
import { shapedLike, typeFault } from "../ir/typing/operands.ts";
import { Constant, Value, type ValueOf } from "../ir/value.ts";
import type { Immediate, Named } from "./builder-base.ts";
import { MemoryBuilder } from "./memory.ts";

type Aggregates = StructType | ArrayType;

/** The builder's operations on struct, array and vector values. */
export class AggregateBuilder extends MemoryBuilder {
  /** An element of a struct or array value. A list of indices steps into nested ones. */
  extractValue(aggregate: ValueOf<Aggregates>, index: number | readonly number[], name?: string): Value {
    const indices = [index].flat();
    const type = this.reach("extractValue", aggregate, indices);
    const folded = indices.reduce<Value | undefined>((value, at) => value && constantElement(value, at), aggregate);
    return (
      folded ?? this.insert("extractValue", Instruction.of(OPCODES.extractvalue, type, [aggregate], indices), name)
    );
  }

  /** A copy of a struct or array value with one element replaced. */
  insertValue<T extends Type>(
    aggregate: ValueOf<Aggregates, T>,
    element: Value | Immediate,
    index: number | readonly number[],
    name?: string,
  ): Value<T> {
    const indices = [index].flat();
    const value = this.valueAs("insertValue", element, this.reach("insertValue", aggregate, indices));
    return this.emit(
      "insertValue",
      Instruction.of(OPCODES.insertvalue, aggregate.type, [aggregate, value], indices),
      name,
    );
  }

  private reach(operation: string, aggregate: Value, indices: readonly number[]): Type {
    if (indices.some((index) => typeof index !== "number")) {
      this.fail(operation, "its indices are plain numbers. For a computed index, keep the value in memory and use gep");
    }
    const reach = aggregateReach(this.value(operation, aggregate).type, indices);
    return typeof reach === "string" ? this.fail(operation, reach) : reach;
  }

  /**
   * A struct, array or vector value made of these elements; a constant if they all are.
   * @example b.aggregate(structType([double, double]), [x, y])
   */
  aggregate<T extends Aggregates | VectorType>(type: T, elements: readonly (Value | Immediate)[]): Value<T> {
    const whole: Type = this.type("aggregate", type);
    const isSequence = whole.kind === "array" || (whole.kind === "vector" && !whole.scalable);
    const length = isSequence
      ? whole.length
      : whole.kind === "struct" && !whole.opaque
        ? whole.fields.length
        : undefined;
    if (length === undefined) this.fail("aggregate", `${type} has no fixed list of elements`);
    if (this.list("aggregate", elements).length !== length)
      this.fail("aggregate", `${type} has ${length} elements, but ${elements.length} were given`);
    const values = elements.map((element, index) => {
      const wanted = whole.parts[isSequence ? 0 : index];
      const value = this.valueAs("aggregate", element, wanted);
      this.check("aggregate", typeFault(`element ${index}`, value, wanted));
      return value;
    });
    if (values.every((value) => value instanceof Constant)) return new ConstantAggregate(type, values);
    const insert = (partial: Value, value: Value, index: number): Value =>
      whole.kind === "vector" ? this.insertElement(partial, value, index) : this.insertValue(partial, value, index);
    return values.reduce(insert, whole.poison());
  }

  /** One lane of a vector. */
  extractElement(vector: Value, index: ValueOf<IntegerType> | number, name?: string): Value {
    const type = scalarOf(this.value("extractElement", vector).type);
    const operands = [vector, this.lane("extractElement", vector, index)];
    return this.emit("extractElement", Instruction.of(OPCODES.extractelement, type, operands), name);
  }

  /** A copy of a vector with one lane replaced. */
  insertElement<T extends Type>(
    vector: Value<T>,
    element: Value | Immediate,
    index: ValueOf<IntegerType> | number,
    name?: string,
  ): Value<T> {
    const { type } = this.value("insertElement", vector);
    const operands = [
      vector,
      this.valueAs("insertElement", element, scalarOf(type)),
      this.lane("insertElement", vector, index),
    ];
    return this.emit("insertElement", Instruction.of(OPCODES.insertelement, type, operands), name);
  }

  private lane(operation: string, vector: Value, index: Value | number): Value {
    const type: Type = vector.type;
    if (
      typeof index === "number" &&
      type.kind === "vector" &&
      (index < 0 || (index >= type.length && !type.scalable))
    ) {
      this.fail(operation, `${type} has no lane ${index}`);
    }
    return this.valueAs(operation, index, i64);
  }

  /** Picks lanes from two vectors, numbered through both. In a mask of numbers, -1 gives a poison lane. */
  shuffleVector(
    left: Value,
    right: Value,
    mask: readonly number[] | Constant<VectorType>,
    options?: Named,
  ): Value<VectorType> {
    this.flags("shuffleVector", OPCODES.shufflevector, options);
    const lanes = (numbers: readonly number[]): Value =>
      vectorType(i32, numbers.length).const(numbers.map((lane) => (lane === -1 ? i32.poison() : lane)));
    if (!(mask instanceof Value)) this.list("shuffleVector", mask);
    const picks = mask instanceof Value ? mask : this.locating("shuffleVector", () => lanes(mask));
    const operands = [this.value("shuffleVector", left), this.value("shuffleVector", right), picks];
    const type = this.locating("shuffleVector", () => shapedLike(picks.type, scalarOf(left.type)));
    return this.emit("shuffleVector", Instruction.of(OPCODES.shufflevector, type, operands), options);
  }

  /** A vector of `type` with one value in every lane. */
  splat(type: VectorType, element: Value | Immediate, name?: string): Value<VectorType> {
    if (this.type("splat", type as Type).kind !== "vector") this.fail("splat", `it needs a vector type, not ${type}`);
    const value = this.valueAs("splat", element, type.element);
    this.check("splat", typeFault("the element", value, type.element));
    if (value instanceof Constant) return type.const(value);
    const mask = vectorType(i32, type.length, { scalable: type.scalable }).zero();
    return this.shuffleVector(this.insertElement(type.poison(), value, 0), type.poison(), mask, name);
  }
}
