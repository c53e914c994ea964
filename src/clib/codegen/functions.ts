// The definition of a function: its parameters, its body, and what happens at its closing brace.
import { temporary } from "../../abi/emit/memory.ts";
import { valueTypeOf } from "../../c/check/conversions.ts";
import type { FunctionDeclaration } from "../../c/parse/entities.ts";
import type { FunctionBody, LocalVariable } from "../../c/syntax/tree.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import { defineFunction, emitReturn } from "../../interop/functions/define.ts";
import { CObject } from "../../interop/objects/object.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Value } from "../../ir/value.ts";
import { convert } from "./conversions.ts";
import { Frame } from "./frame.ts";
import { isInMemory, load, store, variablePlace } from "./lvalues.ts";
import { emitStatements } from "./statements.ts";
import type { Unit } from "./unit.ts";

/** The signature that a definition has. There, empty parentheses mean no parameters. */
export function definedSignature(unit: Unit, { type }: FunctionDeclaration): CFunctionType {
  return unit.shapes.signature(type.noPrototype && type.params.length === 0 ? { ...type, noPrototype: false } : type);
}

export function emitFunction(unit: Unit, fn: IRFunction, declaration: FunctionDeclaration, body: FunctionBody): void {
  const { name, source, definitionOffset } = declaration;
  const signature = definedSignature(unit, declaration);
  // Returning from a `noreturn` function is undefined, but it is no error.
  const type = signature.noreturn ? { ...signature, noreturn: false } : signature;
  defineFunction(unit.module, fn, { name, type, nonCopyable: unit.nonCopyable }, {}, (b, ...args) => {
    const f = new Frame(unit, b, body.addressedLabels);
    f.offset = definitionOffset;
    f.returnNothing = () => returnNothing(f, name, type);
    f.locatingErrors(source, () => {
      f.debug = unit.debug?.function(f, declaration, body);
      for (const [index, argument] of args.entries()) {
        if (body.params[index]) receive(f, body.params[index], argument, type.params[index].type);
      }
      f.debug?.parameters(body.params);
      emitStatements(f, body.statements);
      f.at(body.end);
      if (!b.isTerminated && !type.naked) f.returnNothing();
      f.placeRemainingLabels();
    });
  });
}

/** Gives a parameter its first value. An old-style definition may declare it otherwise than a prototype passes it. */
function receive(f: Frame, variable: LocalVariable, argument: Value | CObject, passed: CType): void {
  const type = valueTypeOf(variable.type);
  if (isInMemory(type) && argument instanceof CObject) {
    f.variables.set(variable, argument.place);
    return;
  }
  const place = variablePlace(f, variable);
  const given = valueTypeOf(passed);
  const value = argument instanceof CObject ? (load(f, argument.place, given) as Value) : argument;
  // A transparent union and its first member travel alike, and each may be declared as the other.
  if (isInMemory(type) || isInMemory(given)) store(f, place, given, value);
  else store(f, place, type, convert(f, value, given, type));
}

/** A function may end without a value, so long as its caller uses none. `main` then returns 0 (C23 5.1.2.3.4). */
function returnNothing(f: Frame, name: string, { returns }: CFunctionType): void {
  const { b } = f;
  const type = valueTypeOf(returns);
  if (type.kind === "void") emitReturn(b, undefined);
  else if (isInMemory(type) || type.kind === "complex") emitReturn(b, new CObject(b, type, temporary(b, type)));
  else emitReturn(b, name === "main" ? f.shape(type).value.zero() : f.shape(type).value.undef());
}
