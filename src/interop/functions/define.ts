// The prologue and the returns of a function that C calls.

import { nonCopyableTest } from "../../abi/classify.ts";
import type { Operand } from "../../abi/emit/coerce.ts";
import { refuse, targetOf, withoutAtomic } from "../../abi/emit/memory.ts";
import { receiveArgument, resultPlace, returnOperand } from "../../abi/emit/prologue.ts";
import type { RecordedSignature } from "../../abi/emit/recorded.ts";
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import type { Passing } from "../../abi/passing.ts";
import type { Builder } from "../../build/builder.ts";
import { coreOf, refuseAsync } from "../../build/core.ts";
import type { ObjectOptions } from "../../build/declarations.ts";
import type { Module } from "../../build/module.ts";
import { naturalAlignOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import type { CParameter, CType } from "../../c/types.ts";
import type { Attributes } from "../../ir/attributes.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type Constant, Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { initialize, toPlace } from "../objects/initializers.ts";
import { type CInput, convertScalar, isObjectType, toScalar } from "../objects/inputs.ts";
import { withKnownType } from "../objects/known-types.ts";
import { CObject, type CValue } from "../objects/object.ts";
import { autorelease } from "./arc.ts";
import { checkBuiltInPlace, received } from "./call.ts";
import { checkNotNull, type NullChecks } from "./null-checks.ts";
import { receivedSizes } from "./object-size.ts";
import { pendingTailCall } from "./tail-calls.ts";

/**
 * Emits the code of a function that C calls. The callback's return value is ignored: end the function with the
 * library's `ret`.
 */
export type CBody = (b: Builder, ...params: CValue[]) => unknown;

/** Options of a definition with a C signature. */
export interface CDefineOptions extends Omit<ObjectOptions, "addressSpace"> {
  /** The signature, or a pointer to it. Defaults to the type in the function's declaration. */
  readonly type?: CType | string;
  /** Attributes of the function as a whole, such as `{ noinline: true }`. */
  readonly attributes?: Attributes;
  /** Its personality function, for exception handling. */
  readonly personality?: Constant;
  /**
   * How to check for a null result from a `returns_nonnull` function. Defaults to the `nullChecks` option of `importC`.
   */
  readonly nullChecks?: NullChecks;
  /** The result is an Objective-C object that the function owns, and is autoreleased on return. */
  readonly autoreleaseResult?: boolean;
}

interface Definition {
  readonly signature: RecordedSignature;
  readonly lowered: Lowered;
  readonly options: CDefineOptions;
  /** Whether `emitReturn` is making the current `ret`. */
  isReturning: boolean;
}

const definitions = new WeakMap<IRFunction, Definition>();

export function defineFunction(
  module: Module,
  fn: IRFunction,
  signature: RecordedSignature,
  options: CDefineOptions,
  body: CBody,
): IRFunction {
  const { name, type, nonCopyable } = signature;
  if (options.autoreleaseResult && type.returns.kind !== "pointer") {
    throw new UsageError(
      `define: "autoreleaseResult" needs a pointer, but '${name}' returns '${spell(type.returns)}'.`,
    );
  }
  return module.define(fn, (b) => {
    const definition = { signature, lowered: lower(type, targetOf(b), nonCopyable), options, isReturning: false };
    definitions.set(fn, definition);
    coreOf(b).scopes.onReturn = () => checkReturn(b, definition);
    if (type.naked) fn.attributes = fn.attributes.with({ function: { naked: true, noinline: true } });
    const params = type.naked ? [] : prologue(b, definition.lowered);
    refuseAsync(b, body(b, ...(params as CValue[])));
    finish(b, fn, definition);
  });
}

function prologue(b: Builder, lowered: Lowered): (Value | CObject)[] {
  const { classification, prototype } = lowered;
  if (prototype.sret !== undefined) b.function.params[prototype.sret].name = "result";
  return classification.type.params.map((param, index) => {
    const [passing, range] = [classification.args[index], prototype.ranges[index]];
    const value = parameterValue(b, param, passing, receiveArgument(b, lowered, passing, range, param.name));
    if (passing.objectSize && range.objectSize && value instanceof Value) {
      const name = param.name && `${param.name}.size`;
      const size = received(
        b,
        passing.objectSize.type,
        receiveArgument(b, lowered, passing.objectSize, range.objectSize, name),
      );
      receivedSizes.set(value, { mode: param.passObjectSize ?? 0, size: size as Value });
    }
    return value instanceof Value ? withKnownType(value, withoutAtomic(param.type), targetOf(b)) : value;
  });
}

function parameterValue(b: Builder, { type }: CParameter, passing: Passing, operand: Operand): Value | CObject {
  const target = targetOf(b);
  const own = resolveType(type, target);
  if (type.kind === "va_list" && own.kind === "array") {
    const address = received(b, passing.type, operand) as Value;
    return new CObject(b, type, { address, align: naturalAlignOf(own, target) });
  }
  if (isObjectType(type)) return received(b, type, operand);
  // Without a prototype, an argument arrives promoted.
  const value = received(b, passing.type, operand) as Value;
  const declared = withoutAtomic(type);
  return convertScalar(b, value, withoutAtomic(passing.type), declared) as Value;
}

export function emitReturn(b: Builder, input: CInput | undefined): Instruction {
  const definition = definitions.get(b.function);
  if (!definition) refuse(b, "ret: this function was not defined with a C signature. Use the builder's own ret");
  const { name, type } = definition.signature;
  if (type.naked) refuse(b, `ret: '${name}' is naked, so its own assembly has to return`);
  if (type.noreturn) refuse(b, `ret: '${name}' is declared never to return`);
  const isVoid = type.returns.kind === "void";
  const isNothing = input === undefined || (input instanceof Value && input.type.kind === "void");
  if (isVoid !== isNothing) {
    refuse(b, `ret: '${name}' returns '${spell(type.returns)}', so it takes ${isVoid ? "no" : "a"} value`);
  }
  const tailCall = pendingTailCall(b, input);
  let value: Value | undefined;
  if (tailCall) value = tailCall.type.kind === "void" ? undefined : tailCall;
  else if (!isVoid) value = returnedValue(b, definition, input as CInput);
  definition.isReturning = true;
  try {
    return b.ret(value);
  } finally {
    definition.isReturning = false;
  }
}

/** Writes a result that goes in memory, and gives the operand of `ret`. */
function returnedValue(b: Builder, { signature, lowered, options }: Definition, given: CInput): Value | undefined {
  const { name, type, nonCopyable } = signature;
  const { result } = lowered.classification;
  const subject = `ret: the result of '${name}'`;
  if (nonCopyableTest(nonCopyable)(result.type)) checkBuiltInPlace(b, given, result.type, subject);
  let input = isObjectType(type.returns) ? given : toScalar(b, given, type.returns, subject);
  if (input instanceof Value && type.returns.kind === "pointer") {
    if (type.returnsNonnull) checkNotNull(b, options.nullChecks, input, name);
    if (options.autoreleaseResult) input = autorelease(b, input);
  }

  const place = resultPlace(b, lowered);
  if (place) initialize(b, place, type.returns, input, subject);
  const operand = place ?? (isObjectType(type.returns) ? toPlace(b, input, type.returns, subject) : (input as Value));
  return returnOperand(b, lowered, operand);
}

/** Ends the last block, unless it would leave without its result. */
function finish(b: Builder, fn: IRFunction, { signature }: Definition): void {
  const { name, type } = signature;
  const { block } = b;
  if (block.terminator !== undefined || block.function !== fn) return;
  b.positionAtEnd(block);
  if (type.naked || type.noreturn) b.unreachable();
  else if (type.returns.kind === "void") b.ret();
  else if (!b.isReachable) b.unreachable();
  else {
    const problem = `'${name}' returns '${spell(type.returns)}', but its body ends without doing so`;
    refuse(b, `define: ${problem}. End it with the library's ret(b, value)`);
  }
}

/**
 * The builder's own `ret` is right for a scalar on some targets only, and checks that by its type. For an object it
 * would pass unnoticed wherever the result goes in memory.
 */
function checkReturn(b: Builder, { signature, lowered, options, isReturning }: Definition): void {
  const { name, type } = signature;
  if (isReturning || type.returns.kind === "void") return;
  const isChecked = type.returnsNonnull && options.nullChecks !== undefined && options.nullChecks !== "off";
  const isPlain = !isObjectType(type.returns) && lowered.prototype.type.returns.kind !== "void";
  if (isPlain && !isChecked && !options.autoreleaseResult) return;
  const problem = `'${name}' returns '${spell(type.returns)}'`;
  refuse(b, `define: ${problem}, which needs the library's ret(b, value) in place of b.ret`);
}
