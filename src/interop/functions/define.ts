// The prologue and the returns of a function that C calls.

import { nonCopyableTest } from "../../abi/classify.ts";
import { join, type Operand, split, travelsAsItself } from "../../abi/emit/coerce.ts";
import { copyBytes, load, type Place, refuse, targetOf, temporary, withoutAtomic } from "../../abi/emit/memory.ts";
import type { RecordedSignature } from "../../abi/emit/recorded.ts";
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import type { InallocaPassing, Passing } from "../../abi/passing.ts";
import type { IrRange } from "../../abi/prototype.ts";
import type { Builder } from "../../build/builder.ts";
import type { ObjectOptions } from "../../build/declarations.ts";
import type { Module } from "../../build/module.ts";
import { naturalAlignOf, sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import type { CParameter, CType } from "../../c/types.ts";
import type { Attributes } from "../../ir/attributes.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { ptr, type StructType } from "../../ir/types.ts";
import { type Constant, Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { type CInput, convertScalar, initialize, isObjectType, toPlace, toScalar } from "../objects/inputs.ts";
import { CObject, type CValue } from "../objects/object.ts";
import { autorelease } from "./arc.ts";
import { checkBuiltInPlace, frameField, received } from "./call.ts";
import { checkNotNull, type NullChecks } from "./null-checks.ts";
import { receivedSizes } from "./object-size.ts";

/** Emits the code of a function that C calls. What it returns is ignored: end the function with the library's `ret`. */
export type CBody = (b: Builder, ...params: CValue[]) => unknown;

/** Options of a definition with a C signature. */
export interface CDefineOptions extends Omit<ObjectOptions, "addressSpace"> {
  /** The signature, or a pointer to it; that of the function's declaration unless given. */
  readonly type?: CType | string;
  /** Attributes of the function as a whole, such as `{ noinline: true }`. */
  readonly attributes?: Attributes;
  /** The function that guides unwinding through it. */
  readonly personality?: Constant;
  /** What to do about a null result under `returns_nonnull`; as `importC` was told unless given. */
  readonly nullChecks?: NullChecks;
  /** The result is an Objective-C object that the function owns, and is autoreleased on the way out. */
  readonly autoreleaseResult?: boolean;
}

interface Definition {
  readonly signature: RecordedSignature;
  readonly lowered: Lowered;
  readonly options: CDefineOptions;
  /** The `ret` instructions that `emitReturn` has made. */
  readonly returns: WeakSet<Instruction>;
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
    const definition = { signature, lowered: lower(type, targetOf(b), nonCopyable), options, returns: new WeakSet() };
    definitions.set(fn, definition);
    if (type.naked) fn.attributes = fn.attributes.with({ function: { naked: true, noinline: true } });
    const params = type.naked ? [] : prologue(b, definition.lowered);
    b.refuseAsync(body(b, ...(params as CValue[])));
    finish(b, fn, definition);
  });
}

function prologue(b: Builder, lowered: Lowered): (Value | CObject)[] {
  const { classification, prototype } = lowered;
  if (prototype.sret !== undefined) b.function.params[prototype.sret].name = "result";
  return classification.type.params.map((param, index) => {
    const [passing, range] = [classification.args[index], prototype.ranges[index]];
    const value = parameterValue(b, param, passing, receive(b, lowered, passing, range, param.name));
    if (passing.objectSize && range.objectSize && value instanceof Value) {
      const name = param.name && `${param.name}.size`;
      const size = received(
        b,
        passing.objectSize.type,
        receive(b, lowered, passing.objectSize, range.objectSize, name),
      );
      receivedSizes.set(value, { mode: param.passObjectSize ?? 0, size: size as Value });
    }
    return value;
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

function receive(b: Builder, lowered: Lowered, passing: Passing, range: IrRange, name: string | undefined): Operand {
  const target = targetOf(b);
  const values = b.function.params.slice(range.first, range.first + range.count);
  const { type } = passing;
  const isWhole = passing.kind === "indirect" || ("irType" in passing && travelsAsItself(passing, target));
  if (name !== undefined) for (const value of values) value.name = isWhole ? name : `${name}.part`;
  switch (passing.kind) {
    case "ignore":
      return temporary(b, type, name);
    case "inalloca":
      return placeInFrame(b, lowered, passing, name);
    case "indirect": {
      const place = { address: values[0], align: passing.align };
      if (!passing.realign) return place;
      const aligned = temporary(b, type, name);
      copyBytes(b, aligned, place, sizeOf(type, target));
      return aligned;
    }
    default:
      return join(b, passing, values, name);
  }
}

function placeInFrame(
  b: Builder,
  { classification, prototype }: Lowered,
  passing: InallocaPassing,
  name?: string,
): Place {
  const frame = b.function.params[prototype.inalloca as number];
  const field = frameField(b, classification.inallocaFrame as StructType, frame, passing, name);
  return passing.indirect ? { address: load(b, ptr, field), align: naturalAlignOf(passing.type, targetOf(b)) } : field;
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
  const instruction = b.ret(isVoid ? undefined : returnedValue(b, definition, input as CInput));
  definition.returns.add(instruction);
  return instruction;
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

  if (result.kind === "indirect" || result.kind === "inalloca") {
    const place =
      result.kind === "inalloca"
        ? placeInFrame(b, lowered, result)
        : { address: b.function.params[0], align: result.align };
    initialize(b, place, type.returns, input, subject);
    return result.kind === "inalloca" ? place.address : undefined;
  }
  const operand = isObjectType(type.returns) ? toPlace(b, input, type.returns, subject) : (input as Value);
  if (result.kind === "ignore") return undefined;
  const parts = split(b, result, operand);
  return parts.length === 1 ? parts[0] : b.aggregate(lowered.prototype.result.type as StructType, parts);
}

/** Ends the last block, and makes sure that no path leaves without its result. */
function finish(b: Builder, fn: IRFunction, { signature, options, returns }: Definition): void {
  const { name, type } = signature;
  const { block } = b;
  const returning = `'${name}' returns '${spell(type.returns)}'`;
  if (block.terminator === undefined && block.function === fn) {
    b.positionAtEnd(block);
    if (type.naked || type.noreturn) b.unreachable();
    else if (type.returns.kind === "void") b.ret();
    else if (b.isReachable) {
      refuse(b, `define: ${returning}, but its body ends without doing so. End it with the library's ret(b, value)`);
    } else b.unreachable();
  }

  // The builder's own `ret` is right for a scalar on some targets only, and checks that by its type. For an object it
  // would pass unnoticed wherever the result goes in memory.
  const isChecked = type.returnsNonnull && options.nullChecks !== undefined && options.nullChecks !== "off";
  const isPlain = !isObjectType(type.returns) && fn.functionType.returns.kind !== "void";
  if (type.returns.kind === "void" || (isPlain && !isChecked && !options.autoreleaseResult)) return;
  for (const { terminator } of fn.blocks) {
    if (terminator?.opcode !== "ret" || returns.has(terminator)) continue;
    b.positionBefore(terminator);
    refuse(b, `define: ${returning}, which needs the library's ret(b, value) in place of b.ret`);
  }
}
