// Funclet-based exceptions, as in Microsoft's C++ runtime: see "Exception Handling using the Windows Runtime" in LLVM's
// ExceptionHandling. What `b.throw` throws is a C++ `void *`, so C++ code can catch it, and throw one for `b.try`.

import type { Block } from "../../ir/block.ts";
import { structType } from "../../ir/compound-types.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { metadataTuple } from "../../ir/metadata.ts";
import { i8, i32, i64, ptr, tokenType } from "../../ir/types.ts";
import { usesOf } from "../../ir/uses.ts";
import type { Constant, Value } from "../../ir/value.ts";
import type { Builder } from "../builder.ts";
import type { Core } from "../core.ts";
import type { Module } from "../module.ts";
import { callRuntime, NORETURN } from "../runtime-calls.ts";
import { stringConstant } from "../strings.ts";
import type { ScopeStack } from "./stack.ts";
import { type Catcher, Handler, padOf } from "./unwinding.ts";

/** The operands of a `catchpad` for `catch (...)`. 64 is the flag that keeps hardware exceptions out. */
const catchAll = (): Value[] => [ptr.null(), i32.const(64), ptr.null()];
/** The flag of a catchable type that is copied bit by bit. */
const IS_SIMPLE_TYPE = 1;

function is64Bit(module: Module): boolean {
  return module.workingLayout.sizeOf(ptr) === 8;
}

function external(module: Module, name: string): GlobalValue {
  return module.getGlobal(name) ?? module.variable(name, i8, { constant: true });
}

/** One of the runtime's tables. It has the name that MSVC gives it, so that the linker keeps one copy. */
function table(module: Module, name: string, fields: () => Constant[], section?: string): GlobalValue {
  const known = module.getGlobal(name);
  if (known !== undefined) return known;
  const values = fields();
  const type = structType(values.map((value) => value.type));
  const constant = section !== undefined;
  return module.variable(name, type, { initializer: values, constant, section, linkage: "linkonce_odr", comdat: name });
}

/** How one table refers to another: by address on 32-bit Windows, and else by its offset in the image. */
function reference(module: Module, target: GlobalValue | null): Constant {
  if (!is64Bit(module)) return target ?? ptr.null();
  if (target === null) return i32.const(0);
  const addresses = [target, external(module, "__ImageBase")].map(
    (global) => new ConstantExpression("ptrtoint", i64, [global]),
  );
  return new ConstantExpression("trunc", i32, [new ConstantExpression("sub", i64, addresses)]);
}

/** The mangled name of `void *`. */
function pointerName(module: Module): string {
  return is64Bit(module) ? "PEAX" : "PAX";
}

function typeDescriptor(module: Module): GlobalValue {
  const name = pointerName(module);
  return table(module, `??_R0${name}@8`, () => [
    external(module, "??_7type_info@@6B@"),
    ptr.null(),
    stringConstant(`.${name}`),
  ]);
}

/** Tells the runtime that the thrown object is a `void *`: a list of one type that can catch it. */
function throwInfo(module: Module): GlobalValue {
  const name = pointerName(module);
  const size = module.workingLayout.sizeOf(ptr);
  const none = reference(module, null);
  const [zero, one] = [i32.const(0), i32.const(1)];
  const noAdjustment = [zero, i32.const(-1), zero];
  const catchable = (): Constant[] => [
    i32.const(IS_SIMPLE_TYPE),
    reference(module, typeDescriptor(module)),
    ...noAdjustment,
    i32.const(size),
    none,
  ];
  const link = (symbol: string, fields: () => Constant[]): Constant =>
    reference(module, table(module, symbol, fields, ".xdata"));
  const list = (): Constant[] => [one, link(`_CT??_R0${name}@8${size}`, catchable)];
  return table(module, `_TI1${name}`, () => [zero, none, none, link(`_CTA1${name}`, list)], ".xdata");
}

function callThrow(b: Builder, object: Value, info: Value): void {
  const callingConvention = is64Bit(b.module) ? undefined : "x86_stdcallcc";
  callRuntime(b, "_CxxThrowException", [object, info], { attributes: NORETURN, callingConvention });
}

/** The runtime reaches this memory through the frame of the running function, so a coroutine must not move it. */
function exceptionSlot(b: Builder): Instruction {
  const slot = b.alloca(ptr, "exception");
  if (b.function.attributes.function.has("presplitcoroutine"))
    slot.setMetadata("coro.outside.frame", metadataTuple([]));
  return slot;
}

export function throwWithFunclets({ builder: b }: Core, pointer: Value): void {
  const slot = exceptionSlot(b);
  b.store(pointer, slot);
  callThrow(b, slot, throwInfo(b.module));
}

export function closeFuncletHandler(scopes: ScopeStack, handler: Handler): void {
  const { core } = scopes;
  const { builder: b } = core;
  const { action } = handler;
  const parent = handler.funclet ?? tokenType.zero();
  core.outOfLine(handler.pad as Block, () => {
    if (action.kind === "catch") emitCatch(scopes, handler, action);
    else if (action.kind === "cleanup") emitCleanup(scopes, handler, action.emit);
    else {
      b.withinFunclet(b.cleanupPad([], { parent }), () =>
        callRuntime(b, "__std_terminate", [], { attributes: { function: { nounwind: true, noreturn: true } } }),
      );
      b.unreachable();
    }
  });
}

function outerPad(scopes: ScopeStack, { outer }: Handler): Block | undefined {
  return outer && padOf(scopes, outer);
}

function emitCatchSwitch(scopes: ScopeStack, handler: Handler, blocks: readonly Block[]): Instruction {
  const parent = handler.funclet ?? tokenType.zero();
  return scopes.core.builder.catchSwitch(blocks, { parent, unwind: outerPad(scopes, handler) });
}

function emitCatch(scopes: ScopeStack, handler: Handler, { own, slot, foreign }: Catcher): void {
  const { core } = scopes;
  const { builder: b } = core;
  const [ownPad, caught, foreignPad] = ["catch.own", "catch.done", "catch.other"].map((name) => core.newBlock(name));
  const catchSwitch = emitCatchSwitch(scopes, handler, foreign === undefined ? [ownPad] : [ownPad, foreignPad]);
  const object = exceptionSlot(b);
  core.enter(ownPad);
  b.catchRet(b.catchPad(catchSwitch, [typeDescriptor(b.module), i32.const(0), object]), caught);
  core.enter(caught);
  b.store(b.load(ptr, object), slot);
  core.branchInternally(own);
  if (foreign === undefined) return;
  core.enter(foreignPad);
  b.catchRet(b.catchPad(catchSwitch, catchAll()), foreign);
}

function emitCleanup(scopes: ScopeStack, handler: Handler, emit: () => unknown): void {
  const { core } = scopes;
  const { builder: b } = core;
  const padCount = scopes.padCount;
  const pad = b.cleanupPad([], { parent: handler.funclet ?? tokenType.zero() });
  b.withinFunclet(pad, () => {
    const terminate = new Handler(core, { kind: "terminate", isAutomatic: true }, undefined);
    scopes.emitCleanup(emit, handler.location, terminate);
  });
  const hasHandlers = scopes.padCount !== padCount;
  if (!core.isTerminated) {
    if (hasHandlers) b.unreachable();
    else b.cleanupRet(pad, outerPad(scopes, handler));
  }
  if (hasHandlers) emitCleanupAsCatch(scopes, handler, emit);
}

/**
 * The runtime allows no handler inside a cleanup funclet. A cleanup that turns out to have one is emitted again as
 * `catch (...) { cleanup; throw; }`, and the first copy is left unreachable for LLVM to remove.
 */
function emitCleanupAsCatch(scopes: ScopeStack, handler: Handler, emit: () => unknown): void {
  const { core } = scopes;
  const { builder: b } = core;
  const [start, body] = [core.newBlock("cleanup.pad"), core.newBlock("cleanup.catch")];
  core.enter(start);
  for (const { user, index } of usesOf(handler.pad as Block))
    if (user instanceof Instruction && user.isTerminator) user.setOperand(index, start);
  const catchSwitch = emitCatchSwitch(scopes, handler, [body]);
  core.enter(body);
  b.withinFunclet(b.catchPad(catchSwitch, catchAll()), () => {
    scopes.emitCleanup(emit, handler.location, new Handler(core, { kind: "terminate" }, undefined));
    if (core.isTerminated) return;
    callThrow(b, ptr.null(), ptr.null());
    b.unreachable();
  });
}
