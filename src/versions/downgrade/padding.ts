// Older back ends align wide integers less, and put their own layout in place of a module's. So wherever a type says
// where things lie in memory, it is given explicit padding. Values keep their types, and so their way of being passed.

import { AttributeList, AttributeSet } from "../../ir/attributes.ts";
import { arrayType, namedStruct, structType } from "../../ir/compound-types.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import {
  type CompoundConstant,
  ConstantAggregate,
  ConstantInt,
  ConstantMarker,
  constantElement,
} from "../../ir/constants.ts";
import { DataLayout, isScalable, isSized } from "../../ir/data-layout.ts";
import { IRFunction } from "../../ir/function.ts";
import { type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type ArrayType, i8, i32, intType, type StructType, type Type, TypeBase } from "../../ir/types.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import { Constant, type Value } from "../../ir/value.ts";
import { alignTo } from "../../support/alignment.ts";
import { areSameItems } from "../../support/lists.ts";
import { WIDE_INTEGERS_ALIGNED_EVERYWHERE } from "../../target/history.ts";
import { Inserter } from "../inserter.ts";
import type { Downgrade } from "./context.ts";

/** Bounds the instructions for one load or store of an aggregate. */
const MAX_CONVERTED_ELEMENTS = 4096;
const WIDEST_LISTED = intType(256);
/** A module that names no target may be compiled for any of those whose alignment of `i128` has changed. */
const UNKNOWN_TARGET = { since: WIDE_INTEGERS_ALIGNED_EVERYWHERE, newer: "i64:64-i128:128" };

export class Padding {
  private readonly context: Downgrade;
  private readonly newer: DataLayout;
  private readonly older: DataLayout;
  private readonly types = new Map<Type, Type>();
  /** For each padded struct, where the original's fields are in it. */
  private readonly positions = new Map<Type, readonly number[]>();

  private constructor(context: Downgrade, newer: DataLayout, older: DataLayout) {
    this.context = context;
    this.newer = newer;
    this.older = older;
  }

  /** Undefined where the older layout places all things alike. */
  static ifNeeded(context: Downgrade): Padding | undefined {
    if (!context.knowsTarget && context.lacks(UNKNOWN_TARGET.since)) {
      const newer = new DataLayout(String(context.layout) || UNKNOWN_TARGET.newer);
      const older = new DataLayout(String(newer).replace(/-i128:128/, ""));
      return new Padding(context, newer, older);
    }
    const older = context.olderLayout;
    if (older.alignOf(WIDEST_LISTED) === context.layout.alignOf(WIDEST_LISTED)) return undefined;
    return new Padding(context, context.layout, older);
  }

  /** A type that has, in the older layout, the size and offsets that this one has in the newer. */
  private padded(type: Type): Type {
    if (type.kind !== "struct" && type.kind !== "array") return type;
    let padded = this.types.get(type);
    if (padded === undefined) {
      if (!isSized(type) || isScalable(type)) padded = type;
      else
        padded =
          type.kind === "array" ? arrayType(this.stepped(type.element), type.exactLength) : this.paddedStruct(type);
      this.types.set(type, padded);
    }
    return padded;
  }

  /** As `padded`, for a type whose size is the distance between elements. */
  private stepped(type: Type): Type {
    if (type.kind === "integer" && this.older.sizeOf(type) !== this.newer.sizeOf(type)) {
      this.context.refuse(
        `an array of ${type} would have elements of ${this.older.sizeOf(type)} bytes, not ${this.newer.sizeOf(type)}`,
        "Use a width that is a multiple of 128.",
      );
    }
    return this.padded(type);
  }

  private paddedStruct(type: StructType): Type {
    const { newer, older } = this;
    const fields: Type[] = [];
    const positions: number[] = [];
    let end = 0;
    let align = 1;
    const reach = (offset: number, natural: number): void => {
      if (alignTo(end, natural) < offset) fields.push(arrayType(i8, offset - end));
    };
    // A struct this large cannot be in memory, and has no exact offsets.
    if (newer.sizeInBits(type) > Number.MAX_SAFE_INTEGER) return type;
    for (const [index, original] of type.fields.entries()) {
      // Padding after it would be too much once the older LLVM's output is read back, and has the newer layout.
      if (original.kind === "integer" && older.sizeOf(original) !== newer.sizeOf(original)) {
        this.context.refuse(
          `a field of type ${original} would have ${older.sizeOf(original)} bytes, not ${newer.sizeOf(original)}`,
          "Use a width that is a multiple of 128.",
        );
      }
      const field = this.padded(original);
      const natural = type.packed ? 1 : older.alignOf(field);
      reach(newer.offsetOf(type, index), natural);
      positions.push(fields.push(field) - 1);
      end = newer.offsetOf(type, index) + older.sizeOf(field);
      align = Math.max(align, natural);
    }
    reach(newer.sizeOf(type), Math.max(align, older.alignOf(type)));
    if (areSameItems(fields, type.fields)) return type;
    if (!this.context.knowsTarget) {
      this.context.refuse(
        `the layout of ${type} differs from that of later versions on some targets`,
        "Give the module a target.",
      );
    }
    const options = { packed: type.packed };
    const padded = type.name ? namedStruct(`${type.name}.padded`, fields, options) : structType(fields, options);
    this.positions.set(type, positions);
    return padded;
  }

  /** Where an element of an aggregate is in its padded form. */
  private position(type: Type, index: number): number {
    return this.positions.get(type)?.[index] ?? index;
  }

  /** The operands of a `getelementptr` over the padded form of `type`. */
  private indices(type: Type, [pointer, first, ...rest]: readonly Value[]): Value[] {
    let current: Type | undefined = type;
    const moved = rest.map((index) => {
      const outer = current;
      const field = index instanceof ConstantInt ? index : constantElement(index, 0);
      const at = outer?.kind === "struct" && field instanceof ConstantInt ? Number(field.raw) : 0;
      current = outer?.parts[at];
      return outer?.kind === "struct" ? i32.const(this.position(outer, at)) : index;
    });
    return first === undefined ? [pointer] : [pointer, first, ...moved];
  }

  /** A constant `getelementptr` over the padded type; any other constant as it is. */
  address(constant: CompoundConstant): CompoundConstant {
    if (!(constant instanceof ConstantExpression) || constant.elementType === undefined) return constant;
    const { opcode, type, operands, bits, elementType, inRange } = constant;
    const padded = this.stepped(elementType);
    if (padded === elementType) return constant;
    return new ConstantExpression(opcode, type, this.indices(elementType, operands), bits, padded, inRange);
  }

  private constant(value: Value): Value {
    const padded = this.padded(value.type);
    if (padded === value.type) return value;
    if (value instanceof ConstantMarker) return padded[value.kind]();
    const elements: Value[] = padded.kind === "struct" ? padded.fields.map((field) => field.zero()) : [];
    for (const [index, element] of (value as ConstantAggregate).operands.entries()) {
      elements[this.position(value.type, index)] = this.constant(element);
    }
    return new ConstantAggregate(padded, elements);
  }

  /** Copies a value of `type` into its padded form, or with `isBack` out of it. */
  private convert(inserter: Inserter, value: Value, type: Type, isBack: boolean): Value {
    const padded = this.padded(type);
    if (padded === type) return value;
    if (value instanceof Constant) return this.constant(value);
    const count = type.kind === "struct" ? type.fields.length : (type as ArrayType).length;
    if (count > MAX_CONVERTED_ELEMENTS)
      this.context.refuse(`${type} needs padding, and is too long to load or store whole`, "Copy it with memcpy.");
    let result: Value = (isBack ? type : padded).poison();
    for (let index = 0; index < count; index++) {
      const part = type.parts[type.kind === "struct" ? index : 0];
      const [from, to] = isBack ? [this.position(type, index), index] : [index, this.position(type, index)];
      const element = inserter.add("extractvalue", isBack ? this.padded(part) : part, [value], [from]);
      result = inserter.add("insertvalue", result.type, [result, this.convert(inserter, element, part, isBack)], [to]);
    }
    return result;
  }

  /** The alignment that a type has by default, if the older layout would give it less. */
  private lostAlignment(type: Type): number | undefined {
    if (!isSized(type) || !this.context.knowsTarget) return undefined;
    return this.newer.alignOf(type) > this.older.alignOf(type) ? this.newer.alignOf(type) : undefined;
  }

  private attributes(list: AttributeList): AttributeList {
    if (!list.params.some((set) => set.entries.some(({ value }) => value instanceof TypeBase))) return list;
    const params = list.params.map((set) => {
      const copied = set.get("byval") as Type | undefined;
      const align = copied === undefined || set.has("align") ? undefined : this.lostAlignment(copied);
      const entries = set.entries.map((entry) => {
        if (!(entry.value instanceof TypeBase)) return entry;
        // The indices that go with it are those of the original type.
        if (entry.name === "elementtype") return entry;
        return { ...entry, value: this.stepped(entry.value) };
      });
      return AttributeSet.of(entries).with({ align });
    });
    return new AttributeList(list.function, list.result, params);
  }

  padGlobal(global: GlobalValue): void {
    if (global instanceof IRFunction) {
      global.attributes = this.attributes(global.attributes);
      for (const [index, held] of global.held.entries()) global.setOperand(index, held && this.constant(held));
      return;
    }
    if (global instanceof GlobalVariable) {
      global.align ??= this.lostAlignment(global.valueType);
      global.setOperand(0, global.initializer && this.constant(global.initializer));
    }
    global.retype(this.padded(global.valueType));
  }

  padInstruction(instruction: Instruction): void {
    switch (instruction.info.form) {
      case "alloca": {
        const type = instruction.elementType;
        const isSingle = (instruction.first as ConstantInt).raw === 1;
        // A lone integer may be copied with its padding, so it keeps its size.
        const isWide = isSingle && type.kind === "integer" && this.older.sizeOf(type) !== this.newer.sizeOf(type);
        instruction.detail = isWide ? arrayType(i8, this.newer.sizeOf(type)) : this.stepped(type);
        break;
      }
      case "getelementptr": {
        const type = instruction.elementType;
        instruction.detail = this.stepped(type);
        if (instruction.detail !== type) instruction.resetOperands(this.indices(type, instruction.operands));
        break;
      }
      case "load":
        if (this.padded(instruction.type) !== instruction.type) this.padLoad(instruction);
        break;
      case "store": {
        const [value, pointer] = instruction.operands;
        const padded = this.convert(new Inserter(instruction), value, value.type, false);
        if (padded !== value) instruction.resetOperands([padded, pointer]);
        break;
      }
      case "call":
        instruction.attributes = this.attributes(instruction.attributes);
    }
  }

  private padLoad(load: Instruction): void {
    const inserter = new Inserter(load);
    const padded = inserter.add("load", this.padded(load.type), load.operands, null, load.bits);
    replaceAllUses(load, this.convert(inserter, padded, load.type, true));
    load.detach();
  }
}
