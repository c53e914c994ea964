import { describeArgument } from "../ir/arguments.ts";
import { Block } from "../ir/block.ts";
import type { Instruction } from "../ir/instruction.ts";
import { OPCODES } from "../ir/opcodes.ts";
import { type IntegerType, i1, type PointerType, type Type } from "../ir/types.ts";
import { typeFault } from "../ir/typing/operands.ts";
import { type AnyType, Value, type ValueOf } from "../ir/value.ts";
import { turnedNegative } from "./arithmetic.ts";
import type { CaseValue } from "./branches.ts";
import type { Immediate, Named } from "./builder-base.ts";
import { optionsOf } from "./memory.ts";
import { TrampolineBuilder } from "./trampolines.ts";

/** A mutable variable. It lives in an alloca, which LLVM turns into registers when it optimises. */
export interface Variable<T extends Type = AnyType> {
  /** The type of its value. */
  readonly type: T;
  /** Its alloca. */
  readonly address: Instruction<PointerType>;
  /** Loads its value, where the builder stands now. */
  get(name?: string): Value<T>;
  /** Stores a value, where the builder stands now. */
  set(value: Value | Immediate): void;
}

/** A loop that is being built. Through it, an inner loop can leave an outer one. */
export interface Loop {
  /** Leaves the loop. */
  break(): void;
  /** Starts its next round. */
  continue(): void;
}

/** Options of `forRange`. */
export interface RangeOptions {
  /** What each round adds; 1 unless given. A negative step counts down, while the counter is above the end. */
  step?: number | bigint;
  /** Compare as unsigned numbers. */
  unsigned?: boolean;
  /** The counter's name. */
  name?: string;
}

/** One arm of `match`: a value or several, and the code for them. */
export type MatchArm = readonly [CaseValue | readonly CaseValue[], () => unknown];

/**
 * Adds instructions to a function, and checks each as it is added. Methods carry the opcode's name; the last argument
 * is the result's name, or an object with `name` and flags. The helpers for control flow make the blocks themselves.
 * @example
 * const total = b.variable(i32.const(0));
 * b.forRange(0, n, (i) => total.set(b.add(total.get(), i, { nsw: true })));
 * b.ret(total.get());
 */
export class Builder extends TrampolineBuilder {
  private innermostLoop: Loop | undefined = undefined;

  /** Makes a mutable variable from its first value, or from a type to leave it unset. */
  variable<T extends Type>(initial: Value<T> | T, name?: string): Variable<T> {
    const isType = typeof initial === "object" && !(initial instanceof Value);
    const type: T = isType ? this.type("variable", initial) : this.value("variable", initial).type;
    if (typeof name === "object") this.fail("variable", "it takes a first value or a type, not both, and then a name");
    const address = this.alloca(type, name);
    const set = (given: Value | Immediate): void => {
      const value = this.valueAs("set", given, type);
      this.check("set", typeFault(`the value of ${name === undefined ? "the variable" : `"${name}"`}`, value, type));
      this.store(value, address);
    };
    if (initial instanceof Value) set(initial);
    return { type, address, get: (loaded) => this.load(type, address, loaded), set };
  }

  /** Runs the code that `ifTrue` emits when an `i1` is true, and otherwise that of `ifFalse`. */
  if(condition: ValueOf<IntegerType>, ifTrue: () => unknown, ifFalse?: () => unknown): void {
    this.structured("if", ifFalse === undefined ? [ifTrue] : [ifTrue, ifFalse], () => {
      const [then, end] = this.newBlocks("if.then", "if.end");
      const otherwise = ifFalse === undefined ? end : new Block(this.function, "if.else");
      this.branchOn("if", condition, then, otherwise);
      this.arm(then, ifTrue, end);
      if (ifFalse !== undefined) this.arm(otherwise, ifFalse, end);
      this.enter(end);
    });
  }

  /** Like `if`, and gives the value of the arm that ran. An arm that leaves, by `ret` say, needs none. */
  ifValue<T extends Type>(
    condition: ValueOf<IntegerType>,
    ifTrue: () => Value<T> | undefined,
    ifFalse: () => Value | undefined,
    name?: string,
  ): Value<T> {
    return this.structured("ifValue", [ifTrue, ifFalse], () => {
      const [then, otherwise, end] = this.newBlocks("if.then", "if.else", "if.end");
      this.branchOn("ifValue", condition, then, otherwise);
      const incoming = [
        ...this.valueArm("ifValue", then, ifTrue, end),
        ...this.valueArm("ifValue", otherwise, ifFalse, end),
      ];
      if (incoming.length === 0) this.fail("ifValue", "both arms leave, so there is no value. Use if");
      const [first, second = first] = incoming.map(([value]) => value);
      this.check("ifValue", typeFault("the second arm's value, like the first's,", second, first.type));
      this.enter(end);
      return this.join(first.type, incoming, name);
    });
  }

  /** `left && right()`: the code of `right` runs only when `left` is true. */
  logicalAnd(left: ValueOf<IntegerType>, right: () => ValueOf<IntegerType>, name?: string): Value<IntegerType> {
    return this.shortCircuit("logicalAnd", false, left, right, name);
  }

  /** `left || right()`: the code of `right` runs only when `left` is false. */
  logicalOr(left: ValueOf<IntegerType>, right: () => ValueOf<IntegerType>, name?: string): Value<IntegerType> {
    return this.shortCircuit("logicalOr", true, left, right, name);
  }

  private shortCircuit(
    operation: string,
    decides: boolean,
    left: Value,
    right: () => Value,
    name: string | undefined,
  ): Value {
    return this.structured(operation, [right], () => {
      const [rest, end] = decides ? this.newBlocks("or.rhs", "or.end") : this.newBlocks("and.rhs", "and.end");
      const start = this.block;
      this.branchOn(operation, left, decides ? end : rest, decides ? rest : end);
      const incoming = this.valueArm(operation, rest, right, end);
      for (const [value] of incoming) this.check(operation, typeFault("the right operand", value, i1));
      this.enter(end);
      return this.join(i1, [[decides, start], ...incoming], name);
    });
  }

  /**
   * Runs the arm for an integer's value, or else `otherwise`. No arm falls through to the next.
   * @example b.match(op, [[0, () => b.ret(x)], [[1, 2], () => b.ret(y)]], () => b.unreachable())
   */
  match(value: ValueOf<IntegerType>, arms: readonly MatchArm[], otherwise?: () => unknown): void {
    const bodies = this.pairs("match", arms, "[value, () => …]").map(([, body]) => body);
    this.structured("match", otherwise === undefined ? bodies : [...bodies, otherwise], () => {
      const [end] = this.newBlocks("match.end");
      const fallback = otherwise === undefined ? end : new Block(this.function, "match.default");
      const blocks = arms.map(() => new Block(this.function, "match.case"));
      const cases = arms.flatMap(([tests], index) => [tests].flat().map((test) => [test, blocks[index]] as const));
      this.switchOn("match", value, fallback, cases);
      for (const [index, body] of bodies.entries()) this.arm(blocks[index], body, end);
      if (otherwise !== undefined) this.arm(fallback, otherwise, end);
      this.enter(end);
    });
  }

  /** Repeats `body` while `condition`, whose code runs before each round, gives true. */
  while(condition: () => ValueOf<IntegerType>, body: (loop: Loop) => unknown): void {
    this.structured("while", [condition, body], () => {
      const [head, start, end] = this.newBlocks("while.cond", "while.body", "while.end");
      this.br(head);
      this.enter(head);
      this.branchOn("while", condition(), start, end);
      this.loopBody(start, body, head, end);
      this.enter(end);
    });
  }

  /** Repeats `body` until it breaks or returns. */
  loop(body: (loop: Loop) => unknown): void {
    this.structured("loop", [body], () => {
      const [start, end] = this.newBlocks("loop.body", "loop.end");
      this.br(start);
      this.loopBody(start, body, start, end);
      this.enter(end);
    });
  }

  /** Runs `body` for each integer from `start` up to but not including `end`. One bound may be a plain number. */
  forRange(
    start: ValueOf<IntegerType> | number | bigint,
    end: ValueOf<IntegerType> | number | bigint,
    body: (counter: Value<IntegerType>, loop: Loop) => unknown,
    options?: Named<RangeOptions>,
  ): void {
    this.flags("forRange", OPCODES.br, options, ["step", "unsigned"]);
    const type: Type = this.value("forRange", start instanceof Value ? start : end).type;
    if (type.kind !== "integer") this.fail("forRange", `it counts with integers, not ${type}`);
    const [first, limit] = [start, end].map((bound) => this.valueAs("forRange", bound, type));
    this.check("forRange", typeFault("the end, like the start,", limit, type));
    const { step = 1, unsigned = false } = optionsOf(options);
    const name = typeof options === "string" ? options : options?.name;
    this.checkBound(start, first, unsigned);
    this.checkBound(end, limit, unsigned);
    if (typeof step === "object" || Number(step) === 0)
      this.fail("forRange", "the step must be a plain number other than 0. Use while");
    const descends = step < 0;
    const stride = this.valueAs("forRange", descends ? -step : step, type);

    this.structured("forRange", [body], () => {
      const [head, begin, latch, exit] = this.newBlocks("for.cond", "for.body", "for.next", "for.end");
      const entry = this.block;
      this.br(head);
      this.enter(head);
      const counter = this.phi(type, [[first, entry]], name);
      this.condBr(this.icmp(`${unsigned ? "u" : "s"}${descends ? "gt" : "lt"}`, counter, limit), begin, exit);
      this.loopBody(begin, (loop) => body(counter, loop), latch, exit);
      this.enter(latch);
      counter.addIncoming(descends ? this.sub(counter, stride) : this.add(counter, stride), latch);
      if (Math.abs(Number(step)) === 1) this.br(head);
      else {
        // A longer step could wrap around past the end, so the room that is left decides.
        const room = descends ? this.sub(counter, limit) : this.sub(limit, counter);
        this.condBr(this.icmp("ugt", room, stride), head, exit);
      }
      this.enter(exit);
    });
  }

  /** Refuses a bound that the comparison would read as another number, so that the loop would run wrongly. */
  private checkBound(given: Value | number | bigint, bound: Value, unsigned: boolean): void {
    const isMisread = unsigned ? !(given instanceof Value) && given < 0 : turnedNegative(given, bound);
    if (!isMisread) return;
    const mend = unsigned ? "Count with a sign" : "Use a wider type, or { unsigned: true }";
    this.fail("forRange", `${given} is no ${unsigned ? "unsigned" : "signed"} ${bound.type}. ${mend}`);
  }

  /** Leaves the innermost loop. */
  break(): void {
    (this.innermostLoop ?? this.fail("break", "the builder is in no loop")).break();
  }

  /** Starts the next round of the innermost loop. */
  continue(): void {
    (this.innermostLoop ?? this.fail("continue", "the builder is in no loop")).continue();
  }

  private loopBody(start: Block, body: (loop: Loop) => unknown, next: Block, exit: Block): void {
    const outer = this.innermostLoop;
    const loop: Loop = { break: () => void this.br(exit), continue: () => void this.br(next) };
    this.innermostLoop = loop;
    try {
      this.arm(start, () => body(loop), next);
    } finally {
      this.innermostLoop = outer;
    }
  }

  /** Blocks that join the function when the builder enters them, so that they stand in the order of the source. */
  private newBlocks(...names: readonly string[]): Block[] {
    return names.map((name) => new Block(this.function, name));
  }

  private arm(block: Block, emit: () => unknown, next: Block): void {
    const { location } = this;
    this.enter(block);
    this.refuseAsync(emit());
    this.leaveArm(next, location);
  }

  /**
   * The jump that ends an arm belongs to no source line, and the arm's last line does not outlast it. Either would
   * show a debugger or a coverage report a line that has not run.
   */
  private leaveArm(next: Block, location: Builder["location"]): void {
    this.location = undefined;
    if (!this.isTerminated) this.br(next);
    this.location = location;
  }

  private join(
    type: Type,
    incoming: readonly (readonly [Value | Immediate, Block])[],
    name: string | undefined,
  ): Value {
    const phi = this.phi(type, incoming, name);
    phi.location = undefined;
    return phi;
  }

  private valueArm(operation: string, block: Block, emit: () => Value | undefined, next: Block): [Value, Block][] {
    const { location } = this;
    this.enter(block);
    const value = emit();
    const leaves = this.isTerminated;
    if (!leaves && !(value instanceof Value))
      this.fail(operation, `each arm must return a value, but one gave ${describeArgument(value)}`);
    const from = this.block;
    this.leaveArm(next, location);
    return leaves ? [] : [[value as Value, from]];
  }

  /** @internal */
  refuseAsync(result: unknown): void {
    if (result instanceof Promise)
      this.fail("body", "it cannot be async, since its code would arrive after the block is closed");
  }

  /** Runs a helper that makes blocks. In the middle of a block, the instructions that follow move to a new one. */
  private structured<R>(operation: string, callbacks: readonly unknown[], emit: () => R): R {
    for (const callback of callbacks) {
      if (typeof callback === "function") continue;
      this.fail(
        operation,
        `it needs a function that emits the code, as in () => …, but was given ${describeArgument(callback)}`,
      );
    }
    const { before } = this;
    if (before === undefined) return emit();
    this.positionBefore(before);
    const head = this.block;
    const tail = head.splitBefore(before);
    head.last?.detach();
    this.positionAtEnd(head);
    const result = emit();
    this.br(tail);
    this.positionBefore(before);
    return result;
  }
}
