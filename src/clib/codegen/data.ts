// Constant data: string literals, and what static objects start as.
import { Builder } from "../../build/builder.ts";
import { bitsOfConstant, isElements, isFloatValue } from "../../c/syntax/constant-operators.ts";
import type { Address, ConstantValue, Initializer, InitializerPart, StringLiteral } from "../../c/syntax/tree.ts";
import type { CArrayType, CType } from "../../c/types.ts";
import { wrappedInt } from "../../ir/constants.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import { type FloatType, type IntegerType, intType, ptr, type StructType } from "../../ir/types.ts";
import type { Constant, Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { encodeFloat } from "../../support/floats.ts";
import { Image } from "./image.ts";
import type { Unit } from "./unit.ts";

export class Data {
  private readonly unit: Unit;
  /** It has no position, so it can only fold constants. */
  private readonly folder: Builder;
  private readonly wideStrings = new WeakMap<StringLiteral, GlobalVariable>();

  constructor(unit: Unit) {
    this.unit = unit;
    this.folder = new Builder(unit.module);
  }

  string(literal: StringLiteral): GlobalVariable {
    const { module, shapes } = this.unit;
    const { type, units } = literal;
    if (shapes.of((type as CArrayType).element).size === 1) return module.cString(Uint8Array.from(units));
    let global = this.wideStrings.get(literal);
    if (!global || !module.owns(global)) {
      const bits = shapes.of(type).size * 8;
      global = this.template(
        type,
        [{ start: 0, bits, isBitField: false, type, value: literal, constant: undefined }],
        ".str",
      );
      this.wideStrings.set(literal, global);
    }
    return global;
  }

  /** A private constant for code to read or copy. */
  template(type: CType, parts: Initializer, name = ".const"): GlobalVariable {
    const { module, shapes } = this.unit;
    const initializer = this.object(type, parts);
    return module.variable(module.uniqueName(name), initializer.type, {
      initializer,
      constant: true,
      linkage: "private",
      unnamedAddr: "unnamed_addr",
      align: shapes.of(type).align,
    });
  }

  /** A whole object. Where its usual IR type cannot hold the bytes, as with many unions, the constant has another. */
  object(type: CType, parts: Initializer): Constant {
    const { module, shapes, target } = this.unit;
    const { memory, size } = shapes.of(type);
    const image = new Image(module.dataLayout, target.bigEndian);
    for (const part of parts) this.write(image, part);
    return image.toConstant(memory, size);
  }

  private write(image: Image, { start, bits, isBitField, type, value, constant }: InitializerPart): void {
    const offset = start / 8;
    if (value.kind === "string") {
      const { size } = this.unit.shapes.of((value.type as CArrayType).element);
      const count = Math.min(value.units.length, bits / 8 / size);
      for (let index = 0; index < count; index++) image.setInteger(offset + index * size, size, value.units[index]);
    } else if (!isBitField) {
      this.writeValue(image, offset, constant as ConstantValue, type);
    } else if (typeof constant === "bigint") {
      image.setBits(start, bits, constant);
    } else {
      throw new UsageError("a bit-field cannot be initialised with an address");
    }
  }

  private writeValue(image: Image, offset: number, value: ConstantValue, type: CType): void {
    const { shapes, target } = this.unit;
    if (isElements(value) && "element" in type) {
      const { size } = shapes.of(type.element);
      for (const [index, element] of value.elements.entries())
        this.writeValue(image, offset + index * size, element, type.element);
      return;
    }
    const { size } = shapes.of(type);
    const bits = typeof value === "bigint" ? value : bitsOfConstant(value, type, target);
    if (bits === undefined) image.setSymbolic(offset, size, this.scalar(value, type));
    else image.setInteger(offset, size, bits);
  }

  /** A constant as an IR value of its type. */
  scalar(value: ConstantValue, type: CType): Constant {
    const { folder: b, unit } = this;
    const irType = unit.shapes.of(type).value;
    const address = intType(unit.target.pointerBits);
    if (typeof value === "bigint") {
      if (irType !== ptr) return wrappedInt(irType as IntegerType, value);
      return value === 0n ? ptr.null() : (b.inttoptr(wrappedInt(address, value), ptr) as Constant);
    }
    if (isFloatValue(value)) return (irType as FloatType).fromBits(encodeFloat(value, (irType as FloatType).format));
    if (value.kind === "elements") {
      const elements = value.elements.map((element) => this.scalar(element, (type as CArrayType).element));
      return (irType as StructType).const(elements);
    }
    let result: Value;
    if (value.kind === "address") {
      const pointer = value.offset === 0n ? this.base(value) : b.ptrAdd(this.base(value), value.offset);
      result = irType === ptr ? pointer : b.ptrtoint(pointer, irType);
    } else {
      const [to, from] = [value.to, value.from].map((label) => b.ptrtoint(unit.labelAddress(label), address));
      result = b.trunc(b.sub(to, from), irType);
    }
    return result as Constant;
  }

  private base({ base }: Address): Constant {
    const { unit } = this;
    switch (base.kind) {
      case "string":
        return this.string(base);
      case "linked":
        return base.value;
      case "label":
        return unit.labelAddress(base);
      case "function":
      case "variable":
        return unit.global(base);
      case "local":
        throw new UsageError(`the address of '${base.name}' is not a constant`);
    }
  }
}
