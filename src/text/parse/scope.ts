import { Block } from "../../ir/block.ts";
import type { CompoundConstant } from "../../ir/constants.ts";
import type { Argument, IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { ValueMetadata } from "../../ir/metadata.ts";
import { spellName } from "../../ir/spelling.ts";
import { labelType, type Type } from "../../ir/types.ts";
import { Placeholder, type Value } from "../../ir/value.ts";
import type { Parser } from "./parser.ts";
import type { Word } from "./words.ts";

/** A name, or the number of a value that has none. */
export type Key = Word | number;

/** The number of a definition that is written with no name and no number. */
export const NEXT_NUMBER = -1;

/** A function gets room for as many numbered values as the last one had, up to this. */
const EXPECTED_LOCALS = 256;

/** It is filled, so that V8 sees one kind of array. */
function newLocals(length: number): (Value | undefined)[] {
  return new Array<Value | undefined>(length + 1).fill(undefined);
}

export function nameOfKey(key: Key): string {
  return typeof key === "number" ? "" : key.text;
}

export function spellKey(sigil: string, key: Key): string {
  return sigil + (typeof key === "number" ? key : spellName(key.text));
}

/** A value that is used before its definition. */
export class Forward extends Placeholder {
  readonly key: Key;
  /** Where it is first used. */
  readonly offset: number;
  target: Value | null = null;
  /** How often it has been used, if it is a global. */
  uses = 0;

  constructor(type: Type, key: Key, offset: number) {
    super(type);
    this.key = key;
    this.offset = offset;
  }
}

/** Puts definitions in place of a user's forward references. Gives false if some have none yet. */
function patch(user: Instruction | CompoundConstant | GlobalValue): boolean {
  let isComplete = true;
  for (let index = 0, count = user.operandCount; index < count; index++) {
    const operand = user.operand(index);
    if (!(operand instanceof Forward)) continue;
    if (operand.target === null) isComplete = false;
    else user.setOperand(index, operand.target);
  }
  return isComplete;
}

/** What the names of values mean, in the module and in the function being read. Words hold the named ones. */
export class Scope {
  /** The function whose body is being read. */
  function: IRFunction | null = null;
  /** Rises with each use of a forward reference, so that a user can tell whether it holds one. */
  forwardUses = 0;
  readonly forwardGlobals: Forward[] = [];
  /** The instructions of finished functions that still refer forward to globals. */
  readonly waitingInstructions: Instruction[] = [];
  private readonly p: Parser;
  private readonly waitingConstants: CompoundConstant[] = [];
  private readonly waitingMetadata: ValueMetadata[] = [];
  private readonly numberedGlobals = new Map<number, Value>();
  private nextGlobal = 0;

  private numberedLocals = newLocals(0);
  private nextLocal = 0;
  private namedLocals: Word[] = [];
  private forwardLocals: Forward[] = [];
  /** The blocks that were used before their labels, and where. */
  private forwardBlocks: Block[] = [];
  private forwardBlockOffsets: number[] = [];
  private localUsers: Instruction[] = [];

  constructor(p: Parser) {
    this.p = p;
  }

  /** Notes that an instruction has a forward reference among its operands. */
  patchLater(instruction: Instruction): void {
    this.localUsers.push(instruction);
  }

  /** Notes a constant's forward references, if it has any. */
  track<T extends CompoundConstant>(constant: T): T {
    if (constant.operands.some((operand) => operand instanceof Forward)) this.waitingConstants.push(constant);
    return constant;
  }

  /** Wraps a value that was parsed since `forwardUses` stood at `usesBefore`. */
  wrap(value: Value, usesBefore: number): ValueMetadata {
    const wrapped = new ValueMetadata(value);
    if (this.forwardUses !== usesBefore) this.waitingMetadata.push(wrapped);
    return wrapped;
  }

  findLocal(key: Key): Value | undefined {
    return typeof key === "number" ? this.numberedLocals[key] : (key.local ?? undefined);
  }

  findGlobal(key: Key): Value | undefined {
    return typeof key === "number" ? this.numberedGlobals.get(key) : (key.global ?? this.p.host?.findGlobal(key.text));
  }

  /** The value that the current token, `%name` or `%0`, stands for. */
  useLocal(type: Type): Value {
    const p: Parser = this.p;
    const key = p.token === "%name" ? p.word : p.number;
    if (this.function === null) p.fail(`${p.tokenText()} is a local name, which means nothing outside a function`);
    const value = this.findUse(key, type, p.start) ?? this.failType(this.findLocal(key) as Value, type);
    p.next();
    return value;
  }

  /** The value that a name at `offset` stands for, or null if that has another type. */
  findUse(key: Key, type: Type, offset: number): Value | null {
    const known = this.findLocal(key);
    if (type !== labelType && known instanceof Instruction) return known.type === type ? known : null;
    const value = known ?? this.forwardLocal(key, type, offset);
    if (value.type !== type) return null;
    if (type !== labelType && value instanceof Forward) this.forwardUses++;
    return value;
  }

  private forwardLocal(key: Key, type: Type, offset: number): Value {
    if (type === labelType) {
      const block = new Block(this.function as IRFunction, nameOfKey(key));
      this.forwardBlocks.push(block);
      this.forwardBlockOffsets.push(offset);
      this.bindLocal(key, block);
      return block;
    }
    if (type.kind === "function" || type.kind === "void") this.p.fail(`a value cannot have type ${type}`, offset);
    const forward = new Forward(type, key, offset);
    this.forwardLocals.push(forward);
    this.bindLocal(key, forward);
    return forward;
  }

  private bindLocal(key: Key, value: Value): void {
    if (typeof key === "number") {
      this.numberedLocals[key] = value;
      return;
    }
    if (key.local === null) this.namedLocals.push(key);
    key.local = value;
  }

  private failType(value: Value, type: Type): never {
    const has = value instanceof Forward ? "was used before as" : "has type";
    return this.p.fail(`${this.p.tokenText()} ${has} ${value.type}, but ${type} is expected here`);
  }

  /** The value that the current token, `@name` or `@0`, stands for. */
  useGlobal(type: Type): Value {
    const p: Parser = this.p;
    const key = p.token === "@name" ? p.word : p.number;
    let value = this.findGlobal(key);
    if (value === undefined) {
      if (type.kind !== "pointer") p.fail(`${p.tokenText()} is a pointer, but ${type} is expected here`);
      const forward = new Forward(type, key, p.start);
      this.forwardGlobals.push(forward);
      this.bindGlobal(key, forward);
      value = forward;
    }
    if (value.type !== type) this.failType(value, type);
    if (value instanceof Forward) {
      this.forwardUses++;
      value.uses++;
    }
    p.next();
    return value;
  }

  private bindGlobal(key: Key, value: Value): void {
    if (typeof key === "number") this.numberedGlobals.set(key, value);
    else key.global = value;
  }

  /** Checks the number of an unnamed definition. Numbers must rise, but may skip. */
  private takeNumber(sigil: string, written: Key, next: number, offset: number): number {
    if (typeof written !== "number" || written === NEXT_NUMBER) return next;
    if (written < next)
      this.p.fail(`this must be numbered ${sigil}${next} or higher, since numbers must increase`, offset);
    return written;
  }

  private resolve(sigil: string, key: Key, earlier: Value, value: Value, offset: number): void {
    if (
      earlier.type !== value.type &&
      (earlier instanceof Forward || (earlier instanceof Block && !earlier.isPlaced))
    ) {
      this.p.fail(`${spellKey(sigil, key)} has type ${value.type}, but was used before as ${earlier.type}`, offset);
    }
    if (!(earlier instanceof Forward)) this.p.fail(`${spellKey(sigil, key)} is defined twice`, offset);
    earlier.target = value;
  }

  /** Adds a global to the module, and gives the name or number by which the text knows it. */
  defineGlobal(written: Key, global: GlobalValue, offset: number): Key {
    let key = written;
    if (global.name === "") {
      key = this.takeNumber("@", written, this.nextGlobal, offset);
      this.nextGlobal = key + 1;
    }
    const isUnbound = typeof key !== "number" && key.global === null;
    const inHost = isUnbound ? this.p.host?.meet(global, offset) : undefined;
    const earlier = isUnbound ? undefined : this.findGlobal(key);
    if (earlier !== undefined) this.resolve("@", key, earlier, global, offset);
    this.bindGlobal(key, inHost ?? global);
    this.p.module.adopt(global);
    this.p.positions?.record(global, offset);
    return key;
  }

  private localKey(written: Key, offset: number): Key {
    if (typeof written !== "number" && written.text !== "") return written;
    const number = this.takeNumber("%", written, this.nextLocal, offset);
    this.nextLocal = number + 1;
    return number;
  }

  defineLocal(written: Key, value: Instruction | Argument, offset: number): void {
    const { nextLocal, numberedLocals } = this;
    if (
      typeof written === "number" &&
      written === nextLocal &&
      nextLocal < numberedLocals.length &&
      numberedLocals[nextLocal] === undefined
    ) {
      numberedLocals[this.nextLocal++] = value;
    } else this.defineOtherLocal(written, value, offset);
  }

  private defineOtherLocal(written: Key, value: Instruction | Argument, offset: number): void {
    const key = this.localKey(written, offset);
    if (typeof key !== "number") value.name = key.text;
    const earlier = this.findLocal(key);
    if (earlier !== undefined) this.resolve("%", key, earlier, value, offset);
    this.bindLocal(key, value);
  }

  /** Adds a block at the end of the current function. */
  defineBlock(written: Key, offset: number): Block {
    const owner = this.function as IRFunction;
    const key = this.localKey(written, offset);
    const earlier = this.findLocal(key);
    const isAwaited = earlier instanceof Block && !earlier.isPlaced;
    const block = isAwaited ? earlier : new Block(owner, nameOfKey(key));
    if (earlier === undefined) this.bindLocal(key, block);
    else if (!isAwaited) this.resolve("%", key, earlier, block, offset);
    owner.placeBlock(block, undefined);
    return block;
  }

  private failUndefined(offset: number, where: string): never {
    this.p.seek(offset);
    return this.p.fail(`${this.p.tokenText()} is not defined in ${where}`);
  }

  /** Resolves the current function's forward references, and forgets its names. */
  finishFunction(where = "this function"): void {
    for (const forward of this.forwardLocals) {
      if (forward.target === null) this.failUndefined(forward.offset, where);
    }
    const missing = this.forwardBlocks.findIndex((block) => !block.isPlaced);
    if (missing >= 0) this.failUndefined(this.forwardBlockOffsets[missing], where);
    for (const user of this.localUsers) if (!patch(user)) this.waitingInstructions.push(user);
    for (const word of this.namedLocals) word.local = null;
    this.function = null;
    this.numberedLocals = newLocals(Math.min(this.nextLocal, EXPECTED_LOCALS));
    this.nextLocal = 0;
    this.namedLocals = [];
    this.forwardLocals = [];
    this.forwardBlocks = [];
    this.forwardBlockOffsets = [];
    this.localUsers = [];
  }

  finishModule(): void {
    for (const forward of this.forwardGlobals) {
      if (forward.target === null) this.failUndefined(forward.offset, "this module");
    }
    for (const users of [this.waitingInstructions, this.waitingConstants, this.p.module.globals]) users.forEach(patch);
    for (const wrapped of this.waitingMetadata) {
      const { value } = wrapped;
      wrapped.retarget(value instanceof Forward ? (value.target as Value) : value);
    }
  }
}
