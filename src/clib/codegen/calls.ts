// Calls. How arguments travel on the target is left to the emitter that `importC` uses.
import type { Place } from "../../abi/emit/memory.ts";
import type { Call } from "../../c/syntax/tree.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import { emitCall as emitLoweredCall } from "../../interop/functions/call.ts";
import { CTypedValue } from "../../interop/objects/inputs.ts";
import { CObject } from "../../interop/objects/object.ts";
import { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import { emit, emitValue } from "./expressions.ts";
import type { Frame, Result } from "./frame.ts";
import { inMemory, load } from "./lvalues.ts";

const NO_OPTIONS = {};

/** A value as the emitters of calls and returns take it. */
export function toInput(f: Frame, result: Result, type: CType): Value | CObject {
  if (result instanceof Value && type.kind !== "complex") return result;
  return new CObject(f.b, type, inMemory(f, result, type));
}

/** A value as those emitters give it. */
export function fromOutput(f: Frame, output: Value | CObject, type: CType): Result {
  if (type.kind === "void") return undefined;
  return output instanceof CObject ? load(f, output.place as Place, type) : output;
}

export function emitCall(f: Frame, { callee, signature, args, type, offset }: Call): Result {
  const declaration =
    callee.kind === "address" && callee.operand.kind === "function" ? callee.operand.declaration : undefined;
  if (declaration && signature.returnsTwice) checkSetjmp(f, declaration.name, args.length);
  const address = emitValue(f, callee);
  // Without a prototype, a call is not bound by the parameters that an old-style definition lists.
  const own: CFunctionType = signature.noPrototype ? { ...signature, params: [] } : f.unit.shapes.signature(signature);
  const inputs = args.map((argument, index) => {
    const input = toInput(f, emit(f, argument), argument.type);
    return index < own.params.length || input instanceof CObject ? input : new CTypedValue(argument.type, input);
  });
  f.at(offset);
  const { nonCopyable } = f.unit;
  const request = {
    callee: address,
    name: declaration?.name,
    type: own,
    nonCopyable,
    args: inputs,
    options: NO_OPTIONS,
  };
  return fromOutput(f, emitLoweredCall(f.b, request), type);
}

/** Microsoft's library expects the compiler to add an argument that its header does not declare. */
function checkSetjmp({ target }: Frame, name: string, count: number): void {
  if (target.dataModel.dialect !== "msvc" || count !== 1 || !name.includes("setjmp")) return;
  throw new UnsupportedError(`${name} is not supported on ${target.name}`);
}
