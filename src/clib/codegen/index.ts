// Code for the parts of a header that have no symbol to link against: inline functions, static variables and macros.
import type { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import { concrete, rvalue, valueTypeOf } from "../../c/check/conversions.ts";
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import {
  parseFragment,
  parseLocalInitializer,
  parseStaticExpression,
  parseStaticInitializer,
} from "../../c/parse/fragments.ts";
import type { Parser } from "../../c/parse/parser.ts";
import type { Scope } from "../../c/parse/scope.ts";
import { wrap } from "../../c/resolve.ts";
import { evaluate, isStaticConstant } from "../../c/syntax/evaluate.ts";
import { type Expression, isLvalue, type Label, type Placeholder } from "../../c/syntax/tree.ts";
import { type CType, isInteger } from "../../c/types.ts";
import { CObject } from "../../interop/objects/object.ts";
import { ConstantFloat, ConstantInt } from "../../ir/constants.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import { Constant, type Value } from "../../ir/value.ts";
import { decodeFloat } from "../../support/floats.ts";
import { emit } from "./expressions.ts";
import { Frame, type Lvalue, located, type Result } from "./frame.ts";
import { emitInitializer } from "./initializers.ts";
import { emitLvalue, inMemory, isInMemory } from "./lvalues.ts";
import { Unit } from "./unit.ts";

/** What a name in a fragment stands for: a value of a C type, or an object. */
export type Binding = { readonly type: CType; readonly value: Value } | CObject;
export type Bindings = ReadonlyMap<string, Binding>;

export interface FragmentResult {
  readonly type: CType;
  /** An object for an lvalue, and for a struct, union, array or complex number; nothing for `void`. */
  readonly value: Value | CObject | undefined;
  readonly isLvalue: boolean;
}

const NO_BINDINGS: Bindings = new Map();

export class CodeGenerator {
  private readonly unit: Unit;

  constructor(module: Module, scope: Scope, { nonCopyable = [] }: { nonCopyable?: readonly CType[] } = {}) {
    this.unit = new Unit(module, scope, { isProgram: false, nonCopyable });
  }

  /** Declares one of the header's functions. One that is static or inline is defined, with all that it needs. */
  function(name: string): IRFunction {
    return this.unit.global(this.unit.scope.functions.get(name) as FunctionDeclaration) as IRFunction;
  }

  /** Declares one of the header's variables. One that is static is defined. */
  variable(name: string): GlobalVariable {
    return this.unit.global(this.unit.scope.variables.get(name) as VariableDeclaration) as GlobalVariable;
  }

  /** Reads a fragment without emitting it, and gives its type. */
  check(p: Parser, bindings = NO_BINDINGS): CType {
    return parseFragment(p, this.bind(p, bindings).names).expression.type;
  }

  /** Emits an expression, or statements, at the builder's position. An lvalue is not read. */
  expression(b: Builder, p: Parser, bindings = NO_BINDINGS): FragmentResult {
    const { names, values } = this.bind(p, bindings);
    const { expression, addressedLabels } = parseFragment(p, names);
    const { type } = expression;
    return this.emitAt(b, p, values, addressedLabels, (f) => {
      if (type.kind === "function") {
        return { type: rvalue(p, expression).type, value: emitLvalue(f, expression).address, isLvalue: false };
      }
      if (isLvalue(expression) && type.kind !== "void") {
        const { address, align, volatile, bitRange } = emitLvalue(f, expression);
        const value = new CObject(b, asWritten(expression), { address, align, volatile }, bitRange);
        return { type: value.type, value, isLvalue: true };
      }
      const result = emit(f, expression);
      const isObject = isInMemory(type) || type.kind === "complex";
      const value = isObject ? new CObject(b, type, inMemory(f, result, type)) : (result as Value | undefined);
      return { type, value, isLvalue: false };
    });
  }

  /** Gives an object its first value, from an initialiser such as `{ 0, { 1 } }`. */
  initialize(b: Builder, object: CObject, p: Parser, bindings = NO_BINDINGS): void {
    const { names, values } = this.bind(p, bindings);
    const type = concrete(object.type, p.target);
    const { initializer, addressedLabels } = parseLocalInitializer(p, type, names);
    this.emitAt(b, p, values, addressedLabels, (f) => emitInitializer(f, object.place, type, initializer));
  }

  /** A constant expression. A string or an array gives its address, with the type of a pointer. */
  constant(p: Parser, bindings = NO_BINDINGS): { type: CType; value: Constant } {
    const { offset } = p;
    const expression = parseStaticExpression(p, this.bind(p, bindings).names);
    const value = evaluate(expression, p.target);
    if (value === undefined || !isStaticConstant(value)) throw p.error("this is not a constant", offset);
    return {
      type: expression.type,
      value: this.locating(p, offset, () => this.unit.data.scalar(value, expression.type)),
    };
  }

  /** What a static object starts as, in any IR type of its size. The initialiser may complete its C type. */
  constantInitializer(written: CType, p: Parser, bindings = NO_BINDINGS): { type: CType; value: Constant } {
    const { offset } = p;
    const { type, initializer } = parseStaticInitializer(p, written, this.bind(p, bindings).names);
    return { type, value: this.locating(p, offset, () => this.unit.data.object(type, initializer)) };
  }

  private locating<T>(p: Parser, offset: number, run: () => T): T {
    try {
      return this.unit.transaction(run);
    } catch (error) {
      throw located(error, p.source, offset);
    }
  }

  private bind(p: Parser, bindings: Bindings) {
    const names = new Map<string, Expression>();
    const values = new Map<Placeholder, Result | Lvalue>();
    for (const [name, binding] of bindings) {
      const known = binding instanceof CObject ? undefined : literalOf(p, binding.type, binding.value);
      if (known) {
        names.set(name, known);
        continue;
      }
      const isObject = binding instanceof CObject;
      const type = isObject ? concrete(binding.type, p.target) : valueTypeOf(concrete(binding.type, p.target));
      const placeholder: Placeholder = { kind: "placeholder", type, offset: p.offset, isLvalue: isObject };
      names.set(name, placeholder);
      values.set(placeholder, isObject ? { ...binding.place, bitRange: binding.bitRange } : binding.value);
    }
    return { names, values };
  }

  private emitAt<T>(
    b: Builder,
    p: Parser,
    values: ReadonlyMap<Placeholder, Result | Lvalue>,
    addressedLabels: ReadonlySet<Label>,
    run: (f: Frame) => T,
  ): T {
    const { before } = b.position;
    // The code may have blocks of its own, so what follows the builder moves to another.
    const head = before?.block;
    const tail = before && head?.splitBefore(before);
    if (head) {
      head.last?.detach();
      b.positionAtEnd(head);
    }
    try {
      const f = new Frame(this.unit, b, addressedLabels);
      for (const [placeholder, value] of values) f.placeholders.set(placeholder, value);
      return f.locatingErrors(p.source, () => {
        const result = run(f);
        f.placeRemainingLabels();
        return result;
      });
    } finally {
      if (tail && before) {
        if (!b.isTerminated) b.br(tail);
        b.positionBefore(before);
      }
    }
  }
}

/** An IR constant as the C constant that says the same, so that it may stand where C needs one. */
function literalOf(p: Parser, type: CType, value: Value): Expression | undefined {
  const { offset } = p;
  if (value instanceof ConstantInt && isInteger(type)) {
    return { kind: "integer", type: valueTypeOf(type), offset, value: wrap(value.unsigned, type, p.target) };
  }
  if (value instanceof ConstantFloat) {
    return { kind: "float", type: valueTypeOf(type), offset, value: decodeFloat(value.bits, value.type.format) };
  }
  if (type.kind !== "pointer" || !(value instanceof Constant)) return undefined;
  return { kind: "linked", type: valueTypeOf(type), offset, base: { kind: "linked", value } };
}

/** The type of an object as it was declared. The tree has a `va_list` as what it is on the target. */
function asWritten(e: Expression): CType {
  const declared = e.kind === "variable" ? e.variable.type : e.kind === "member" ? e.field.type : e.type;
  return declared.kind === "va_list" ? declared : e.type;
}
