// The definition of a function: its parameters, its body, and its returns.
import { temporary } from "../../abi/emit/memory.ts";
import { receiveArgument, resultPlace, returnOperand } from "../../abi/emit/prologue.ts";
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import { valueTypeOf } from "../../c/check/conversions.ts";
import type { FunctionDeclaration } from "../../c/parse/entities.ts";
import type { FunctionBody, LocalVariable } from "../../c/syntax/tree.ts";
import type { CFunctionType } from "../../c/types.ts";
import type { IRFunction } from "../../ir/function.ts";
import { Value } from "../../ir/value.ts";
import { fromOperand, toOperand } from "./calls.ts";
import { convert } from "./conversions.ts";
import { Frame, type Result } from "./frame.ts";
import { isInMemory, store, variablePlace } from "./lvalues.ts";
import { emitStatements } from "./statements.ts";
import type { Unit } from "./unit.ts";

/** The signature that a definition has. There, empty parentheses mean no parameters. */
export function definedSignature(unit: Unit, { type }: FunctionDeclaration): CFunctionType {
  return unit.shapes.signature(type.noPrototype && type.params.length === 0 ? { ...type, noPrototype: false } : type);
}

export function emitFunction(unit: Unit, fn: IRFunction, declaration: FunctionDeclaration, body: FunctionBody): void {
  const type = definedSignature(unit, declaration);
  const lowered = lower(type, unit.target, unit.nonCopyable);
  unit.module.define(fn, (b) => {
    const f = new Frame(unit, b, body.addressedLabels, lowered);
    f.offset = declaration.definitionOffset;
    f.hasTailCall = body.hasTailCall;
    f.locatingErrors(declaration.source, () => {
      f.debug = unit.debug?.function(f, declaration, body);
      if (!type.naked) for (const [index, param] of body.params.entries()) receive(f, lowered, index, param);
      f.debug?.parameters(body.params);
      emitStatements(f, body.statements);
      f.at(body.end);
      if (!b.isTerminated) emitEnd(f, declaration);
      f.placeRemainingLabels();
    });
  });
}

/** Gives a parameter its first value. Without a prototype it arrives promoted. */
function receive(f: Frame, lowered: Lowered, index: number, variable: LocalVariable): void {
  const passing = lowered.classification.args[index];
  const operand = receiveArgument(f.b, lowered, passing, lowered.prototype.ranges[index], variable.name);
  const type = valueTypeOf(variable.type);
  const passed = valueTypeOf(passing.type);
  if (isInMemory(type) && !(operand instanceof Value)) {
    f.variables.set(variable, operand);
  } else if (isInMemory(type) || isInMemory(passed)) {
    // A transparent union is passed as its first member, and each may be declared as the other.
    store(f, variablePlace(f, variable), passed, fromOperand(f, operand, passed));
  } else {
    const value = convert(f, fromOperand(f, operand, passed) as Value, passed, type);
    // Most parameters are only ever read, and need no memory unless a debugger is to change them.
    const isOnlyRead = !variable.isReferenced && !variable.type.volatile && variable.type.kind !== "atomic";
    if (isOnlyRead && !f.debug) f.values.set(variable, value);
    else store(f, variablePlace(f, variable), type, value);
  }
}

/** What happens at the closing brace. `main` returns 0 there (C23 5.1.2.3.4). */
function emitEnd(f: Frame, { name, type }: FunctionDeclaration): void {
  if (type.naked) f.b.unreachable();
  else
    emitReturn(f, name === "main" && type.returns.kind === "integer" ? f.shape(type.returns).value.zero() : undefined);
}

/** A function may return without its value, so long as its caller uses none. */
export function emitReturn(f: Frame, given: Result): void {
  const { b } = f;
  const lowered = f.lowered as Lowered;
  const { type } = lowered.classification.result;
  if (type.kind === "void") {
    b.ret();
    return;
  }
  const plain = valueTypeOf(type);
  const value = given ?? (isInMemory(plain) ? temporary(b, plain) : f.shape(plain).value.undef());
  const place = resultPlace(b, lowered);
  if (place) store(f, place, plain, value);
  b.ret(returnOperand(b, lowered, place ?? toOperand(f, value, type)));
}
