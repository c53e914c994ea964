import { NONE } from "../../analysis/numbering.ts";
import { vectorType } from "../../ir/compound-types.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import {
  CompoundConstant,
  ConstantAggregate,
  ConstantData,
  ConstantFloat,
  ConstantInt,
  ConstantMarker,
  ConstantSplat,
  isDataElement,
} from "../../ir/constants.ts";
import { Argument, type IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { InlineAsm } from "../../ir/inline-asm.ts";
import { Instruction } from "../../ir/instruction.ts";
import { spellName } from "../../ir/spelling.ts";
import { i32, i64, ptr, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";

/** Constants with more bytes or operands than this are not compared with each other. */
const SHARED_SIZE = 64;

/** Whether a constant is one number. */
export function isNumber(value: Value): value is ConstantInt | ConstantFloat {
  return value instanceof ConstantInt || value instanceof ConstantFloat;
}

/** Whether an aggregate's record holds its elements themselves, in place of their numbers. */
export function holdsPlainData({ type, operands }: ConstantAggregate<Type>): boolean {
  return type.kind !== "struct" && isDataElement(type.parts[0]) && operands.every(isNumber);
}

/** Bitcode has splats only of numbers, and no `ptrauth` with fewer than four operands. */
function spelledOut(value: CompoundConstant): CompoundConstant {
  const { type, operands } = value;
  if (value instanceof ConstantExpression && value.opcode === "ptrauth" && operands.length < 4) {
    return new ConstantExpression("ptrauth", type, [operands[0], operands[1], operands[2] ?? i64.zero(), ptr.null()]);
  }
  if (!(value instanceof ConstantSplat) || isNumber(operands[0])) return value;
  if (!type.scalable) return new ConstantAggregate(type, new Array<Value>(type.length).fill(operands[0]));
  const firstLane = new ConstantExpression("insertelement", type, [type.poison(), operands[0], i64.zero()]);
  const mask = vectorType(i32, type.length, { scalable: true }).zero();
  return new ConstantExpression("shufflevector", type, [firstLane, type.poison(), mask]);
}

/** Numbers values: the globals, the module's constants, and then one function's parameters and constants. */
export class ValueTable {
  /** By number. */
  private readonly listed: Value[] = [];
  /** The last number that each value had. It is out of date if `listed` no longer has the value there. */
  private readonly entries = new Map<Value, { id: number }>();
  private firstParam = 0;
  count = 0;
  // Equal constants need not be the same object. The first is listed, and the others share its number.
  private readonly idsByKey = new Map<string, number>();
  private readonly keys: string[] = [];
  private readonly sharers = new Map<Value, Value>();

  at(id: number): Value {
    return this.listed[id];
  }

  add(value: Value): number {
    this.listed[this.count] = value;
    const entry = this.entries.get(value);
    if (entry === undefined) this.entries.set(value, { id: this.count });
    else entry.id = this.count;
    return this.count++;
  }

  addParams({ params }: IRFunction): void {
    this.firstParam = this.count;
    for (let index = 0; index < params.length; index++) this.listed[this.count++] = params[index];
  }

  /** The number of a value that has one. */
  id(value: Value): number {
    const id = this.find(value);
    if (id >= 0) return id;
    const name = "name" in value && value.name !== "" ? spellName(String(value.name)) : "<unnamed>";
    throw new UsageError(
      value instanceof GlobalValue
        ? `writeBitcode: @${name} is used, but was erased or belongs to another module.`
        : `writeBitcode: the ${value.kind} %${name} is used, but was erased or belongs to another function.`,
    );
  }

  private find(value: Value): number {
    const id = this.listedId(value);
    const listed = id === NONE ? this.sharers.get(value) : undefined;
    return listed === undefined ? id : this.listedId(listed);
  }

  private listedId(value: Value): number {
    const id = value instanceof Argument ? this.firstParam + value.index : this.entries.get(value)?.id;
    return id !== undefined && id < this.count && this.listed[id] === value ? id : NONE;
  }

  /** Numbers a constant, after those that it is made of, unless it has a number. Other values are left alone. */
  addConstant(value: Value): void {
    if (value instanceof Instruction || this.find(value) !== NONE) return;
    if (value instanceof ConstantInt) this.addInteger(value);
    else if (value instanceof ConstantMarker || value instanceof ConstantFloat) this.add(value);
    else if (value instanceof CompoundConstant) this.addCompound(value);
    else if (value instanceof ConstantData) {
      this.share(value, value, value.bytes.length > SHARED_SIZE ? undefined : `data ${value.bytes.join()}`);
    } else if (value instanceof InlineAsm) {
      this.share(value, value, JSON.stringify([value.functionType.id, value.code, value.constraints, value.options]));
    }
  }

  /** As `addConstant`, for the commonest kind. */
  addInteger(value: ConstantInt): void {
    if (this.listedId(value) !== NONE) return;
    if (typeof value.raw === "number") this.add(value);
    else this.share(value, value, `${value.raw}`);
  }

  private addCompound(value: CompoundConstant): void {
    const listed = spelledOut(value);
    const { operands } = listed;
    const expression = listed instanceof ConstantExpression ? listed : undefined;
    let key: string | undefined;
    if (listed instanceof ConstantSplat || (listed instanceof ConstantAggregate && holdsPlainData(listed))) {
      const spell = (element: Value): unknown =>
        element instanceof ConstantInt ? element.raw : (element as ConstantFloat).bits;
      if (operands.length <= SHARED_SIZE) key = `numbers ${operands.map(spell)}`;
    } else if (expression?.opcode !== "blockaddress") {
      for (const operand of operands) this.addConstant(operand);
      if (operands.length <= SHARED_SIZE) key = `of ${operands.map((operand) => this.id(operand))}`;
      if (key !== undefined && expression !== undefined) {
        const { opcode, bits, elementType, inRange } = expression;
        key += ` ${opcode} ${bits} ${elementType?.id} ${inRange?.lower} ${inRange?.upper}`;
      }
    }
    this.share(value, listed, key);
  }

  /** Gives `value` the number of an earlier constant with the same type and key, or else lists `listed` for it. */
  private share(value: Value, listed: Value, key: string | undefined): void {
    const fullKey = key === undefined ? undefined : `${value.type.id} ${key}`;
    let id = fullKey === undefined ? undefined : this.idsByKey.get(fullKey);
    if (id === undefined) {
      id = this.add(listed);
      if (fullKey !== undefined) {
        this.idsByKey.set(fullKey, id);
        this.keys.push(fullKey);
      }
    }
    if (this.at(id) !== value) this.sharers.set(value, this.at(id));
  }

  /** Forgets the values from number `count` on. */
  truncate(count: number): void {
    const { keys, idsByKey } = this;
    this.count = count;
    while (keys.length > 0 && (idsByKey.get(keys[keys.length - 1]) as number) >= count) {
      idsByKey.delete(keys.pop() as string);
    }
  }
}
