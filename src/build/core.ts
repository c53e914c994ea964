// The builder's internals. They live in a separate object, so that they cannot collide with the members of a subclass
// of `Builder`.

import { describeArgument } from "../ir/arguments.ts";
import { Block } from "../ir/block.ts";
import { structType } from "../ir/compound-types.ts";
import { ConstantMarker, knownInt, toConstant } from "../ir/constants.ts";
import { isSized } from "../ir/data-layout.ts";
import type { IRFunction } from "../ir/function.ts";
import { GlobalValue } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { pooledName } from "../ir/name-pool.ts";
import { type Flag, OPCODES, type OpcodeInfo } from "../ir/opcodes.ts";
import { spellName } from "../ir/spelling.ts";
import { i64, type Type, TypeBase, voidType } from "../ir/types.ts";
import type { Violation } from "../ir/typing/operands.ts";
import { instructionViolation } from "../ir/typing/rules.ts";
import { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Builder } from "./builder.ts";
import type { Immediate, Named } from "./builder-base.ts";
import { addDefaultAttributes } from "./defaults.ts";
import { ScopeStack } from "./scopes/stack.ts";

/** The key under which a builder keeps its core. */
export const CORE = Symbol("core");

/** The value of an expression that never finishes, such as `return x`. Like a plain number, it takes any type. */
export const NEVER: Value = new ConstantMarker(structType([]), "poison");

/** The type for a `NEVER` that must match another operand. If that has no type either, any integer type will do. */
export function typeBeside(other: Value | Immediate): Type {
  return other instanceof Value && other !== NEVER ? other.type : i64;
}

const NO_KEYS: readonly string[] = [];
const TAKES_BLOCKS = ["br", "condBr", "switch", "indirectBr", "catchSwitch", "catchRet", "cleanupRet"];

export function coreOf(b: Builder): Core {
  return b[CORE];
}

/** Refuses what a user's callback returned if it is a promise. */
export function refuseAsync(b: Builder, result: unknown): void {
  if (result instanceof Promise)
    b[CORE].fail("body", "it cannot be async, since its code would be emitted after the block is closed");
}

/** The method of a name, found without running a getter. */
function methodOf(object: object | null, name: string): unknown {
  if (object === null) return undefined;
  const property = Object.getOwnPropertyDescriptor(object, name);
  return property === undefined ? methodOf(Object.getPrototypeOf(object), name) : property.value;
}

/** Keeps a builder's position, checks arguments, inserts instructions and reports mistakes. */
export class Core {
  readonly builder: Builder;
  current: Block | undefined = undefined;
  /** The instruction before which the next one goes, or undefined for the end of the block. */
  before: Instruction | undefined = undefined;
  location: MetadataNode | undefined = undefined;
  funclet: Instruction | undefined = undefined;
  /** Where the search for the place of the next alloca starts. */
  lastAlloca: Instruction | undefined = undefined;
  private lastScopes: ScopeStack | undefined = undefined;
  /** The open scopes of functions that the builder has left for a while. */
  private suspendedScopes: WeakMap<IRFunction, ScopeStack> | undefined = undefined;

  constructor(builder: Builder) {
    this.builder = builder;
  }

  get block(): Block {
    return this.current ?? this.fail("block", "the builder has no position. Call positionAtEnd first");
  }

  get isTerminated(): boolean {
    return this.before === undefined && this.current?.terminator !== undefined;
  }

  /** The scopes that are open in the current function. */
  get scopes(): ScopeStack {
    const fn = this.block.function;
    return this.lastScopes?.function === fn ? this.lastScopes : this.switchScopes(fn);
  }

  private switchScopes(fn: IRFunction): ScopeStack {
    if (this.lastScopes !== undefined) {
      this.suspendedScopes ??= new WeakMap();
      this.suspendedScopes.set(this.lastScopes.function, this.lastScopes);
    }
    this.lastScopes = this.suspendedScopes?.get(fn) ?? new ScopeStack(this, fn);
    return this.lastScopes;
  }

  moveTo(block: Block): void {
    const fn = block.function;
    fn.checkNotReleased();
    if (block === fn.firstBlock && block.first === undefined) addDefaultAttributes(fn);
    this.current = block;
    this.before = undefined;
    this.lastScopes?.noteVisit(block);
  }

  moveByHand(block: Block): void {
    this.moveTo(block);
    if (this.lastScopes?.function === block.function) this.lastScopes.noteManualMove();
  }

  /** A block that joins the function when the builder enters it, so that blocks stand in the order of the source. */
  newBlock(name: string): Block {
    return new Block(this.block.function, name);
  }

  /** Places a new block after the current one, and continues there. */
  enter(block: Block): void {
    const { block: current } = this;
    current.function.placeBlock(block, current.next);
    this.moveTo(block);
  }

  /** Ends the block with a branch that is known to leave no scope. */
  branchInternally(target: Block): void {
    this.insert("br", new Instruction(OPCODES.br, voidType, target, null, null, null, 0), undefined);
  }

  /** Runs `emit`, which may move the builder, and then comes back to the same position and source location. */
  excursion<R>(emit: () => R): R {
    const { current, before, location } = this;
    try {
      return emit();
    } finally {
      this.current = before?.block ?? current;
      this.before = before;
      this.location = location;
    }
  }

  /** Runs `emit` in a new block at the end of the function, with no source location, and then comes back. */
  outOfLine<R>(block: Block, emit: () => R): R {
    return this.excursion(() => {
      block.function.placeBlock(block, undefined);
      this.moveTo(block);
      this.location = undefined;
      return emit();
    });
  }

  /** Refuses anything but a function that emits code. */
  callback(operation: string, emit: unknown): void {
    if (typeof emit === "function") return;
    const given = describeArgument(emit);
    this.fail(operation, `it needs a function that emits the code, as in () => …, but was given ${given}`);
  }

  /** Runs a helper that makes blocks. In the middle of a block, the instructions that follow move to a new one. */
  structured<R>(emit: () => R): R {
    const { before, builder } = this;
    if (before === undefined) return emit();
    builder.positionBefore(before);
    const head = this.block;
    const tail = head.splitBefore(before);
    head.last?.detach();
    this.moveTo(head);
    const result = emit();
    if (!this.isTerminated) this.branchInternally(tail);
    builder.positionBefore(before);
    return result;
  }

  /** Throws for the method `operation`, with the stack starting at the line that called it. */
  fail(operation: string, problem: string): never {
    const place = this.current === undefined ? "" : ` (${this.current.describePlace()})`;
    const error = new UsageError(`${operation}: ${problem}${problem.endsWith("?") ? "" : "."}${place}`);
    const method = methodOf(this.builder, operation);
    const { stack } = error;
    if (typeof method === "function") Error.captureStackTrace?.(error, method);
    if (!error.stack?.includes("\n")) error.stack = stack;
    throw error;
  }

  check(operation: string, problem: Violation): void {
    if (problem !== undefined) this.fail(operation, problem);
  }

  /** Runs code that knows nothing of the builder, and adds the operation and the place to its errors. */
  locating<R>(operation: string, run: () => R): R {
    try {
      return run();
    } catch (error) {
      if (error instanceof UsageError) this.fail(operation, error.message.replace(/\.$/, ""));
      throw error;
    }
  }

  /** Refuses anything but a value that this module can use. */
  value(operation: string, value: Value | Immediate): Value {
    if (value instanceof Instruction) return value;
    if (!(value instanceof Value)) this.refuseOperand(operation, value);
    if (value instanceof GlobalValue && !this.builder.module.owns(value)) this.refuseGlobal(operation, value);
    return value;
  }

  /** The type of a value. Refuses anything else. */
  typeOf(operation: string, value: Value): Type {
    return this.value(operation, value).type;
  }

  private refuseGlobal(operation: string, global: GlobalValue): never {
    const isForeign = global.module !== this.builder.module;
    const problem = isForeign ? "is in another module. Declare it in this one" : "was erased from the module";
    return this.fail(operation, `for @${spellName(global.name)}, the ${global.kind} ${problem}`);
  }

  private refuseOperand(operation: string, operand: unknown): never {
    const fixes: Record<string, string | undefined> = {
      number: `. Give it a type, as in i32.const(${operand}) or double.const(${operand})`,
      bigint: `. Give it a type, as in i64.const(${operand}n)`,
      boolean: `. Give it a type, as in i1.const(${operand})`,
      string: TAKES_BLOCKS.includes(operation) ? ". Make a block with addBlock" : ". For a C string, use cString",
      null: ". For a null pointer, use ptr.null()",
      object:
        operand instanceof Object && "address" in operand ? ". For a variable's value, call its get()" : undefined,
    };
    return this.fail(
      operation,
      `it needs a value, but was given ${describeArgument(operand)}${fixes[operand === null ? "null" : typeof operand] ?? ""}`,
    );
  }

  /** A value as it is, or an immediate as a constant of `type`. */
  valueAs(operation: string, value: Value | Immediate, type: Type): Value {
    if (typeof value === "object") return value === NEVER ? this.placeholder(type) : this.value(operation, value);
    return (type.kind === "integer" && knownInt(type, value)) || this.immediate(operation, value, type);
  }

  /** A value as it is, or the placeholder of dead code as a value of `type`. */
  valueOr(operation: string, value: Value | Immediate, type: Type): Value {
    return value === NEVER ? this.placeholder(type) : this.value(operation, value);
  }

  private placeholder(type: Type): Value {
    return isSized(type) ? type.poison() : NEVER;
  }

  private immediate(operation: string, value: Immediate, type: Type): Value {
    if (typeof value === "number" && type.kind === "float") return type.const(value);
    if (!["number", "bigint", "boolean"].includes(typeof value)) this.refuseOperand(operation, value);
    return this.locating(operation, () => toConstant(type, value, "the operand"));
  }

  /** Refuses anything but a type. */
  type<T extends Type>(operation: string, type: T): T {
    return type instanceof TypeBase
      ? type
      : this.fail(operation, `it needs a type, but was given ${describeArgument(type)}`);
  }

  /** Refuses anything but an array. */
  list<T>(operation: string, items: readonly T[]): readonly T[] {
    return Array.isArray(items)
      ? items
      : this.fail(operation, `it needs an array, but was given ${describeArgument(items)}`);
  }

  /** Refuses anything but a list of pairs, each of which `shape` describes. */
  pairs<T>(operation: string, items: readonly T[], shape: string): readonly T[] {
    const isList = Array.isArray(items) && items.every((item) => Array.isArray(item) && item.length === 2);
    return isList ? items : this.fail(operation, `it needs a list of pairs, as in [${shape}, …]`);
  }

  /** The bits of the flags among `options`. Refuses a key that is neither a flag nor among `otherKeys`. */
  flags(operation: string, info: OpcodeInfo, options: Named | undefined, otherKeys = NO_KEYS): number {
    return options === undefined || typeof options === "string"
      ? 0
      : this.readFlags(operation, info, options, otherKeys);
  }

  private readFlags(operation: string, info: OpcodeInfo, options: object, otherKeys: readonly string[]): number {
    if (options instanceof Value || options instanceof TypeBase || typeof options !== "object" || options === null) {
      this.fail(operation, `its last argument is a name or options, but is ${describeArgument(options)}`);
    }
    let bits = 0;
    for (const key in options) {
      const index = info.flags.indexOf(key as Flag);
      if (index >= 0) {
        if ((options as Record<string, unknown>)[key]) bits |= info.flagBits[index];
      } else if (key !== "name" && !otherKeys.includes(key)) {
        const known = ["name", ...info.flags, ...otherKeys];
        this.fail(operation, `it has no option "${key}".${didYouMean(key, known) || ` It has ${known.join(", ")}`}`);
      }
    }
    return bits;
  }

  /** Checks an instruction by its typing rule, and inserts it. */
  emit(operation: string, instruction: Instruction, options?: Named): Instruction {
    this.check(operation, instructionViolation(instruction));
    return this.insert(operation, instruction, options);
  }

  /** Inserts an instruction that is checked already. */
  insert(operation: string, instruction: Instruction, options: Named | undefined): Instruction {
    const block = this.current;
    if (options !== undefined) this.name(operation, instruction, options);
    if (this.location !== undefined) instruction.location = this.location;
    if (block !== undefined && this.before === undefined && block.last?.variant.info.terminator !== true)
      block.append(instruction);
    else this.insertWithin(operation, instruction);
    return instruction;
  }

  name(operation: string, instruction: Instruction, options: Named): void {
    const name = typeof options === "string" ? options : (options.name ?? "");
    if (typeof name !== "string") this.fail(operation, `a name must be a string, not ${describeArgument(name)}`);
    if (instruction.type !== voidType) instruction.name = pooledName(name);
  }

  private insertWithin(operation: string, instruction: Instruction): void {
    const { current, before } = this;
    if (current === undefined) {
      this.fail(
        operation,
        "this does not fold to a constant, and the builder has no position. Call positionAtEnd first",
      );
    }
    current.function.checkNotReleased();
    if (before === undefined) {
      const fix = "Start another block with positionAtEnd, or test isTerminated first. To build dead code, call never";
      this.fail(operation, `the block already ends in ${current.last?.opcode}, so nothing can follow. ${fix}`);
    }
    if (before.block === undefined)
      this.fail(operation, "the builder was positioned before an instruction that has been removed");
    this.current = before.block;
    before.block.insert(instruction, before);
  }
}
