// Generators, as coroutines with LLVM's switched-resume lowering: see "Coroutines in LLVM". The yielded value is the
// coroutine's promise. A generator suspends once at its start and once at its end, so only its user ever frees it.

import type { Block } from "../ir/block.ts";
import { Instruction } from "../ir/instruction.ts";
import { OPCODES } from "../ir/opcodes.ts";
import { type IntegerType, i1, i8, i32, type PointerType, ptr, type Type, tokenType, voidType } from "../ir/types.ts";
import { typeViolation, unsizedViolation } from "../ir/typing/operands.ts";
import type { Value } from "../ir/value.ts";
import { checkOptions } from "../support/options.ts";
import type { Builder } from "./builder.ts";
import type { Immediate } from "./builder-base.ts";
import type { Loop } from "./control-flow.ts";
import type { Core } from "./core.ts";
import { withoutLine } from "./debug/nodes.ts";
import { callRuntime, NOUNWIND } from "./runtime-calls.ts";
import { pushCleanup } from "./scopes/cleanups.ts";
import { enterLabel, jump, Label } from "./scopes/labels.ts";

/** How a generator allocates the frame that holds its variables. LLVM uses the caller's stack instead where it can. */
export interface GeneratorOptions {
  /** Emits code that allocates `size` bytes with at least pointer alignment. The default calls `malloc`. */
  allocate?: (size: Value<IntegerType>) => Value;
  /** Emits code that frees what `allocate` returned. The default calls `free`. */
  free?: (memory: Value<PointerType>) => unknown;
}

/** The generator that is being built. */
export interface Generator {
  readonly promise: Instruction;
  /** Gives control back to whoever resumed it. */
  readonly suspended: Block;
  /** Its last suspension. */
  readonly finish: Label;
  /** Frees its frame. */
  readonly release: Label;
}

/** What `llvm.coro.suspend` gives when the coroutine is resumed, and when it is destroyed. */
const [RESUMED, DESTROYED] = [0, 1];

/** What each generator function yields, for checking a handle that comes straight from a call of one. */
const yieldedTypes = new WeakMap<Value, Type>();

export function emitGenerator(core: Core, type: Type, body: () => unknown, options: GeneratorOptions): void {
  const { builder: b, scopes } = core;
  core.check("generator", unsizedViolation("what it yields", core.type("generator", type)));
  core.callback("generator", body);
  core.locating("generator", () => checkOptions("generator", options, ["allocate", "free"]));
  if ((options.allocate === undefined) !== (options.free === undefined))
    core.fail("generator", 'give both "allocate" and "free", or neither');
  if (b.function.functionType.returns !== ptr) core.fail("generator", "the function must return ptr, for the handle");
  if (scopes.top !== undefined || scopes.depth > 1 || scopes.generator !== undefined || core.before !== undefined)
    core.fail("generator", "it must come at the top level of a function's body, before any defer, and only once");

  // The code around the body belongs to no line. It keeps a scope, which a call of `allocate` or `free` may need.
  const { location } = core;
  const noLine = location && withoutLine(location);
  core.location = noLine;
  const promise = b.alloca(type, { name: "yielded", align: b.module.dataLayout.alignOf(type) });
  const id = b.intrinsic("coro.id", [i32.const(0), promise, ptr.null(), ptr.null()]);
  const memory = b.ifValue(
    b.intrinsic("coro.alloc", [id]),
    () => allocateFrame(b, options),
    () => ptr.null(),
  );
  const handle = b.intrinsic("coro.begin", [id, memory], "handle");
  const [finish, release] = [new Label(core, "generator.finish"), new Label(core, "generator.release")];
  const generator = { promise, suspended: core.newBlock("generator.suspended"), finish, release };
  scopes.generator = generator;
  yieldedTypes.set(b.function, type);

  suspend(core, generator, false);
  scopes.region(() => {
    // An exception that leaves the body has run its cleanups. Marking it finished keeps them from running again.
    pushCleanup(core, () => endCoroutine(b, true), "unwind");
    core.location = location;
    return body();
  });
  core.location = noLine;
  if (!core.isTerminated) jump(core, "generator", finish);
  enterLabel(core, finish);
  suspend(core, generator, true);
  b.unreachable();
  enterLabel(core, release);
  const frame = b.intrinsic("coro.free", [id, handle]);
  b.if(b.icmp("ne", frame, ptr.null()), () => freeFrame(b, frame, options));
  core.branchInternally(generator.suspended);
  core.enter(generator.suspended);
  endCoroutine(b, false);
  core.insert("generator", Instruction.of(OPCODES.ret, voidType, [handle]), undefined);
}

/** A frame may need more alignment than an allocator gives. It is aligned by hand, with the allocation's start before it. */
function allocateFrame(b: Builder, { allocate }: GeneratorOptions): Value {
  const returns = b.module.dataLayout.indexType();
  const align = b.intrinsic("coro.align", [], { returns });
  const size = b.add(b.intrinsic("coro.size", [], { returns }), align);
  const memory = allocate?.(size) ?? callRuntime(b, "malloc", [size], { returns: ptr, attributes: NOUNWIND });
  b.if(b.icmp("eq", memory, ptr.null()), () => {
    b.intrinsic("trap");
    b.unreachable();
  });
  const misalignment = b.and(b.ptrtoint(memory, returns), b.sub(align, 1));
  const frame = b.ptrAdd(memory, b.sub(align, misalignment));
  b.store(memory, b.gep(ptr, frame, [-1]));
  return frame;
}

function freeFrame(b: Builder, frame: Value, { free }: GeneratorOptions): void {
  const memory = b.load(ptr, b.gep(ptr, frame, [-1]));
  if (free === undefined) callRuntime(b, "free", [memory], { attributes: NOUNWIND });
  else free(memory);
}

function endCoroutine(b: Builder, isUnwinding: boolean): void {
  const bundles = b.funclet === undefined ? [] : [{ tag: "funclet", operands: [b.funclet] }];
  b.intrinsic("coro.end", [ptr.null(), i1.const(isUnwinding), tokenType.zero()], { bundles });
}

/** Suspends, and continues in the block where the generator is resumed. */
function suspend(core: Core, { suspended, release }: Generator, isFinal: boolean): void {
  const outcome = core.builder.intrinsic("coro.suspend", [tokenType.zero(), i1.const(isFinal)]);
  const [resumed, destroyed] = [core.newBlock("yield.resumed"), core.newBlock("yield.destroyed")];
  // Suspending leaves no scope, so this switch runs no cleanups.
  const operands = [outcome, suspended, i8.const(RESUMED), resumed, i8.const(DESTROYED), destroyed];
  core.insert("yield", Instruction.of(OPCODES.switch, voidType, operands), undefined);
  core.enter(destroyed);
  jump(core, "yield", release);
  core.enter(resumed);
}

export function emitYield(core: Core, given: Value | Immediate): void {
  const generator =
    core.scopes.generator ?? core.fail("yield", "the builder is not inside a generator. See b.generator");
  const { promise } = generator;
  const value = core.valueAs("yield", given, promise.elementType);
  core.check("yield", typeViolation("the value", value, promise.elementType));
  core.structured(() => {
    core.builder.store(value, promise);
    suspend(core, generator, false);
  });
}

function checkHandle(core: Core, operation: string, handle: Value): Value {
  const value = core.valueAs(operation, core.value(operation, handle), ptr);
  core.check(operation, typeViolation("the generator's handle", value, ptr));
  return value;
}

export function advance(core: Core, operation: string, given: Value): Value {
  const { builder: b } = core;
  const handle = checkHandle(core, operation, given);
  const isRunning = (): Value => b.not(b.intrinsic("coro.done", [handle]));
  return b.logicalAnd(isRunning(), () => {
    b.intrinsic("coro.resume", [handle]);
    return isRunning();
  });
}

export function yieldedValue(core: Core, operation: string, handle: Value, type: Type): Value {
  const { builder: b } = core;
  core.check(operation, unsizedViolation("what it yields", core.type(operation, type)));
  const known = handle instanceof Instruction && handle.isCall ? yieldedTypes.get(handle.callee) : undefined;
  if (known !== undefined && known !== type) core.fail(operation, `the generator yields ${known}, not ${type}`);
  const align = i32.const(b.module.dataLayout.alignOf(type));
  return b.load(type, b.intrinsic("coro.promise", [checkHandle(core, operation, handle), align, false]));
}

export function destroy(core: Core, operation: string, handle: Value): void {
  core.builder.intrinsic("coro.destroy", [checkHandle(core, operation, handle)]);
}

export function emitForEach(core: Core, handle: Value, type: Type, body: (value: Value, loop: Loop) => unknown): void {
  core.callback("forEach", body);
  core.structured(() =>
    core.scopes.region(() => {
      pushCleanup(core, () => destroy(core, "forEach", handle), "always");
      core.builder.while(
        () => advance(core, "forEach", handle),
        (loop) => body(yieldedValue(core, "forEach", handle, type), loop),
      );
    }),
  );
}
