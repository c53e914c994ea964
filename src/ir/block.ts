import { UsageError } from "../support/errors.ts";
import { listOf } from "../support/lists.ts";
import { checkedLocalName, refuseArgument } from "./arguments.ts";
import type { IRFunction } from "./function.ts";
import { Instruction } from "./instruction.ts";
import type { DebugRecord } from "./metadata.ts";
import { OPCODES } from "./opcodes.ts";
import { removeEntries } from "./phi-entries.ts";
import { hasRecords, joinRecords, NO_RECORDS, type RecordList } from "./record-list.ts";
import { spellName } from "./spelling.ts";
import { labelType, type SpecialType, voidType } from "./types.ts";
import { checkUnused, forgetInMetadata, noteOperands, noteRecord, usesOf } from "./uses.ts";
import { Value } from "./value.ts";
import { writable } from "./writable.ts";

/** A basic block: instructions that run in order, and end in one terminator. */
export class Block extends Value<SpecialType> {
  declare readonly type: SpecialType;
  /** @internal Belongs to analysis/numbering.ts. */
  slot: number;
  private localName: string;
  /** The function that it belongs to. */
  readonly function: IRFunction;
  /** The block before it in the function. */
  readonly previous: Block | undefined;
  /** The block after it in the function. */
  readonly next: Block | undefined;
  /** Its first instruction. */
  readonly first: Instruction | undefined;
  /** Its last instruction. */
  readonly last: Instruction | undefined;
  /** @internal Debug records at its end, which the next instruction to be appended takes. */
  trailingRecords: RecordList | null;

  /** @internal It is not yet in the function's list: see `IRFunction.placeBlock`. */
  constructor(owner: IRFunction, name: string) {
    super();
    this.type = labelType;
    this.slot = -1;
    this.localName = name;
    this.function = owner;
    this.previous = undefined;
    this.next = undefined;
    this.first = undefined;
    this.last = undefined;
    this.trailingRecords = null;
  }

  get kind(): "block" {
    return "block";
  }

  /** Its label. If this is "", it is numbered in the output. Duplicate labels get a suffix there. */
  get name(): string {
    return this.localName;
  }

  set name(name: string) {
    this.function.checkNotReleased();
    this.localName = checkedLocalName(name);
  }

  /** A copy of the list of its instructions, so that a pass may edit the block while it walks. */
  get instructions(): Instruction[] {
    this.function.checkNotReleased();
    const instructions: Instruction[] = [];
    for (let instruction = this.first; instruction; instruction = instruction.next) instructions.push(instruction);
    return instructions;
  }

  /** Its last instruction, if that ends the block. */
  get terminator(): Instruction | undefined {
    return this.last?.info.terminator ? this.last : undefined;
  }

  /** Its first instruction that is not a phi. */
  get firstNonPhi(): Instruction | undefined {
    let instruction = this.first;
    while (instruction?.info === OPCODES.phi) instruction = instruction.next;
    return instruction;
  }

  /** Its successor blocks, listed once for each edge. */
  get successors(): Block[] {
    return this.last?.successors ?? [];
  }

  /** Its predecessor blocks, listed once for each edge. */
  get predecessors(): Block[] {
    const branches = usesOf(this).map(({ user }) => user);
    return branches.flatMap((user) => (user instanceof Instruction && user.isTerminator && user.block) || []);
  }

  /** @internal Whether it is in its function's list. */
  get isPlaced(): boolean {
    return this.previous !== undefined || this.function.firstBlock === this;
  }

  /** Makes two instructions neighbours. Undefined stands for the block's start or end. */
  private join(earlier: Instruction | undefined, later: Instruction | undefined): void {
    if (earlier === undefined) writable<Block>(this).first = later;
    else writable(earlier).next = later;
    if (later === undefined) writable<Block>(this).last = earlier;
    else writable(later).previous = earlier;
  }

  /** @internal Adds at the end an instruction that is in no block. */
  append(instruction: Instruction): void {
    writable(instruction).block = this;
    this.join(this.last, instruction);
    writable<Block>(this).last = instruction;
    this.function.noteInstruction(instruction);
    if (this.function.localUses !== null) noteOperands(instruction);
    if (this.trailingRecords !== null) {
      this.prependRecords(this.trailingRecords, instruction);
      this.trailingRecords = null;
    }
  }

  /** @internal Adds a debug record just before one of its instructions, or at the end. */
  addRecord(record: DebugRecord, before: Instruction | undefined): void {
    this.function.checkNotReleased();
    if (before === undefined) this.trailingRecords = joinRecords(this.trailingRecords ?? NO_RECORDS, listOf(record));
    else before.ownExtras().debugRecords = joinRecords(before.ownExtras().debugRecords, listOf(record));
    noteRecord(this.function, record);
  }

  /** Puts records ahead of those before one of its instructions, or of those at the end. */
  private prependRecords(records: RecordList, before: Instruction | undefined): void {
    if (before === undefined) this.trailingRecords = joinRecords(records, this.trailingRecords ?? NO_RECORDS);
    else before.ownExtras().debugRecords = joinRecords(records, before.ownExtras().debugRecords);
  }

  /**
   * Inserts an instruction before `before`, or at the end of this block. It is first removed from its current block.
   */
  insert(instruction: Instruction, before?: Instruction): void {
    this.function.checkNotReleased();
    if (!(instruction instanceof Instruction)) refuseArgument("insert", "an instruction", instruction);
    if (before !== undefined && before.block !== this) {
      throw new UsageError(`Cannot insert before this ${before.opcode}: it is not ${this.describePlace()}.`);
    }
    if (instruction === before) return;
    instruction.block?.unlink(instruction);
    if (before === undefined) {
      this.append(instruction);
      return;
    }
    writable(instruction).block = this;
    this.join(before.previous, instruction);
    this.join(instruction, before);
    this.function.noteInstruction(instruction);
    if (this.function.localUses !== null) noteOperands(instruction);
  }

  /** @internal */
  unlink(instruction: Instruction): void {
    this.function.checkNotReleased();
    const { previous, next, extras } = instruction;
    this.join(previous, next);
    const links = writable(instruction);
    links.block = links.previous = links.next = undefined;

    if (extras === null || !hasRecords(extras.debugRecords)) return;
    this.prependRecords(extras.debugRecords, next);
    extras.debugRecords = NO_RECORDS;
  }

  /** Moves it to just before another block of its function. */
  moveBefore(other: Block): void {
    if (!(other instanceof Block)) refuseArgument("moveBefore", "a block", other);
    if (other !== this) this.function.placeBlock(this, other);
  }

  /** Moves it to just after another block of its function. */
  moveAfter(other: Block): void {
    if (!(other instanceof Block)) refuseArgument("moveAfter", "a block", other);
    if (other.function !== this.function) throw new UsageError("A block cannot move to another function.");
    if (other !== this && other.next !== this) this.function.placeBlock(this, other.next);
  }

  /**
   * Moves an instruction and all that follow it to a new block, ends this block with a branch to it, and updates phis.
   * The time is linear in the number of instructions moved, so split a long block from its end backwards.
   */
  splitBefore(instruction: Instruction, name = ""): Block {
    if (instruction?.block !== this || instruction.info === OPCODES.phi) {
      throw new UsageError(`splitBefore needs a non-phi instruction of this block (${this.describePlace()}).`);
    }
    const tail = new Block(this.function, name);
    this.function.placeBlock(tail, this.next);
    const { last } = this;
    this.join(instruction.previous, undefined);
    tail.join(undefined, instruction);
    tail.join(last, undefined);
    tail.trailingRecords = this.trailingRecords;
    this.trailingRecords = null;
    for (let moved = tail.first; moved; moved = moved.next) writable(moved).block = tail;

    for (const { user, index } of usesOf(this)) {
      if (user instanceof Instruction && user.info === OPCODES.phi) user.setOperand(index, tail);
    }
    const branch = new Instruction(OPCODES.br, voidType, tail, null, null, null, 0);
    branch.location = instruction.location;
    this.append(branch);
    return tail;
  }

  /** Deletes the block and its entries in phis. Throws if anything else still uses the block or its instructions. */
  erase(): void {
    const { instructions } = this;
    const phis = new Map<Instruction, number[]>();
    checkUnused(this, (user, index) => {
      if (!(user instanceof Instruction)) return false;
      if (user.info !== OPCODES.phi) return user.block === this;
      const places = phis.get(user) ?? [];
      places.push(index);
      phis.set(user, places);
      return true;
    });
    for (const instruction of instructions) {
      checkUnused(instruction, (user, index) => {
        if (!(user instanceof Instruction)) return false;
        return user.block === this || (phis.has(user) && user.operand(index + 1) === this);
      });
    }
    for (const [phi, places] of phis) removeEntries(phi, places);
    for (const instruction of instructions) forgetInMetadata(instruction);
    for (const instruction of instructions) writable(instruction).block = undefined;
    this.join(undefined, undefined);
    this.function.unlinkBlock(this);
  }

  /** @internal Says where it is, for an error message. */
  describePlace(): string {
    const block = this.name === "" ? "an unnamed block" : `block %${spellName(this.name)}`;
    return `in function @${spellName(this.function.name)}, ${block}`;
  }
}
