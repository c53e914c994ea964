// How C's types are held in IR, worked out once for each type.
import { memoryType, valueType } from "../../abi/ir-types.ts";
import type { Module } from "../../build/module.ts";
import { isComplete } from "../../c/constraints.ts";
import { alignOf, sizeOf } from "../../c/layout.ts";
import { isSigned, parameterType, resolveType } from "../../c/resolve.ts";
import { hasVariableSize } from "../../c/syntax/tree.ts";
import { type CFunctionType, type CType, isInteger } from "../../c/types.ts";
import { intType, type Type } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";

/** A type of fixed size. */
export interface Shape {
  /** The type of its values: `i1` for `_Bool`, and a pair for a complex number. */
  readonly value: Type;
  /** The type in which it is loaded and stored. */
  readonly stored: Type;
  /** The type of its objects. */
  readonly memory: Type;
  readonly size: number;
  readonly align: number;
  /** The alignment that a load or store has unless it is given another. */
  readonly impliedAlign: number;
  /** Whether it, or each of its lanes or parts, is a signed integer. */
  readonly signed: boolean;
}

export class Shapes {
  private readonly module: Module;
  private readonly target: Target;
  private readonly known = new Map<CType, Shape>();
  private readonly signatures = new Map<CFunctionType, CFunctionType>();

  constructor(module: Module, target: Target) {
    this.module = module;
    this.target = target;
  }

  of(type: CType): Shape {
    let shape = this.known.get(type);
    if (!shape) {
      const { target } = this;
      const size = sizeOf(type, target);
      const value = valueType(type, target);
      const stored = isInteger(type) ? intType(size * 8) : value;
      shape = {
        value,
        stored,
        memory: memoryType(type, target),
        size,
        align: alignOf(type, target),
        impliedAlign: this.module.dataLayout.alignOf(stored),
        signed: isSigned(type.kind === "vector" || type.kind === "complex" ? type.element : type, target),
      };
      this.known.set(type, shape);
    }
    return shape;
  }

  /** The alignment that may be assumed of any object of a type, even one with no fixed size. */
  alignOf(type: CType): number {
    if (type.kind === "array" && (type.length === undefined || hasVariableSize(type)))
      return this.alignOf(type.element);
    return isComplete(type) && type.kind !== "unsupported" ? this.of(type).align : 1;
  }

  /** The alignment of a new variable. The x86-64 ABI promises 16 for large arrays (3.1.2), and that helps elsewhere. */
  alignOfVariable(type: CType): number {
    const { size, align } = this.of(type);
    const isLargeArray = type.kind === "array" && size >= 16;
    return isLargeArray ? Math.max(align, Math.min(16, this.target.dataModel.biggestAlign)) : align;
  }

  /** A signature with each `va_list` as the pointer or struct that it is on the target, as the tree has it. */
  signature(type: CFunctionType): CFunctionType {
    let signature = this.signatures.get(type);
    if (!signature) {
      const { target } = this;
      const params = type.params.map((param) =>
        param.type.kind === "va_list" ? { ...param, type: parameterType(param.type, target) } : param,
      );
      const returns = type.returns.kind === "va_list" ? resolveType(type.returns, target) : type.returns;
      const isSame = returns === type.returns && params.every((param, index) => param === type.params[index]);
      signature = isSame ? type : { ...type, returns, params };
      this.signatures.set(type, signature);
    }
    return signature;
  }
}
