import type { Instruction } from "../ir/instruction.ts";
import { OPCODES } from "../ir/opcodes.ts";
import { type IntegerType, type PointerType, ptr, type Type } from "../ir/types.ts";
import { typeViolation } from "../ir/typing/operands.ts";
import { type AnyType, Value, type ValueOf } from "../ir/value.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { emitArm } from "./arms.ts";
import { type Immediate, type Named, nameOf } from "./builder-base.ts";
import { ControlFlowBuilder, type Loop } from "./control-flow.ts";
import { CORE, type Core, refuseAsync } from "./core.ts";
import {
  advance,
  destroy,
  emitForEach,
  emitGenerator,
  emitYield,
  type GeneratorOptions,
  yieldedValue,
} from "./generators.ts";
import { checkHome } from "./home.ts";
import { CLEANUP_TIMES, type CleanupTime, inScope, pushCleanup } from "./scopes/cleanups.ts";
import { scopeAlloca } from "./scopes/lifetimes.ts";
import { checkExceptions, emitThrow, Handler } from "./scopes/unwinding.ts";
import { emitTemplate, type TemplateResults, type TemplateValue } from "./template.ts";

const VARIABLE_KEYS = ["align"];

/** A mutable variable. It lives in an alloca, which LLVM promotes to registers when it optimises. */
export interface Variable<T extends Type = AnyType> {
  /** The type of its value. */
  readonly type: T;
  /** Its alloca. */
  readonly address: Instruction<PointerType>;
  /** Loads its value, at the builder's current position. */
  get(name?: string): Value<T>;
  /** Stores a value, at the builder's current position. */
  set(value: Value | Immediate): void;
}

/**
 * Adds instructions to a function, and checks each as it is added. Methods are named after opcodes; the last argument
 * is the result's name, or an object with `name` and flags. The control-flow helpers create their own blocks.
 * @example
 * const total = b.variable(i32.const(0));
 * b.forRange(0, n, (i) => total.set(b.add(total.get(), i, { nsw: true })));
 * b.ret(total.get());
 */
export class Builder extends ControlFlowBuilder {
  /**
   * Creates a mutable variable from an initial value, or an uninitialised one from a type. It lives until the innermost
   * {@link scope} ends or, outside any scope, until the function returns.
   */
  variable<T extends Type>(initial: Value<T> | T, options?: Named<{ align?: number }>): Variable<T> {
    const core: Core = this[CORE];
    const isType = typeof initial === "object" && !(initial instanceof Value);
    const type: T = isType ? core.type("variable", initial) : core.value("variable", initial).type;
    if (options instanceof Value)
      core.fail("variable", "it takes an initial value or a type, not both, and then a name");
    core.flags("variable", OPCODES.br, options, VARIABLE_KEYS);
    const address = this.alloca(type, options);
    const home = scopeAlloca(this, address);
    const access = typeof options === "object" ? { align: options.align } : undefined;
    const get = (name?: string): Value<T> => {
      checkHome(home, "get");
      return this.load(type, address, access === undefined ? name : { align: access.align, name });
    };
    const set = (given: Value | Immediate): void => {
      checkHome(home, "set");
      const value = core.valueAs("set", given, type);
      if (value.type !== type) {
        const name = nameOf(options);
        core.check(
          "set",
          typeViolation(`the value of ${name === undefined ? "the variable" : `"${name}"`}`, value, type),
        );
      }
      this.store(value, address, access);
    };
    if (initial instanceof Value) set(initial);
    return { type, address, get, set };
  }

  /**
   * Emits `body` as a lexical scope, and returns what it returns. The cleanups that it registers with {@link defer} run
   * on every exit path, and its variables share stack space with those of other scopes.
   */
  scope<R>(body: () => R): R {
    this[CORE].callback("scope", body);
    return inScope(this[CORE], body);
  }

  /**
   * Registers code to run when control leaves the innermost scope, arm, loop body or function body: by reaching its
   * end, by `break`, `continue`, `goto` or `ret`, or by an exception. Cleanups run in reverse order. The `cleanup`
   * callback is called when that scope closes, to emit up to three copies of the code: one for the normal exit, one
   * shared by all jumps, and one for unwinding.
   * @example b.defer(() => b.call(free, [buffer]));
   */
  defer(cleanup: () => unknown, options: { on?: CleanupTime } = {}): void {
    const core: Core = this[CORE];
    core.callback("defer", cleanup);
    const on = core.locating("defer", () => {
      checkOptions("defer", options, ["on"]);
      return checkChoice("cleanup trigger", options.on ?? "always", CLEANUP_TIMES);
    });
    if (core.scopes.depth === 0 || core.before !== undefined)
      core.fail("defer", "there is no enclosing scope to run the cleanup. Call it inside b.scope or a function's body");
    pushCleanup(core, cleanup, on);
  }

  /**
   * Emits `body`, and runs `handler` with the thrown pointer if a {@link throw} happens during it, here or in a
   * function that it calls. Other exceptions, such as those of C++, go to `otherwise`, or propagate if there is none.
   * @example b.try(() => b.call(work), (error) => b.call(report, [error]));
   */
  try(body: () => unknown, handler: (thrown: Value<PointerType>) => unknown, otherwise?: () => unknown): void {
    const core: Core = this[CORE];
    for (const callback of [body, handler, ...(otherwise === undefined ? [] : [otherwise])])
      core.callback("try", callback);
    checkExceptions(core, "try");
    core.structured(() => {
      const { scopes } = core;
      const [start, own, end] = ["try.body", "try.catch", "try.end"].map((name) => core.newBlock(name));
      const foreign = otherwise && core.newBlock("try.otherwise");
      const slot = this.alloca(ptr, "thrown");
      const guarded = (): void => {
        const level = scopes.open("try");
        level.handler = new Handler(core, { kind: "catch", own, slot, foreign }, level.handler);
        refuseAsync(this, body());
      };
      core.branchInternally(start);
      emitArm(core, start, guarded, end);
      const receive = (): Value => {
        const thrown = this.load(ptr, slot);
        thrown.location = undefined;
        return thrown;
      };
      emitArm(core, own, () => handler(receive()), end);
      if (foreign !== undefined) emitArm(core, foreign, otherwise as () => unknown, end);
      core.enter(end);
    });
  }

  /**
   * Emits instructions written as LLVM IR text, and returns their results by name. Values, types, blocks and labels can
   * be interpolated, and a string is pasted as text. Its `%names` are local to the template. An error gives its
   * position in the text.
   * @example const { sum } = b.ir`%sum = add nsw i32 ${n}, 1`;
   */
  ir(text: TemplateStringsArray | string, ...values: readonly TemplateValue[]): TemplateResults {
    return emitTemplate(this[CORE], text, values);
  }

  /** Throws a pointer to the innermost {@link try}, running the cleanups on the way. It ends the block, as `ret` does. */
  throw(pointer: ValueOf<PointerType>): void {
    const core: Core = this[CORE];
    checkExceptions(core, "throw");
    const value = core.valueAs("throw", core.value("throw", pointer), ptr);
    core.check("throw", typeViolation("what is thrown", value, ptr));
    core.structured(() => emitThrow(core, value));
  }

  /**
   * Makes the rest of the function a generator of values of `type`. The function must return `ptr`: calling it returns
   * a handle, and `body` starts at the first {@link generatorNext}. The generator finishes at the end of `body`, or at
   * a `ret()`.
   * @example b.generator(i32, () => b.forRange(0, n, (i) => b.yield(i)));
   */
  generator(type: Type, body: () => unknown, options: GeneratorOptions = {}): void {
    emitGenerator(this[CORE], type, body, options);
  }

  /** Suspends the generator with a value. If it is destroyed while suspended, the cleanups of its open scopes run. */
  yield(value: Value | Immediate): void {
    emitYield(this[CORE], value);
  }

  /** Runs `body` for each value of a generator, and destroys the generator on every exit from the loop. */
  forEach<T extends Type>(handle: ValueOf<PointerType>, type: T, body: (value: Value<T>, loop: Loop) => unknown): void {
    emitForEach(this[CORE], handle, type, body);
  }

  /**
   * Runs a generator up to its next `yield`. The result is false once it has finished, and on every call after that.
   */
  generatorNext(handle: ValueOf<PointerType>): Value<IntegerType> {
    return advance(this[CORE], "generatorNext", handle);
  }

  /** The value that a generator last yielded. `type` is the one given to {@link generator}. */
  generatorValue<T extends Type>(handle: ValueOf<PointerType>, type: T): Value<T> {
    return yieldedValue(this[CORE], "generatorValue", handle, type);
  }

  /** Frees a generator, finished or not. */
  generatorDestroy(handle: ValueOf<PointerType>): void {
    destroy(this[CORE], "generatorDestroy", handle);
  }
}
