// Tracks the unwind destination at each point in a function. This file keeps the chain of handlers and turns calls into
// invokes; landing-pads.ts and funclets.ts emit the handlers' code in the style that the target needs.

import type { Block } from "../../ir/block.ts";
import { IRFunction } from "../../ir/function.ts";
import { InlineAsm } from "../../ir/inline-asm.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { i32 } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError } from "../../support/errors.ts";
import type { Platform } from "../../target/platforms.ts";
import type { Named } from "../builder-base.ts";
import type { Core } from "../core.ts";
import { closeFuncletHandler, throwWithFunclets } from "./funclets.ts";
import { closeLandingPadHandler, throwWithLandingPads } from "./landing-pads.ts";
import type { ScopeStack } from "./stack.ts";

/** What a `try` does with an exception. Its handlers run after the runtime has let go of the exception. */
export interface Catcher {
  readonly kind: "catch";
  /** Where an exception from `b.throw` goes, with the thrown pointer in `slot`. */
  readonly own: Block;
  readonly slot: Instruction;
  /** Where any other exception goes, if the `try` takes those too. */
  readonly foreign: Block | undefined;
}

/**
 * What a handler does. An exception that leaves a cleanup while another is unwinding meets `terminate`. Where the runtime
 * sees to that by itself, it is automatic, and calls need no edge to it.
 */
export type Action =
  | Catcher
  | { readonly kind: "cleanup"; readonly emit: () => unknown }
  | { readonly kind: "terminate"; readonly isAutomatic?: true };

/** A stop on an exception's way out of a function. Its blocks are made on first need, and filled when it closes. */
export class Handler {
  readonly action: Action;
  readonly outer: Handler | undefined;
  readonly funclet: Instruction | undefined;
  readonly location: MetadataNode | undefined;
  /** Whether it or an outer handler catches what `b.throw` throws. */
  readonly catchesOwn: boolean;
  /** Whether it or an outer handler catches everything. */
  readonly catchesAll: boolean;
  /** Whether it or an outer handler is a cleanup. */
  readonly hasCleanup: boolean;
  /** The block that invokes unwind to. */
  pad: Block | undefined = undefined;
  /** With landing pads: the phi that receives the exception, from its own pad and from inner handlers. */
  exception: Instruction | undefined = undefined;

  constructor(core: Core, action: Action, outer: Handler | undefined) {
    this.action = action;
    this.outer = outer;
    this.funclet = core.funclet;
    this.location = core.location;
    const isCatchAll = action.kind === "terminate" || (action.kind === "catch" && action.foreign !== undefined);
    this.catchesOwn = action.kind === "catch" || outer?.catchesOwn === true;
    this.catchesAll = isCatchAll || outer?.catchesAll === true;
    this.hasCleanup = action.kind === "cleanup" || outer?.hasCleanup === true;
  }
}

/** One way of handling exceptions. */
interface Model {
  closeHandler(scopes: ScopeStack, handler: Handler): void;
  throw(core: Core, pointer: Value): void;
}

/** The only intrinsics that LLVM lets an `invoke` call, of those that can throw. */
const THROWING_INTRINSICS = /^llvm\.(coro\.(resume|destroy|await\.suspend)|experimental\.(gc\.statepoint|patchpoint))/;

/** A module with no target gets the Itanium C++ ABI's, whose symbols fail to link where it does not hold. */
const ITANIUM = { exceptions: "landing-pads", personality: "__gxx_personality_v0" } as const;

function platformOf(core: Core): Pick<Platform, "exceptions" | "personality"> {
  return core.builder.module.target?.platform ?? ITANIUM;
}

const MODELS: Record<Platform["exceptions"], Model | undefined> = {
  "landing-pads": { closeHandler: closeLandingPadHandler, throw: throwWithLandingPads },
  funclets: { closeHandler: closeFuncletHandler, throw: throwWithFunclets },
  // WASI's C library comes with no exception runtime.
  wasm: undefined,
  none: undefined,
};

function modelOf(core: Core): Model | undefined {
  return MODELS[platformOf(core).exceptions];
}

/** Whether exceptions exist on the target. Where they do not, cleanups need no unwinding code. */
export function canUnwind(core: Core): boolean {
  return modelOf(core) !== undefined;
}

/** Refuses `try` or `throw` where it would not work. */
export function checkExceptions(core: Core, operation: string): void {
  const { target } = core.builder.module;
  if (!canUnwind(core)) {
    throw new UnsupportedError(
      `${operation}: exceptions are not supported on ${target?.name}. Return an error value instead.`,
    );
  }
  const { personality } = core.block.function;
  const wanted = platformOf(core).personality;
  if (operation === "try" && personality !== undefined && personality !== core.builder.module.getGlobal(wanted))
    core.fail(operation, `it needs the personality ${wanted}, but the function has another`);
}

export function emitThrow(core: Core, pointer: Value): void {
  const handler = core.scopes.top?.handler;
  if (isNounwind(core.block.function) && !handler?.catchesOwn && !handler?.catchesAll)
    core.fail("throw", "the function is nounwind, so an exception cannot leave it");
  modelOf(core)?.throw(core, pointer);
  core.builder.unreachable();
}

export function closeHandler(scopes: ScopeStack, handler: Handler): void {
  if (handler.pad !== undefined || handler.exception !== undefined) modelOf(scopes.core)?.closeHandler(scopes, handler);
}

/** The block to which an invoke unwinds to reach a handler. */
export function padOf(scopes: ScopeStack, handler: Handler): Block {
  if (handler.pad !== undefined) return handler.pad;
  const { core, function: fn } = scopes;
  if (fn.personality === undefined) {
    const name = platformOf(core).personality;
    fn.personality = fn.module.getFunction(name) ?? core.builder.module.declare(name, { returns: i32, variadic: true });
  }
  scopes.padCount++;
  handler.pad = core.newBlock(`${handler.action.kind}.pad`);
  // It has no code of the user's and no outer handler, so there is nothing to wait for.
  if (handler.action.kind === "terminate") closeHandler(scopes, handler);
  return handler.pad;
}

function isNounwind(holder: IRFunction | Instruction): boolean {
  return holder.attributes.function.has("nounwind");
}

function needsEdge(scopes: ScopeStack, { action, catchesOwn, catchesAll }: Handler): boolean {
  if (action.kind === "terminate") return action.isAutomatic !== true;
  return catchesOwn || catchesAll || !isNounwind(scopes.function);
}

function mayThrow(call: Instruction): boolean {
  const { callee } = call;
  if (isNounwind(call)) return false;
  if (callee instanceof InlineAsm) return callee.options.unwind;
  if (!(callee instanceof IRFunction)) return true;
  return !isNounwind(callee) && (!callee.name.startsWith("llvm.") || THROWING_INTRINSICS.test(callee.name));
}

/** Inserts a checked call, or in its place an invoke if an exception from it has a handler to reach. */
export function insertCall(core: Core, operation: string, call: Instruction, options: Named | undefined): Instruction {
  const top = core.current === undefined ? undefined : core.scopes.top;
  if (top === undefined) return core.insert(operation, call, options);
  const { scopes } = core;
  const { handler } = top;
  const unwinds = handler !== undefined && needsEdge(scopes, handler) && mayThrow(call);
  if (call.tail === "musttail" && (unwinds || top.guard !== undefined))
    core.fail(operation, "a musttail call cannot be made inside try or after defer, since code must run after it");
  if (!unwinds || core.isTerminated) return core.insert(operation, call, options);
  if (core.before !== undefined) {
    const fix = "Emit the call before the try or defer, or mark it nounwind";
    core.fail(
      operation,
      `it may throw, and the cleanups and handlers at an earlier insertion point are unknown. ${fix}`,
    );
  }

  const normal = core.newBlock("invoke.cont");
  const operands = [...call.operands, normal, padOf(scopes, handler)];
  const invoke = Instruction.of(OPCODES.invoke, call.type, operands, { ...call.site, tail: undefined });
  core.insert(operation, invoke, options);
  core.enter(normal);
  return invoke;
}
