import { describeArgument, refuseArgument } from "../ir/arguments.ts";
import { Block } from "../ir/block.ts";
import { knownInt, toConstant } from "../ir/constants.ts";
import type { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { IRModule } from "../ir/module.ts";
import { pooledName } from "../ir/name-pool.ts";
import type { Flag, OpcodeInfo } from "../ir/opcodes.ts";
import { type Type, TypeBase, voidType } from "../ir/types.ts";
import type { Fault } from "../ir/typing/operands.ts";
import { instructionFault } from "../ir/typing/rules.ts";
import { Value } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Module } from "./module.ts";

/** A JavaScript value that becomes a constant of the type that its place demands. */
export type Immediate = number | bigint | boolean;

/** The last argument of most of the builder's methods: the result's name, or an object with it and other options. */
export type Named<Options = object> = string | (Options & { name?: string });

/** Where a builder puts the next instruction. */
export interface Position {
  /** The block. */
  readonly block: Block;
  /** The instruction before which it goes, or undefined for the end of the block. */
  readonly before: Instruction | undefined;
}

const NO_KEYS: readonly string[] = [];
const TAKES_BLOCKS = ["br", "condBr", "switch", "indirectBr", "catchSwitch", "catchRet", "cleanupRet"];

/** The part of the builder that keeps its position, inserts and reports. */
export class BuilderBase {
  /** The module that it builds in. */
  readonly module: Module;
  /** The source location, a `DILocation`, that new instructions get. */
  location: MetadataNode | undefined = undefined;
  /** @internal */
  protected current: Block | undefined = undefined;
  /** @internal */
  protected before: Instruction | undefined = undefined;

  /** A builder with no position yet. `module.define` makes and places one for you. */
  constructor(module: Module) {
    if (!(module instanceof IRModule)) refuseArgument("Builder", "a module", module);
    this.module = module;
  }

  /** The block that it is adding to. */
  get block(): Block {
    return this.current ?? this.fail("block", "the builder has no position. Call positionAtEnd first");
  }

  /** The function that it is adding to. */
  get function(): IRFunction {
    return this.block.function;
  }

  /** Whether it stands after a terminator, where nothing can be added: after `ret` or `break`, say. */
  get isTerminated(): boolean {
    return this.before === undefined && this.current?.terminator !== undefined;
  }

  /**
   * Whether the branches built so far lead from the entry to its block. After an `if` whose arms both return, they do
   * not. It walks the function, so ask once at the end, not at each statement.
   */
  get isReachable(): boolean {
    const reached = new Set(this.function.blocks.slice(0, 1));
    for (const block of reached) for (const successor of block.successors) reached.add(successor);
    return reached.has(this.block);
  }

  /** Where the next instruction goes. Assign a saved position to go back to it. */
  get position(): Position {
    return { block: this.block, before: this.before };
  }

  set position({ block, before }: Position) {
    if (before === undefined) this.positionAtEnd(block);
    else this.positionBefore(before);
  }

  /** Goes on at the end of a block. */
  positionAtEnd(block: Block): void {
    if (!(block instanceof Block)) this.fail("positionAtEnd", `it takes a block, not ${describeArgument(block)}`);
    block.function.checkNotReleased();
    if (block.function.module !== this.module) this.fail("positionAtEnd", "the block is in another module");
    this.current = block;
    this.before = undefined;
  }

  /** Goes on just before an instruction. */
  positionBefore(instruction: Instruction): void {
    if (!(instruction instanceof Instruction) || instruction.block === undefined) {
      this.fail("positionBefore", "it takes an instruction that is in a block");
    }
    this.positionAtEnd(instruction.block);
    this.before = instruction;
  }

  /** Runs `emit` at the end of a block or before an instruction, and then comes back, to the same source location. */
  at<R>(place: Block | Instruction, emit: () => R): R {
    const { current, before, location } = this;
    if (place instanceof Instruction) this.positionBefore(place);
    else this.positionAtEnd(place);
    try {
      return emit();
    } finally {
      this.current = before?.block ?? current;
      this.before = before;
      this.location = location;
    }
  }

  /** Adds an empty block at the end of the function. The builder stays where it is. */
  addBlock(name = ""): Block {
    return this.function.addBlock(name);
  }

  /** @internal Throws for the method `operation`, with the stack starting at the line that called it. */
  protected fail(operation: string, fault: string): never {
    const place = this.current === undefined ? "" : ` (${this.current.describePlace()})`;
    const error = new UsageError(`${operation}: ${fault}${fault.endsWith("?") ? "" : "."}${place}`);
    const method = Object.getOwnPropertyNames(BuilderBase.prototype).includes(operation)
      ? undefined
      : Reflect.get(this, operation);
    const { stack } = error;
    if (typeof method === "function") Error.captureStackTrace?.(error, method);
    if (!error.stack?.includes("\n")) error.stack = stack;
    throw error;
  }

  /** @internal */
  protected check(operation: string, fault: Fault): void {
    if (fault !== undefined) this.fail(operation, fault);
  }

  /** @internal Runs code that knows nothing of the builder, and adds the operation and the place to its errors. */
  protected locating<R>(operation: string, run: () => R): R {
    try {
      return run();
    } catch (error) {
      if (error instanceof UsageError) this.fail(operation, error.message.replace(/\.$/, ""));
      throw error;
    }
  }

  /** @internal Refuses anything but a value. */
  protected value(operation: string, value: Value | Immediate): Value {
    return value instanceof Value ? value : this.refuseOperand(operation, value);
  }

  /** @internal The type of a value. Refuses anything else. */
  protected typeOf(operation: string, value: Value): Type {
    // Most operands are instructions, and V8 reads a property far sooner where it sees only one class.
    return value instanceof Instruction ? value.type : this.value(operation, value).type;
  }

  private refuseOperand(operation: string, operand: unknown): never {
    const mends: Record<string, string | undefined> = {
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
      `it needs a value, but was given ${describeArgument(operand)}${mends[operand === null ? "null" : typeof operand] ?? ""}`,
    );
  }

  /** @internal A value as it is, or an immediate as a constant of `type`. */
  protected valueAs(operation: string, value: Value | Immediate, type: Type): Value {
    if (typeof value === "object") return this.value(operation, value);
    return (type.kind === "integer" && knownInt(type, value)) || this.immediate(operation, value, type);
  }

  private immediate(operation: string, value: Immediate, type: Type): Value {
    if (typeof value === "number" && type.kind === "float") return type.const(value);
    if (!["number", "bigint", "boolean"].includes(typeof value)) this.refuseOperand(operation, value);
    return this.locating(operation, () => toConstant(type, value, "the operand"));
  }

  /** @internal Refuses anything but a type. */
  protected type<T extends Type>(operation: string, type: T): T {
    return type instanceof TypeBase
      ? type
      : this.fail(operation, `it needs a type, but was given ${describeArgument(type)}`);
  }

  /** @internal Refuses anything but an array. */
  protected list<T>(operation: string, items: readonly T[]): readonly T[] {
    return Array.isArray(items)
      ? items
      : this.fail(operation, `it needs an array, but was given ${describeArgument(items)}`);
  }

  /** @internal Refuses anything but a list of pairs, each of which `shape` describes. */
  protected pairs<T>(operation: string, items: readonly T[], shape: string): readonly T[] {
    const isList = Array.isArray(items) && items.every((item) => Array.isArray(item) && item.length === 2);
    return isList ? items : this.fail(operation, `it needs a list of pairs, as in [${shape}, …]`);
  }

  /** @internal The bits of the flags among `options`. Refuses a key that is no flag and not among `otherKeys`. */
  protected flags(operation: string, info: OpcodeInfo, options: Named | undefined, otherKeys = NO_KEYS): number {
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

  /** @internal Checks an instruction by its typing rule, and inserts it. */
  protected emit(operation: string, instruction: Instruction, options?: Named): Instruction {
    this.check(operation, instructionFault(instruction));
    return this.insert(operation, instruction, options);
  }

  /** @internal Inserts an instruction that is checked already. */
  protected insert(operation: string, instruction: Instruction, options: Named | undefined): Instruction {
    const block = this.current;
    if (options !== undefined) this.name(operation, instruction, options);
    if (this.location !== undefined) instruction.location = this.location;
    if (block !== undefined && this.before === undefined && block.last?.variant.info.terminator !== true)
      block.append(instruction);
    else this.insertWithin(operation, instruction);
    return instruction;
  }

  /** @internal */
  protected name(operation: string, instruction: Instruction, options: Named): void {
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
      const mend = "Start another block with positionAtEnd, or test isTerminated first";
      this.fail(operation, `the block already ends in ${current.last?.opcode}, so nothing can follow. ${mend}`);
    }
    if (before.block === undefined) this.fail(operation, "the instruction before which the builder stands was removed");
    this.current = before.block;
    before.block.insert(instruction, before);
  }
}
