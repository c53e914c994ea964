// Generates the functions that stand between a typed call and a frame of bytes.

import { copyBytes, type Place, storeScalar, temporary, withoutAtomic, zeroBytes } from "../../abi/emit/memory.ts";
import type { Builder } from "../../build/builder.ts";
import { Module } from "../../build/module.ts";
import { sizeOf } from "../../c/layout.ts";
import { parameterType } from "../../c/resolve.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import { emitCall } from "../../interop/functions/call.ts";
import { declareFunction } from "../../interop/functions/declare.ts";
import { defineFunction, emitReturn } from "../../interop/functions/define.ts";
import { CObject, privateValue } from "../../interop/objects/object.ts";
import { arrayType } from "../../ir/compound-types.ts";
import type { IRFunction } from "../../ir/function.ts";
import { i8, ptr } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";
import type { Adapter } from "./bindings.ts";
import { frameOf } from "./calls.ts";

const FRAMED = { params: [ptr] };
const UNALIGNED = { align: 1 };
/** These decide which registers a vector is passed in, so an adapter must have them as its partner does. */
const CPU_ATTRIBUTES = ["target-cpu", "target-features"];

const at = (b: Builder, frame: Value, offset: number) => b.ptrAdd(frame, offset);

/** A callback that fails writes no result, and C then gets zeros. */
function zeroedFrame(b: Builder, size: number): Value {
  const frame = b.alloca(arrayType(i8, size));
  zeroBytes(b, { address: frame, ...UNALIGNED }, size);
  return frame;
}

function declareLike(
  module: Module,
  name: string,
  { functionType, callingConvention, attributes }: IRFunction,
): IRFunction {
  const { result, params } = attributes;
  return module.declare(name, { type: functionType, callingConvention, attributes: { result, params } });
}

function adaptByIRTypes(module: Module, adapter: Adapter, func: IRFunction): IRFunction {
  const { size, offsets, resultOffset } = frameOf(adapter.signature);
  const typed = declareLike(module, adapter.typed, func);
  const { returns, params } = typed.functionType;

  if (adapter.defines === "framed") {
    return module.define(adapter.framed, FRAMED, (b, frame) => {
      const args = params.map((type, index) => b.load(type, at(b, frame, offsets[index]), UNALIGNED));
      const result = b.call(typed, args);
      if (returns.kind !== "void") b.store(result, at(b, frame, resultOffset), UNALIGNED);
    });
  }
  return module.define(typed, (b, ...args) => {
    const frame = zeroedFrame(b, size);
    for (const [index, arg] of args.entries()) b.store(arg, at(b, frame, offsets[index]), UNALIGNED);
    b.call(module.declare(adapter.framed, FRAMED), [frame]);
    if (returns.kind !== "void") b.ret(b.load(returns, at(b, frame, resultOffset), UNALIGNED));
  });
}

/** The value at a place in the frame, by way of a copy that is aligned for it. */
function take(b: Builder, type: CType, from: Place, target: Target): Value | CObject {
  const copy = temporary(b, type, undefined);
  copyBytes(b, copy, from, sizeOf(type, target));
  return privateValue(b, type, copy);
}

function put(b: Builder, type: CType, to: Place, value: Value | CObject, target: Target): void {
  if (value instanceof CObject) copyBytes(b, to, value.place, sizeOf(withoutAtomic(type), target));
  else storeScalar(b, to, withoutAtomic(type), value);
}

function adaptByCTypes(module: Module, adapter: Adapter, written: CFunctionType): IRFunction {
  const target = module.target as Target;
  const type = { ...written, naked: false };
  const { size, offsets, resultOffset } = frameOf(adapter.signature);
  const params = type.params.map((param) => parameterType(param.type, target));
  const isVoid = type.returns.kind === "void";
  const typed = declareFunction(module, { name: module.uniqueName("irsmith.typed"), type }, [], true);
  // The symbol is final already, with any decoration that its convention adds.
  typed.name = adapter.typed;
  const placeAt = (b: Builder, frame: Value, offset: number) => ({ address: at(b, frame, offset), ...UNALIGNED });
  const signature = { name: adapter.signature.name, type, nonCopyable: [] };

  if (adapter.defines === "framed") {
    return module.define(adapter.framed, FRAMED, (b, frame) => {
      const args = params.map((param, index) => take(b, param, placeAt(b, frame, offsets[index]), target));
      const result = emitCall(b, { ...signature, callee: typed, args, options: {} });
      if (!isVoid && !type.noreturn) put(b, type.returns, placeAt(b, frame, resultOffset), result, target);
    });
  }
  return defineFunction(module, typed, signature, {}, (b, ...args) => {
    const frame = zeroedFrame(b, size);
    for (const [index, arg] of args.entries()) put(b, params[index], placeAt(b, frame, offsets[index]), arg, target);
    b.call(module.declare(adapter.framed, FRAMED), [frame]);
    if (!isVoid && !type.noreturn) emitReturn(b, take(b, type.returns, placeAt(b, frame, resultOffset), target));
  });
}

function matchCpu(adapter: IRFunction, partner: IRFunction | undefined, original: Module): void {
  const isDefined = partner !== undefined && !partner.isDeclaration;
  if (!isDefined && original.triple !== "") return;
  const own = CPU_ATTRIBUTES.map((name) => [name, isDefined ? partner.attributes.function.get(name) : undefined]);
  adapter.attributes = adapter.attributes.without(...CPU_ATTRIBUTES).with({ function: Object.fromEntries(own) });
}

/** A module of the adapters for `original`, which is left as it is. */
export function adapterModule(original: Module, machineTarget: Target, adapters: readonly Adapter[]): Module {
  const module = new Module("adapters", { target: original.target ?? machineTarget });
  for (const adapter of adapters) {
    const { func, cType } = adapter;
    const defined = cType ? adaptByCTypes(module, adapter, cType) : adaptByIRTypes(module, adapter, func as IRFunction);
    matchCpu(defined, func, original);
  }
  return module;
}
