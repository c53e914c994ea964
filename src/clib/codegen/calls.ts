// Calls. How each argument is passed on the target is left to src/abi/.
import type { Operand } from "../../abi/emit/coerce.ts";
import { LoweredCall } from "../../abi/emit/lowered-call.ts";
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import type { Call } from "../../c/syntax/tree.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import { emitCall as emitLibraryCall } from "../../interop/functions/call.ts";
import { CTypedValue } from "../../interop/objects/inputs.ts";
import { CObject } from "../../interop/objects/object.ts";
import { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { scratch } from "./atomics.ts";
import { emit, emitValue } from "./expressions.ts";
import type { Frame, Result } from "./frame.ts";
import { inMemory, isInMemory, load } from "./lvalues.ts";

const PLAIN_SITE = {};

/** A value in the form that src/abi/ takes, for a parameter or result of type `declared`. */
export function toOperand(f: Frame, result: Result, declared: CType): Operand {
  // `_Atomic` may have made the type larger than its value.
  if (declared.kind === "atomic") return scratch(f, declared, result).place;
  return declared.kind === "complex" ? inMemory(f, result, declared) : (result as Operand);
}

/** A value of `type` from the form that src/abi/ gives. */
export function fromOperand(f: Frame, operand: Operand | CObject, type: CType): Result {
  if (operand instanceof Value) return operand;
  return load(f, operand instanceof CObject ? operand.place : operand, type);
}

/** Without a prototype, a call is not bound by the parameters that an old-style definition lists. */
function signatureOf(f: Frame, { signature }: Call): CFunctionType {
  return signature.noPrototype ? { ...signature, params: [] } : f.unit.shapes.signature(signature);
}

function lowerCall({ target, unit }: Frame, signature: CFunctionType, { args }: Call): Lowered {
  const isOpen = signature.variadic || signature.noPrototype;
  const extras = isOpen ? args.slice(signature.params.length).map(({ type }) => type) : undefined;
  return lower(signature, target, unit.nonCopyable, extras);
}

/** With `isStatement`, no code of the same expression follows, so a call that never returns may end the block. */
export function emitCall(f: Frame, call: Call, isStatement = false): Result {
  const signature = signatureOf(f, call);
  const lowered = lowerCall(f, signature, call);
  const hasHiddenArgument = signature.returnsTwice || lowered.classification.args.some(({ objectSize }) => objectSize);
  if (hasHiddenArgument || f.unit.nonCopyable.length > 0) return emitSpecialCall(f, signature, call);

  const site = new LoweredCall(f.b, lowered, PLAIN_SITE);
  const returned = transfer(f, site, lowered, call);
  site.restoreStack();
  if (signature.noreturn) {
    f.b.unreachable();
    if (isStatement) return undefined;
    f.reopen();
  }
  return call.type.kind === "void" ? undefined : fromOperand(f, site.result(returned), call.type);
}

function transfer(f: Frame, site: LoweredCall, { classification, prototype }: Lowered, call: Call): Value {
  const callee = emitValue(f, call.callee);
  // All are evaluated before any is copied, since a statement expression among them may jump away.
  const values = call.args.map((argument) => emit(f, argument));
  f.at(call.offset);
  for (let index = 0; index < values.length; index++) {
    const passing = classification.args[index];
    site.pass(passing, prototype.ranges[index], toOperand(f, values[index], passing.type));
  }
  return site.transfer(callee);
}

/** `return f(...)` under the attribute `musttail`. */
export function emitTailCall(f: Frame, call: Call): void {
  const { b } = f;
  const lowered = lowerCall(f, signatureOf(f, call), call);
  const { classification, prototype } = lowered;
  const isSame =
    prototype.type === b.function.functionType && prototype.callingConvention === b.function.callingConvention;
  const usesMemory = [classification.result, ...classification.args].some(({ kind }) => kind === "indirect");
  if (!isSame || usesMemory || classification.variadic) {
    throw new UnsupportedError(
      "musttail needs a callee with this function's signature, which passes nothing in memory",
    );
  }
  const returned = transfer(f, new LoweredCall(b, lowered, { tail: "musttail" }), lowered, call);
  b.ret(returned.type.kind === "void" ? undefined : returned);
}

/** `importC` knows the calls that need more than their arguments: `setjmp`, `pass_object_size`, non-copyable types. */
function emitSpecialCall(f: Frame, type: CFunctionType, call: Call): Result {
  const { b, unit } = f;
  const callee = emitValue(f, call.callee);
  const args = call.args.map((argument, index) => {
    const value = emit(f, argument);
    const isObject = isInMemory(argument.type) || argument.type.kind === "complex";
    if (isObject) return new CObject(b, argument.type, inMemory(f, value, argument.type));
    return new CTypedValue(type.params[index]?.type ?? argument.type, value as Value);
  });
  f.at(call.offset);
  const named = call.callee.kind === "address" ? call.callee.operand : undefined;
  const name = named?.kind === "function" ? named.declaration.name : undefined;
  const result = emitLibraryCall(b, { callee, name, type, nonCopyable: unit.nonCopyable, args, options: {} });
  return call.type.kind === "void" ? undefined : fromOperand(f, result, call.type);
}
