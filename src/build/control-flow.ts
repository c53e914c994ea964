import { describeArgument } from "../ir/arguments.ts";
import type { Block } from "../ir/block.ts";
import { OPCODES } from "../ir/opcodes.ts";
import { type IntegerType, i1, i64, type Type, voidType } from "../ir/types.ts";
import { typeViolation } from "../ir/typing/operands.ts";
import { type AnyType, Value, type ValueOf } from "../ir/value.ts";
import { mapped } from "../support/lists.ts";
import { turnedNegative } from "./arithmetic.ts";
import { emitArm, emitLoopBody, joinArms } from "./arms.ts";
import { branchOn, type CaseValue, switchOn } from "./branches.ts";
import { type Named, nameOf, optionsOf } from "./builder-base.ts";
import { CORE, type Core, NEVER } from "./core.ts";
import { checkHome } from "./home.ts";
import { bindLabel, enterLabel, jump, Label } from "./scopes/labels.ts";
import { TrampolineBuilder } from "./trampolines.ts";

/** A loop that is being built. Through it, an inner loop can leave an outer one. */
export interface Loop {
  /** Leaves the loop. */
  break(): void;
  /** Starts its next iteration. */
  continue(): void;
}

/** Options of `forRange`. */
export interface RangeOptions {
  /** What each iteration adds. Defaults to 1. A negative step counts down, while the counter is above the end. */
  step?: number | bigint;
  /** Compare as unsigned numbers. */
  unsigned?: boolean;
  /** The counter's name. */
  name?: string;
}

/** One arm of `match`: a value or several, and the code for them. */
export type MatchArm = readonly [CaseValue | readonly CaseValue[], () => unknown];

/** The builder's conditionals and loops, which make their own blocks. */
export abstract class ControlFlowBuilder extends TrampolineBuilder {
  /** Runs the code that `ifTrue` emits when an `i1` is true, and otherwise that of `ifFalse`. */
  if(condition: ValueOf<IntegerType>, ifTrue: () => unknown, ifFalse?: () => unknown): void {
    const core: Core = this[CORE];
    core.callback("if", ifTrue);
    if (ifFalse !== undefined) core.callback("if", ifFalse);
    core.structured(() => {
      const then = core.newBlock("if.then");
      const end = core.newBlock("if.end");
      const otherwise = ifFalse === undefined ? end : core.newBlock("if.else");
      branchOn(core, "if", condition, then, otherwise);
      emitArm(core, then, ifTrue, end);
      if (ifFalse !== undefined) emitArm(core, otherwise, ifFalse, end);
      core.enter(end);
    });
  }

  /**
   * Like `if`, and returns the value of the arm that ran. An arm that exits early, by `ret` or `throw` for example,
   * needs no value. If both do, the code that follows is dead, and the result is that of {@link never}.
   */
  ifValue<T extends Type>(
    condition: ValueOf<IntegerType>,
    ifTrue: () => Value<T> | undefined,
    ifFalse: () => Value | undefined,
    name?: string,
  ): Value<T> {
    const core: Core = this[CORE];
    core.callback("ifValue", ifTrue);
    core.callback("ifValue", ifFalse);
    return core.structured(() => {
      const [then, otherwise, end] = ["if.then", "if.else", "if.end"].map((label) => core.newBlock(label));
      branchOn(core, "ifValue", condition, then, otherwise);
      const arms = [emitArm(core, then, ifTrue, end), emitArm(core, otherwise, ifFalse, end)];
      return joinArms(core, "ifValue", arms, end, name);
    });
  }

  /** `left && right()`: the code of `right` runs only when `left` is true. */
  logicalAnd(left: ValueOf<IntegerType>, right: () => ValueOf<IntegerType>, name?: string): Value<IntegerType> {
    return this.#shortCircuit("logicalAnd", false, left, right, name);
  }

  /** `left || right()`: the code of `right` runs only when `left` is false. */
  logicalOr(left: ValueOf<IntegerType>, right: () => ValueOf<IntegerType>, name?: string): Value<IntegerType> {
    return this.#shortCircuit("logicalOr", true, left, right, name);
  }

  #shortCircuit(operation: string, decides: boolean, left: Value, right: () => Value, name: string | undefined): Value {
    const core: Core = this[CORE];
    core.callback(operation, right);
    return core.structured(() => {
      const rest = core.newBlock(decides ? "or.rhs" : "and.rhs");
      const end = core.newBlock(decides ? "or.end" : "and.end");
      const skipped = { start: core.block, startedAt: 0, last: core.block, value: i1.const(decides) };
      branchOn(core, operation, left, decides ? end : rest, decides ? rest : end);
      return joinArms(core, operation, [skipped, emitArm(core, rest, right, end)], end, name, "the right operand");
    });
  }

  /**
   * Runs the arm for an integer's value, or else `otherwise`. No arm falls through to the next.
   * @example b.match(op, [[0, () => b.ret(x)], [[1, 2], () => b.ret(y)]], () => b.unreachable())
   */
  match(value: ValueOf<IntegerType>, arms: readonly MatchArm[], otherwise?: () => unknown): void {
    const core: Core = this[CORE];
    for (const arm of core.pairs("match", arms, "[value, () => …]")) core.callback("match", arm[1]);
    if (otherwise !== undefined) core.callback("match", otherwise);
    core.structured(() => {
      const end = core.newBlock("match.end");
      const fallback = otherwise === undefined ? end : core.newBlock("match.default");
      const blocks = mapped(arms, () => core.newBlock("match.case"));
      const cases: [CaseValue, Block][] = [];
      for (let index = 0; index < arms.length; index++) {
        const tests = arms[index][0];
        for (const test of Array.isArray(tests) ? tests : [tests]) cases.push([test, blocks[index]]);
      }
      switchOn(core, "match", value, fallback, cases);
      for (let index = 0; index < arms.length; index++) emitArm(core, blocks[index], arms[index][1], end);
      if (otherwise !== undefined) emitArm(core, fallback, otherwise, end);
      core.enter(end);
    });
  }

  /** Repeats `body` while `condition`, whose code runs before each iteration, gives true. */
  while(condition: () => ValueOf<IntegerType>, body: (loop: Loop) => unknown): void {
    const core: Core = this[CORE];
    core.callback("while", condition);
    core.callback("while", body);
    core.structured(() => {
      const head = new Label(core, "while.cond");
      const start = core.newBlock("while.body");
      const end = new Label(core, "while.end");
      core.branchInternally(head.block);
      enterLabel(core, head);
      const test = core.scopes.region(condition);
      if (!core.isTerminated) branchOn(core, "while", test, start, end.block);
      emitLoopBody(core, start, body, head, end);
      enterLabel(core, end);
    });
  }

  /** Repeats `body` until it breaks or returns. */
  loop(body: (loop: Loop) => unknown): void {
    const core: Core = this[CORE];
    core.callback("loop", body);
    core.structured(() => {
      const start = new Label(core, "loop.body");
      const end = new Label(core, "loop.end");
      core.branchInternally(start.block);
      bindLabel(core, start);
      emitLoopBody(core, start.block, body, start, end);
      enterLabel(core, end);
    });
  }

  /** Runs `body` for each integer from `start` up to but not including `end`. One bound may be a plain number. */
  forRange(
    start: ValueOf<IntegerType> | number | bigint,
    end: ValueOf<IntegerType> | number | bigint,
    body: (counter: Value<IntegerType>, loop: Loop) => unknown,
    options?: Named<RangeOptions>,
  ): void {
    const core: Core = this[CORE];
    core.flags("forRange", OPCODES.br, options, ["step", "unsigned"]);
    const typed = start instanceof Value && (start !== NEVER || !(end instanceof Value)) ? start : end;
    const type: Type = core.valueOr("forRange", typed, i64).type;
    if (type.kind !== "integer") core.fail("forRange", `it counts with integers, not ${type}`);
    const first = core.valueAs("forRange", start, type);
    const limit = core.valueAs("forRange", end, type);
    core.check("forRange", typeViolation("the end, like the start,", limit, type));
    const { step = 1, unsigned = false } = optionsOf(options);
    this.#checkBound(start, first, unsigned);
    this.#checkBound(end, limit, unsigned);
    if (typeof step === "object" || Number(step) === 0)
      core.fail("forRange", "the step must be a plain number other than 0. Use while");
    const descends = step < 0;
    const stride = core.valueAs("forRange", descends ? -step : step, type);
    core.callback("forRange", body);

    core.structured(() => {
      const head = core.newBlock("for.cond");
      const begin = core.newBlock("for.body");
      const latch = new Label(core, "for.next");
      const exit = new Label(core, "for.end");
      const entry = core.block;
      this.br(head);
      core.enter(head);
      const counter = this.phi(type, [[first, entry]], nameOf(options));
      this.condBr(this.icmp(`${unsigned ? "u" : "s"}${descends ? "gt" : "lt"}`, counter, limit), begin, exit.block);
      emitLoopBody(core, begin, (loop) => body(counter, loop), latch, exit);
      enterLabel(core, latch);
      counter.addIncoming(descends ? this.sub(counter, stride) : this.add(counter, stride), latch.block);
      if (Math.abs(Number(step)) === 1) this.br(head);
      else {
        // A longer step could wrap around past the end, so the distance that is left decides.
        const distance = descends ? this.sub(counter, limit) : this.sub(limit, counter);
        this.condBr(this.icmp("ugt", distance, stride), head, exit.block);
      }
      enterLabel(core, exit);
    });
  }

  /** Refuses a bound that the comparison would read as another number, so that the loop would run wrongly. */
  #checkBound(given: Value | number | bigint, bound: Value, unsigned: boolean): void {
    const isMisread = unsigned ? !(given instanceof Value) && given < 0 : turnedNegative(given, bound);
    if (!isMisread) return;
    const fix = unsigned ? "Use a signed loop" : "Use a wider type, or { unsigned: true }";
    this[CORE].fail("forRange", `${given} does not fit ${unsigned ? "an unsigned" : "a signed"} ${bound.type}. ${fix}`);
  }

  /** Leaves the innermost loop. */
  break(): void {
    const core: Core = this[CORE];
    jump(core, "break", (core.scopes.loop ?? core.fail("break", "the builder is not inside a loop")).exit);
  }

  /** Starts the next iteration of the innermost loop. */
  continue(): void {
    const core: Core = this[CORE];
    jump(core, "continue", (core.scopes.loop ?? core.fail("continue", "the builder is not inside a loop")).next);
  }

  /** Creates a label. You can jump to it before or after you position it with {@link place}. */
  label(name = "label"): Label {
    const core: Core = this[CORE];
    if (typeof name !== "string") core.fail("label", `a name must be a string, not ${describeArgument(name)}`);
    return new Label(core, name);
  }

  /** Places a label at the current position. The preceding code falls through to it, unless it ends in a terminator. */
  place(label: Label): void {
    const core: Core = this[CORE];
    this.#checkLabel("place", label);
    checkHome(label.home, "place", "the label");
    if (label.home.core !== core) core.fail("place", "the label was made by another builder");
    if (label.placedAt !== 0) core.fail("place", `the label "${label.block.name}" has already been placed`);
    core.structured(() => {
      if (!core.isTerminated) core.branchInternally(label.block);
      enterLabel(core, label);
    });
  }

  /**
   * Jumps to a label, and runs the cleanups of the scopes that it leaves.
   * @example const done = b.label("done"); b.if(failed, () => b.goto(done)); b.place(done);
   */
  goto(label: Label): void {
    this.#checkLabel("goto", label);
    jump(this[CORE], "goto", label);
  }

  #checkLabel(operation: string, label: Label): void {
    if (label instanceof Label) return;
    this[CORE].fail(operation, `it takes a label from b.label, not ${describeArgument(label)}`);
  }

  /**
   * Continues in a new unreachable block, so that dead code after a `ret`, `break` or `throw` can be built like any
   * other. It returns a placeholder for the value of the expression that exited. Without `type`, the placeholder takes
   * the type expected where it is used, as a plain number does.
   * @example b.ret(x); const value = b.never(i32);
   */
  never<T extends Type = AnyType>(type?: T): Value<T> {
    const core: Core = this[CORE];
    const value = type === undefined || core.type("never", type) === voidType ? NEVER : type.poison();
    core.structured(() => {
      if (!core.isTerminated) this.unreachable();
      core.enter(core.newBlock("dead"));
    });
    return value as Value;
  }
}
