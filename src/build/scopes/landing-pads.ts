// Exceptions by the Itanium C++ ABI ("Exception Handling", level II), as on Linux, macOS and MinGW. What `b.throw`
// throws is a C++ `void *`, so C++ code can catch it, and throw one for `b.try`.

import type { Block } from "../../ir/block.ts";
import { structType } from "../../ir/compound-types.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { i32, ptr } from "../../ir/types.ts";
import type { Constant, Value } from "../../ir/value.ts";
import type { Builder } from "../builder.ts";
import type { Core } from "../core.ts";
import { callRuntime, NORETURN, NOUNWIND } from "../runtime-calls.ts";
import type { ScopeStack } from "./stack.ts";
import { type Catcher, Handler } from "./unwinding.ts";

/** The exception's address, and the number of the clause that matched. */
const exceptionType = () => structType([ptr, i32]);
/** `typeid(void *)`, which the C++ runtime defines. */
const POINTER_TYPE_INFO = "_ZTIPv";

function pointerTypeInfo({ module }: Builder): Constant {
  return module.getGlobal(POINTER_TYPE_INFO) ?? module.variable(POINTER_TYPE_INFO, ptr, { constant: true });
}

export function throwWithLandingPads({ builder: b }: Core, pointer: Value): void {
  const { dataLayout } = b.module;
  const size = dataLayout.indexType().const(dataLayout.sizeOf(ptr));
  const exception = callRuntime(b, "__cxa_allocate_exception", [size], { returns: ptr, attributes: NOUNWIND });
  b.store(pointer, exception);
  callRuntime(b, "__cxa_throw", [exception, pointerTypeInfo(b), ptr.null()], { attributes: NORETURN });
}

export function closeLandingPadHandler(scopes: ScopeStack, handler: Handler): void {
  const { core } = scopes;
  const { builder: b } = core;
  const { pad, action } = handler;
  if (pad !== undefined) core.outOfLine(pad, () => passTo(core, handler, emitLandingPad(b, handler)));
  const exception = handler.exception as Instruction;
  core.outOfLine(exception.block as Block, () => {
    if (action.kind === "terminate") {
      // Catching it first lets the runtime's message name it.
      beginCatch(b, exception);
      callRuntime(b, "_ZSt9terminatev", [], { attributes: { function: { nounwind: true, noreturn: true } } });
      b.unreachable();
    } else if (action.kind === "catch") dispatch(core, action, exception);
    else {
      scopes.terminateHandler ??= new Handler(core, { kind: "terminate" }, undefined);
      scopes.emitCleanup(action.emit, handler.location, scopes.terminateHandler);
    }
    if (core.isTerminated) return;
    if (handler.outer === undefined) b.resume(exception);
    else passTo(core, handler.outer, exception);
  });
}

/** The unwinder enters a function once, so a landing pad lists what all the handlers around it want. */
function emitLandingPad(b: Builder, { catchesOwn, catchesAll, hasCleanup }: Handler): Value {
  const clauses = [...(catchesOwn ? [pointerTypeInfo(b)] : []), ...(catchesAll ? [ptr.null()] : [])];
  return b.landingPad(exceptionType(), { clauses, cleanup: hasCleanup && !catchesAll });
}

/** Ends the current block with a jump to a handler's code. */
function passTo(core: Core, handler: Handler, exception: Value): void {
  handler.exception ??= core.excursion(() => {
    core.moveTo(core.newBlock(`${handler.action.kind}.unwind`));
    return core.builder.phi(exceptionType(), [], "exception");
  });
  handler.exception.addIncoming(exception, core.block);
  core.branchInternally(handler.exception.block as Block);
}

/** Sends an exception to the handlers of a `try`. One that they do not take is left to the current block. */
function dispatch(core: Core, { own, slot, foreign }: Catcher, exception: Value): void {
  const { builder: b } = core;
  const [matched, unmatched] = [core.newBlock("catch.own"), core.newBlock("catch.other")];
  const isOwn = b.icmp("eq", b.extractValue(exception, 1), b.intrinsic("eh.typeid.for", [pointerTypeInfo(b)]));
  b.condBr(isOwn, matched, unmatched);
  core.enter(matched);
  // For a pointer, the runtime gives the pointer itself and not its address.
  b.store(beginCatch(b, exception), slot);
  endCatch(core, own);
  core.enter(unmatched);
  if (foreign === undefined) return;
  beginCatch(b, exception);
  endCatch(core, foreign);
}

function beginCatch(b: Builder, exception: Value): Value {
  return callRuntime(b, "__cxa_begin_catch", [b.extractValue(exception, 0)], { returns: ptr, attributes: NOUNWIND });
}

function endCatch(core: Core, next: Block): void {
  callRuntime(core.builder, "__cxa_end_catch", [], { attributes: NOUNWIND });
  core.branchInternally(next);
}
