import { ConstantData, ConstantFloat, ConstantSplat, isDataElement, knownInt, wrappedInt } from "../../ir/constants.ts";
import { InlineAsm, inlineAsmViolation } from "../../ir/inline-asm.ts";
import { type FloatType, type IntegerType, i8, i32, scalarOf, type Type } from "../../ir/types.ts";
import { Constant, Placeholder, type Value } from "../../ir/value.ts";
import { concatBytes } from "../../support/text.ts";
import { CONSTANT } from "../codes.ts";
import { MAX_NESTING, NestingGauge, type ReadContext } from "./context.ts";
import { type Recipe, readRecipe } from "./expressions.ts";
import { OldConstant } from "./old-constants.ts";
import { END_OF_BLOCK } from "./record-reader.ts";

const MAX_CONSTANT_PARTS = 2 ** 27;

/** Reads blocks of constants. */
export class ConstantReader {
  private readonly context: ReadContext;
  private readonly recipes = new Map<number, Recipe>();
  private readonly gauge = new NestingGauge<Value>("constant", MAX_CONSTANT_PARTS);

  constructor(context: ReadContext) {
    this.context = context;
  }

  readBlock(): void {
    const { recipes } = this;
    this.context.input.enterBlock();
    this.readRecords();
    if (recipes.size > 0) for (const id of recipes.keys()) this.resolve(id, 0);
  }

  /** Nothing follows the loop, as in `MetadataReader.readRecords`. */
  private readRecords(): void {
    const { context, recipes } = this;
    const { input, values } = context;
    let type: Type = i32;
    for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
      if (code === CONSTANT.setType) {
        type = context.nextValueType();
        continue;
      }
      const constant = this.readSimple(code, type);
      if (constant === undefined) recipes.set(values.length, readRecipe(context, code, type));
      values.push(constant ?? new Placeholder(type));
    }
  }

  private resolve(id: number, depth: number): Value {
    const { input, values } = this.context;
    const value = this.context.pick(values, id, "constant");
    const recipe = this.recipes.get(id);
    if (recipe === undefined) {
      return value instanceof Constant || value instanceof OldConstant
        ? value
        : input.fail("a constant refers to a value that is not a constant");
    }
    if (depth > MAX_NESTING) input.fail(`a constant contains itself, or nests more than ${MAX_NESTING} deep`);
    const operands: Value[] = [];
    for (const operandId of recipe.operandIds) operands.push(this.resolve(operandId, depth + 1));
    const constant = recipe.make(operands);
    if (constant.type !== value.type) input.fail(`a constant of type ${constant.type} is listed as ${value.type}`);
    if (constant !== operands[0]) this.gauge.check(input, constant, operands);
    this.recipes.delete(id);
    values[id] = constant;
    return constant;
  }

  /** Gives undefined for a constant that is made of others. */
  private readSimple(code: number, type: Type): Value | undefined {
    switch (code) {
      case CONSTANT.zero:
        return type.zero();
      case CONSTANT.undef:
        return type.undef();
      case CONSTANT.poison:
        return type.poison();
      case CONSTANT.integer:
      case CONSTANT.wideInteger:
      case CONSTANT.float: {
        const scalar = scalarOf(type);
        if (scalar.kind !== (code === CONSTANT.float ? "float" : "integer")) this.refuseType(type);
        const number = scalar.kind === "float" ? this.readFloat(scalar) : this.readInteger(scalar as IntegerType, code);
        return type.kind === "vector" ? new ConstantSplat(type, [number]) : number;
      }
      case CONSTANT.string:
      case CONSTANT.cString:
      case CONSTANT.data:
        return this.readData(type, code);
      case CONSTANT.asm:
        return this.readAsm();
      default:
        return undefined;
    }
  }

  private refuseType(type: Type): never {
    return this.context.input.fail(`a constant does not fit its type, ${type}`);
  }

  private readInteger(type: IntegerType, code: number): Value {
    const { input } = this.context;
    const value = code === CONSTANT.integer ? input.nextSigned() : input.nextWords(input.left);
    const known = knownInt(type, value) ?? (typeof value === "number" ? type.constants.get(value) : undefined);
    return known ?? wrappedInt(type, BigInt(value));
  }

  private readFloat(type: FloatType): Value {
    const { input } = this.context;
    let bits = BigInt(input.nextInteger());
    if (type.bits === 80) bits = (bits << 16n) | BigInt(input.next() & 0xffff);
    else if (type.bits === 128) bits |= BigInt(input.nextInteger()) << 64n;
    return new ConstantFloat(type, type.bits < 64 ? BigInt.asUintN(type.bits, bits) : bits);
  }

  private readData(type: Type, code: number): Value {
    const { input } = this.context;
    if (type.kind !== "array" && (type.kind !== "vector" || type.scalable)) this.refuseType(type);
    const { element, length } = type;
    if (!isDataElement(element) || (code !== CONSTANT.data && element !== i8)) this.refuseType(type);
    const size = element.bits / 8;
    let bytes = size === 1 ? input.nextBytes() : new Uint8Array(input.left * size);
    if (code === CONSTANT.cString) bytes = concatBytes([bytes, new Uint8Array(1)]);
    if (bytes.length !== length * size) this.refuseType(type);
    if (size > 1) {
      const view = new DataView(bytes.buffer);
      for (let at = 0; at < bytes.length; at += size) {
        if (size === 2) view.setInt16(at, input.next(), true);
        else view.setInt32(at, input.next(), true);
        if (size === 8) view.setInt32(at + 4, input.upperHalf, true);
      }
    }
    return new ConstantData(type, bytes);
  }

  private readAsm(): Value {
    const { input } = this.context;
    const type = this.context.nextFunctionType();
    const flags = input.next();
    const code = input.nextText(input.next());
    const constraints = input.nextText(input.next());
    const problem = inlineAsmViolation(type, constraints);
    if (problem !== undefined) input.fail(problem);
    return new InlineAsm(type, code, constraints, {
      sideEffects: (flags & 1) !== 0,
      alignStack: (flags & 2) !== 0,
      dialect: flags & 4 ? "intel" : "att",
      unwind: (flags & 8) !== 0,
    });
  }
}

/** A value that a global or a node refers to, which must be a constant. */
export function requireConstant({ input }: ReadContext, value: Value, user: string): Constant {
  if (value instanceof OldConstant) input.fail(`${user} holds a constant ${value.cause}, which LLVM no longer has`);
  return value instanceof Constant ? value : input.fail(`${user} holds a value that is not a constant`);
}
