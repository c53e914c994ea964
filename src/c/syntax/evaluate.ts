// Constant expressions (C23 6.6). Like Clang, it also folds some that C leaves to run time, such as `const` variables.
import type { Target } from "../../target/target.ts";
import { sizeOf } from "../layout.ts";
import { areCompatible } from "../parse/compatible.ts";
import { isSigned } from "../resolve.ts";
import { type CType, isInteger } from "../types.ts";
import { foldBuiltin } from "./constant-builtins.ts";
import {
  arithmeticConstant,
  bitsOfConstant,
  compareConstants,
  constantFromBits,
  convertConstant,
  displace,
  distanceBetween,
  fromElements,
  fromTruth,
  isAddress,
  isElements,
  truthOf,
  unaryConstant,
} from "./constant-operators.ts";
import { stringFunction } from "./constant-strings.ts";
import {
  type Address,
  type ConstantValue,
  type Expression,
  hasVariableSize,
  type Initializer,
  type InitializerPart,
  isLvalue,
  type Placeholder,
} from "./tree.ts";

type Result = ConstantValue | undefined;

/** The value of an expression, if it has no side effect and is known before the program runs. */
export function evaluate(expression: Expression, target: Target): Result {
  return expression.kind === "integer" ? expression.value : new Evaluator(target).value(expression);
}

/** Whether the linker can supply a constant: it holds no address of something on a stack or in a thread. */
export function isStaticConstant(value: Result): boolean {
  if (isElements(value)) return value.elements.every(isStaticConstant);
  if (!isAddress(value)) return value !== undefined;
  return value.base.kind !== "local" && !(value.base.kind === "variable" && value.base.threadLocal);
}

/** The bytes that a pointer moves for each element. GNU C gives `void` and functions a size of 1. */
export function strideOf(pointee: CType, target: Target): number {
  return pointee.kind === "void" || pointee.kind === "function" ? 1 : sizeOf(pointee, target);
}

/** The parts of a constant object that lie within an aggregate value, measured from that value's start. */
export function constantParts(expression: Expression, target: Target): Initializer | undefined {
  if (expression.kind !== "load") return undefined;
  const { operand } = expression;
  if (operand.kind === "compound literal") return operand.initializer;
  const address = new Evaluator(target).address(operand);
  const parts = isAddress(address) ? fixedContents(address.base) : undefined;
  if (!isAddress(address) || !parts) return undefined;
  const start = Number(address.offset) * 8;
  const end = start + sizeOf(expression.type, target) * 8;
  const within = parts.filter((part) => part.start < end && part.start + part.bits > start);
  if (within.some((part) => part.start < start || part.start + part.bits > end)) return undefined;
  return within.map((part) => ({ ...part, start: part.start - start }));
}

/** The initialiser of an object that nothing can change. */
function fixedContents(base: Address["base"]): Initializer | undefined {
  if (base.kind !== "local" && base.kind !== "variable") return undefined;
  let { type } = base;
  while (type.kind === "array") type = type.element;
  const isReplaceable = base.kind === "variable" && base.weak;
  return type.const && !type.volatile && !isReplaceable ? base.initializer : undefined;
}

/** The index of the first part that starts at or after a bit. */
export function firstPartFrom(parts: Initializer, start: number): number {
  let [low, high] = [0, parts.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (parts[middle].start < start) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Evaluator {
  private readonly target: Target;
  private bound: Map<Placeholder, Result> | undefined;

  constructor(target: Target) {
    this.target = target;
  }

  value(e: Expression): Result {
    const { target } = this;
    switch (e.kind) {
      case "integer":
      case "float":
        return e.value;
      case "address":
        return this.address(e.operand);
      case "label address":
        return { kind: "address", base: e.label, offset: 0n };
      case "linked":
        return { kind: "address", base: e.base, offset: 0n };
      case "load":
        return e.operand.type.volatile ? undefined : this.load(e.operand);
      case "convert": {
        const value = this.value(e.operand);
        return value === undefined ? undefined : convertConstant(value, e.type, target);
      }
      case "reinterpret": {
        const value = this.value(e.operand);
        const bits = value === undefined ? undefined : bitsOfConstant(value, e.operand.type, target);
        return bits === undefined ? undefined : constantFromBits(bits, e.type, target);
      }
      case "elements":
        return fromElements(e.elements.map((element) => this.value(element)));
      case "element": {
        const [whole, index] = [this.value(e.object), this.value(e.index)];
        return isElements(whole) && typeof index === "bigint" ? whole.elements[Number(index)] : undefined;
      }
      case "unary": {
        const value = this.value(e.operand);
        if (value === undefined) return undefined;
        if (e.operator !== "!") return unaryConstant(e.operator, value, e.type, target);
        const truth = truthOf(value);
        return truth === undefined ? undefined : fromTruth(!truth);
      }
      case "arithmetic": {
        const left = this.value(e.left);
        return left === undefined ? left : arithmeticConstant(e.operator, left, this.value(e.right), e.type, target);
      }
      case "comparison": {
        const left = e.type.kind === "vector" ? undefined : this.value(e.left);
        return left === undefined ? left : fromTruth(compareConstants(e.operator, left, this.value(e.right)));
      }
      case "logical": {
        const left = truthOf(this.value(e.left));
        return fromTruth(left === (e.operator === "&&") ? truthOf(this.value(e.right)) : left);
      }
      case "conditional": {
        const truth = truthOf(this.value(e.condition));
        return truth === undefined ? undefined : this.value(truth ? e.ifTrue : e.ifFalse);
      }
      case "advance": {
        const [index, stride] = [this.value(e.index), this.stride(e.type)];
        if (typeof index !== "bigint" || stride === undefined) return undefined;
        return displace(this.value(e.pointer), (e.isBackward ? -index : index) * stride, target);
      }
      case "distance": {
        const [bytes, stride] = [distanceBetween(this.value(e.left), this.value(e.right)), this.stride(e.left.type)];
        if (typeof bytes !== "bigint") return stride === 1n ? bytes : undefined;
        return stride ? BigInt.asIntN(target.pointerBits, bytes) / stride : undefined;
      }
      case "comma":
        return e.effects.every((effect) => this.value(effect) !== undefined) ? this.value(e.value) : undefined;
      case "let": {
        const value = this.value(e.value);
        this.bound ??= new Map();
        this.bound.set(e.placeholder, value);
        return value === undefined ? undefined : this.value(e.body);
      }
      case "placeholder":
        return this.bound?.get(e);
      case "builtin":
        return foldBuiltin(e.name, e.args, e.type, target, (argument) => this.value(argument));
      case "call": {
        const callee = e.callee.kind === "address" && e.callee.operand.kind === "function" && e.callee.operand;
        if (!callee || callee.declaration.hasBody || !isInteger(e.type)) return undefined;
        const fold = stringFunction(callee.declaration.name);
        if (!fold) return undefined;
        const values = e.args.map((argument) => this.value(argument));
        const result = values.includes(undefined) ? undefined : fold(values);
        return result === undefined ? undefined : convertConstant(result, e.type, target);
      }
      default:
        return undefined;
    }
  }

  address(e: Expression): Result {
    switch (e.kind) {
      case "variable":
        return { kind: "address", base: e.variable, offset: 0n };
      case "function":
        return { kind: "address", base: e.declaration, offset: 0n };
      case "compound literal":
        return e.variable.kind === "local" ? undefined : { kind: "address", base: e.variable, offset: 0n };
      case "string":
        return { kind: "address", base: e, offset: 0n };
      case "dereference":
        return this.value(e.pointer);
      case "member":
        return displace(this.address(e.object), BigInt(e.field.offset), this.target);
      case "element": {
        const index = this.value(e.index);
        if (typeof index !== "bigint" || !isLvalue(e.object)) return undefined;
        return displace(this.address(e.object), index * BigInt(sizeOf(e.type, this.target)), this.target);
      }
      default:
        return undefined;
    }
  }

  private stride(pointer: CType): bigint | undefined {
    if (pointer.kind !== "pointer" || hasVariableSize(pointer.pointee)) return undefined;
    return BigInt(strideOf(pointer.pointee, this.target));
  }

  private load(object: Expression): Result {
    const { target } = this;
    const { type } = object;
    if (object.kind === "compound literal") return this.read(object.initializer, 0, type);
    if (object.kind === "variable" && !object.variable.initializer) return undefined;
    const field = object.kind === "member" && object.field.bits !== undefined ? object.field : undefined;
    const address = this.address(object);
    if (!isAddress(address)) return undefined;
    const { base } = address;
    const offset = Number(address.offset);
    if (base.kind === "string") return field ? undefined : this.character(base, offset, type);
    const parts = fixedContents(base);
    if (!parts || !("type" in base) || offset < 0 || hasVariableSize(base.type)) return undefined;
    if (offset >= sizeOf(base.type, target)) return undefined;
    if (field) return this.readBitField(parts, offset * 8 + (field.offsetBits % 8), field.sizeBits, type);
    return this.read(parts, offset * 8, type);
  }

  private readBitField(parts: Initializer, start: number, bits: number, type: CType): Result {
    const part: InitializerPart | undefined = parts[firstPartFrom(parts, start + 1) - 1];
    if (part?.start !== start || part.bits !== bits || !part.isBitField) return this.omitted(parts, start, bits, type);
    if (typeof part.constant !== "bigint" || !isInteger(type)) return undefined;
    return isSigned(type, this.target) ? BigInt.asIntN(bits, part.constant) : BigInt.asUintN(bits, part.constant);
  }

  /** The zero of a scalar that no part of an initialiser touches. */
  private omitted(parts: Initializer, start: number, bits: number, type: CType): Result {
    const isTouched = parts.some((part) => part.start < start + bits && part.start + part.bits > start);
    return isTouched ? undefined : convertConstant(0n, type, this.target);
  }

  private character(string: Expression, offset: number, type: CType): Result {
    if (string.kind !== "string" || string.type.kind !== "array" || !isInteger(type)) return undefined;
    const size = sizeOf(type, this.target);
    const index = offset / size;
    const isUnit = size === sizeOf(string.type.element, this.target) && Number.isInteger(index);
    if (!isUnit || index < 0 || index > string.units.length) return undefined;
    return convertConstant(BigInt(string.units[index] ?? 0), type, this.target);
  }

  /** Reads a scalar that an initialiser gave as that same type. Other views of the bytes are left to run time. */
  private read(parts: Initializer, start: number, type: CType): Result {
    const { target } = this;
    const part: InitializerPart | undefined = parts[firstPartFrom(parts, start + 1) - 1];
    if (part?.value.kind === "string" && start < part.start + part.bits)
      return this.character(part.value, (start - part.start) / 8, type);
    if (part?.start === start && !part.isBitField && part.type.kind === type.kind) {
      const plain = { const: undefined, volatile: undefined };
      const isSame =
        type.kind === "pointer" || areCompatible({ ...part.type, ...plain }, { ...type, ...plain }, target);
      return isSame ? part.constant : undefined;
    }
    if (isInteger(type) || type.kind === "float" || type.kind === "pointer") {
      return this.omitted(parts, start, sizeOf(type, target) * 8, type);
    }
    if (type.kind !== "vector" || parts.length !== type.length) return undefined;
    const width = sizeOf(type.element, target) * 8;
    return fromElements(parts.map((_, lane) => this.read(parts, start + lane * width, type.element)));
  }
}
