// The code of the thunks. The back end adds what IR cannot say, such as the return into the emulator.
import { Builder } from "../../build/builder.ts";
import type { FunctionOptions } from "../../build/declarations.ts";
import type { Module } from "../../build/module.ts";
import type { Attributes } from "../../ir/attributes.ts";
import type { OperandBundle } from "../../ir/call-site.ts";
import { functionType, structType } from "../../ir/compound-types.ts";
import type { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type FunctionType, i8, i64, ptr, type Type, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { RUNTIME, THUNK_SECTION } from "./names.ts";
import { type Shape, type Slot, STACK_ARGUMENTS } from "./shape.ts";

export type Direction = "entry" | "exit";

/** Conventions that LLVM knows by number alone. Under both, the first argument is the function to call, in x9. */
const X64_CONVENTION = "cc108";
const NATIVE_CONVENTION = "cc109";

/** The room that an x64 caller leaves for the four register arguments, below those on the stack. */
const HOME_AREA = 32;

/** Refuses a module of another target. */
export function prepareModule(operation: string, module: Module): void {
  if (module.target?.arch !== "arm64ec") {
    const actual = module.triple === "" ? "names no target" : `is for ${module.triple}`;
    throw new UsageError(`${operation} needs a module for arm64ec-pc-windows-msvc, but this one ${actual}.`);
  }
}

export function isThunkConvention({ callingConvention }: IRFunction): boolean {
  return callingConvention === X64_CONVENTION || callingConvention === NATIVE_CONVENTION;
}

export function callsEmulator(call: Instruction): boolean {
  return call.callingConvention === X64_CONVENTION;
}

export function thunkName(direction: Direction, shape: Shape): string {
  return `$i${direction}_thunk$cdecl$${shape.code}`;
}

export function runtimePointer(module: Module, name: string): GlobalValue {
  return module.getGlobal(name) ?? module.variable(name, ptr);
}

/** Refuses a shape that can have no entry thunk. */
export function checkEnterable(shape: Shape, subject: string): void {
  if (!shape.variadic || shape.result.carrier !== "memory") return;
  throw new UnsupportedError(
    `There can be no Arm64EC entry thunk for ${subject}: it is variadic, and its result ${shape.result.native} ` +
      "comes in registers on Arm64 but in memory on x64. Return the result through a pointer parameter.",
  );
}

function nativeType({ result, params, variadic }: Shape): FunctionType {
  return functionType(result.native, [...params.map((slot) => slot.native), ...(variadic ? STACK_ARGUMENTS : [])]);
}

function x64Type({ result, params }: Shape, trailing: readonly Type[]): FunctionType {
  const all = [...params.map((slot) => slot.x64), ...trailing];
  return result.carrier === "memory"
    ? functionType(voidType, [ptr, ptr, ...all])
    : functionType(result.x64, [ptr, ...all]);
}

function startThunk(module: Module, name: string, options: FunctionOptions): Builder {
  const thunk = module.declare(name, { ...options, section: THUNK_SECTION, comdat: name });
  const b = new Builder(module);
  b.positionAtEnd(thunk.addBlock());
  return b;
}

function startSharedThunk(module: Module, name: string, options: FunctionOptions, params: Attributes[]): Builder {
  const attributes = { function: { "frame-pointer": "all" }, params };
  return startThunk(module, name, { ...options, linkage: "linkonce_odr", attributes });
}

function finish(b: Builder, result: Value): IRFunction {
  b.ret(b.function.functionType.returns === voidType ? undefined : result);
  return b.function;
}

/** Stores a value in a new stack slot. Slots are made in place, since their order decides the frame's layout. */
function spill(b: Builder, value: Value, slotType: Type): Value {
  const address = b.alloca(slotType, { dynamic: true });
  b.store(value, address);
  return address;
}

function toX64(b: Builder, value: Value, { carrier, native, x64 }: Slot): Value {
  if (carrier === "same") return value;
  const address = spill(b, value, native);
  return carrier === "memory" ? address : b.load(x64, address);
}

function toNative(b: Builder, value: Value, slot: Slot): Value {
  if (slot.carrier === "same") return value;
  return slot.carrier === "memory" ? fetch(b, value, slot) : b.load(slot.native, spill(b, value, slot.native));
}

/** Reads x64's memory, and no byte past the value's end. */
function fetch(b: Builder, address: Value, { native, exactSize }: Slot): Value {
  if (exactSize === undefined) return b.load(native, address);
  const copy = b.alloca(native, { dynamic: true });
  b.memcpy(copy, address, exactSize);
  return b.load(native, copy);
}

function deliver(b: Builder, value: Value, address: Value, { native, exactSize }: Slot): void {
  if (exactSize === undefined) b.store(value, address);
  else b.memcpy(address, spill(b, value, native), exactSize);
}

/** Through an exit thunk, native code calls x64 code. */
function addExitThunk(module: Module, name: string, shape: Shape): IRFunction {
  const { result, params, sret, variadic } = shape;
  const type = functionType(result.native, [ptr, ...nativeType(shape).params]);
  const b = startSharedThunk(module, name, { type, callingConvention: NATIVE_CONVENTION }, [{}, { sret }]);
  const [callee, ...received] = b.function.params;

  const emulator = b.load(ptr, runtimePointer(module, RUNTIME.enterEmulator));
  const room = result.carrier === "memory" ? [b.alloca(result.native, { dynamic: true })] : [];
  const args = received.map((value, at) => (at < params.length ? toX64(b, value, params[at]) : value));
  const call = b.call(emulator, [callee, ...room, ...args], {
    type: x64Type(shape, variadic ? STACK_ARGUMENTS : []),
    callingConvention: X64_CONVENTION,
  });
  return finish(b, toNative(b, room[0] ?? call, result));
}

/** Through an entry thunk, x64 code calls native code. */
function addEntryThunk(module: Module, name: string, shape: Shape): IRFunction {
  const { result, params, sret, variadic } = shape;
  const inMemory = result.carrier === "memory";
  const type = x64Type(shape, variadic ? [ptr] : []);
  const attributes = type.params.map((_, at) => ({
    sret: at === 1 && (inMemory ? result.native : sret),
    // This puts the last parameter in x4, where the emulator leaves the x64 stack pointer.
    inreg: variadic && at === type.params.length - 1,
  }));
  const b = startSharedThunk(module, name, { type, callingConvention: X64_CONVENTION }, attributes);
  const [callee, room] = b.function.params;
  const received = b.function.params.slice(inMemory ? 2 : 1);

  const args = params.map((slot, at) => toNative(b, received[at], slot));
  if (variadic) args.push(b.gep(i8, received[params.length], [i64.const(HOME_AREA)]), i64.const(0));
  const call = b.call(callee, args, { type: nativeType(shape), attributes: { params: [{ sret }] } });
  if (inMemory) deliver(b, call, room, result);
  return finish(b, result.carrier === "bits" ? b.load(result.x64, spill(b, call, result.x64)) : call);
}

export const THUNK_MAKERS = { entry: addEntryThunk, exit: addExitThunk } as const;

/** Where a call goes once the run time has looked at its target. */
export interface Route {
  readonly callee: Value;
  readonly bundles: readonly OperandBundle[];
}

function callRuntime(b: Builder, name: string, returns: Type, args: readonly Value[]): Value {
  const type = functionType(
    returns,
    args.map((argument) => argument.type),
  );
  return b.call(b.load(ptr, runtimePointer(b.module, name)), args, { type, callingConvention: "cfguard_checkcc" });
}

/** Asks the run time for the code to call: `target` if that is native, or else its exit thunk, with `target` in x9. */
export function routeByCheck(b: Builder, checker: string, target: Value, exitThunk: Value): Route {
  const answer = callRuntime(b, checker, structType([ptr, ptr]), [target, exitThunk]);
  const callee = b.extractValue(answer, 0);
  return { callee, bundles: [{ tag: "cfguardtarget", operands: [b.extractValue(answer, 1)] }] };
}

/** Asks the run time for the code to call: `body`, unless the x64 code at `target` has been patched. */
export function routeByPatch(b: Builder, target: Value, exitThunk: Value, body: Value): Route {
  return { callee: callRuntime(b, RUNTIME.dispatchPatchable, ptr, [target, exitThunk, body]), bundles: [] };
}

/** Adds a function that stands in for one whose kind of code is not known until run time, and jumps where `route` says. */
export function addStandIn(module: Module, name: string, shape: Shape, route: (b: Builder) => Route): IRFunction {
  const type = nativeType(shape);
  const attributes = { params: [{ sret: shape.sret }] };
  const b = startThunk(module, module.uniqueName(name), { type, attributes, linkage: "weak_odr" });
  const { callee, bundles } = route(b);
  return finish(b, b.call(callee, b.function.params, { type, attributes, bundles, tail: "musttail" }));
}
