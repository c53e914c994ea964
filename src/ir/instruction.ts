import { UsageError } from "../support/errors.ts";
import { listOf } from "../support/lists.ts";
import { checkChoice } from "../support/options.ts";
import { checkedLocalName, describeArgument, describeMismatch, refuseArgument } from "./arguments.ts";
import { AttributeList, checkAlignment, type SignatureAttributes } from "./attributes.ts";
import type { Block } from "./block.ts";
import { type CallSite, type OperandBundle, sharedSite } from "./call-site.ts";
import { type CallingConvention, callingConventionCode } from "./calling-conventions.ts";
import { type ConstantInt, toConstant } from "./constants.ts";
import {
  ALIGN_MASK,
  ALIGN_SHIFT,
  alignBits,
  alignmentOf,
  FAILURE_ORDERING_SHIFT,
  ORDERING_MASK,
  ORDERING_SHIFT,
} from "./instruction-bits.ts";
import { type Attachment, attachedNode, type DebugRecord, MetadataNode, withAttachment } from "./metadata.ts";
import {
  type AtomicOperation,
  bitsOfFlag,
  FLAG_BITS,
  type Flag,
  type FloatPredicate,
  type Form,
  flagsOf,
  type IntPredicate,
  type Opcode,
  type OpcodeInfo,
  ORDERINGS,
  type Ordering,
  TAIL_KINDS,
  type TailKind,
} from "./opcodes.ts";
import { placesOfBlock, removeEntries } from "./phi-entries.ts";
import { flattenRecords, type RecordList } from "./record-list.ts";
import { type FunctionType, labelType, type Type } from "./types.ts";
import { checkUnused, forgetInMetadata, noteOperands, noteUse } from "./uses.ts";
import { type AnyType, type User, Value } from "./value.ts";
import { type Variant, variantOf } from "./variant.ts";
import { writable } from "./writable.ts";

/** See the table in opcodes.ts for which an instruction has. */
export type Detail = Type | IntPredicate | FloatPredicate | AtomicOperation | CallSite | readonly number[] | null;

const NONE: readonly never[] = [];

/** What few instructions have, kept apart so that the others stay small. */
export class Extras {
  location: MetadataNode | undefined;
  attachments: readonly Attachment[] = NONE;
  debugRecords: RecordList = NONE;
  syncScope: string | undefined = undefined;

  constructor(location: MetadataNode | undefined) {
    this.location = location;
  }
}

/**
 * An instruction, and the value that it computes. All opcodes share this class; a member that belongs to some of
 * them, such as `predicate`, throws on the others.
 */
export class Instruction<T extends Type = AnyType> extends Value<T> implements User {
  // Every instruction has these fields and no others: with one shape and inline operands, a module takes a third less
  // memory and builds much faster than with a class for each opcode and an array of operands.
  /** The instruction after it in its block. */
  readonly next: Instruction | undefined;
  /** @internal */
  variant: Variant;
  declare readonly type: T;
  /** @internal Belongs to analysis/numbering.ts. */
  slot: number;
  private localName: string;
  /** @internal */
  first: Value | null;
  /** @internal */
  second: Value | null;
  /** @internal The third operand if it is the last, or else an array of the third and those after it. */
  rest: Value | Value[] | null;
  /** The block that it is in. */
  readonly block: Block | undefined;
  /** The instruction before it in its block. */
  readonly previous: Instruction | undefined;
  /** @internal Its location if it has nothing else, so that one field serves both. */
  notes: MetadataNode | Extras | null;

  /** @internal Checks nothing: see typing/rules.ts. */
  constructor(
    info: OpcodeInfo,
    type: T,
    first: Value | null,
    second: Value | null,
    rest: Value | Value[] | null,
    detail: Detail,
    bits: number,
  ) {
    super();
    // These two come first, so that a search by opcode reads one cache line of each instruction.
    this.next = undefined;
    this.variant = variantOf(info, bits, detail);
    this.type = type;
    this.slot = -1;
    this.localName = "";
    this.first = first;
    this.second = second;
    this.rest = rest;
    this.block = undefined;
    this.previous = undefined;
    this.notes = null;
  }

  /** @internal Makes an instruction from the first `count` operands, which it copies. Checks nothing. */
  static of(
    info: OpcodeInfo,
    type: Type,
    operands: readonly Value[],
    detail: Detail = null,
    bits = 0,
    count = operands.length,
  ): Instruction {
    const rest = count < 3 ? null : count === 3 ? operands[2] : operands.slice(2, count);
    return new Instruction(
      info,
      type,
      count > 0 ? operands[0] : null,
      count > 1 ? operands[1] : null,
      rest,
      detail,
      bits,
    );
  }

  get kind(): "instruction" {
    return "instruction";
  }

  /** Its name. If this is "", it is numbered in the output. Duplicate names get a suffix there. */
  get name(): string {
    return this.localName;
  }

  set name(name: string) {
    this.checkEditable();
    this.localName = checkedLocalName(name);
  }

  /** @internal */
  get info(): OpcodeInfo {
    return this.variant.info;
  }

  /** @internal Flags, alignment and orderings. */
  get bits(): number {
    return this.variant.bits;
  }

  /** @internal */
  set bits(bits: number) {
    this.variant = variantOf(this.info, bits, this.detail);
    this.block?.function.noteInstruction(this);
  }

  /** @internal */
  get detail(): Detail {
    return this.variant.detail;
  }

  /** @internal */
  set detail(detail: Detail) {
    this.variant = variantOf(this.info, this.bits, detail);
    this.block?.function.noteInstruction(this);
  }

  /** Its opcode. */
  get opcode(): Opcode {
    return this.info.name;
  }

  /** Whether it ends a block. */
  get isTerminator(): boolean {
    return this.info.terminator;
  }

  get operandCount(): number {
    const rest = this.rest;
    if (rest !== null) return Array.isArray(rest) ? 2 + rest.length : 3;
    return this.second !== null ? 2 : this.first !== null ? 1 : 0;
  }

  operand(index: number): Value {
    const value = this.operandAt(index);
    if (value === null || value === undefined) throw new UsageError(`This ${this.opcode} has no operand ${index}.`);
    return value;
  }

  /** @internal Gives null or undefined past the last operand. */
  operandAt(index: number): Value | null | undefined {
    if (index === 0) return this.first;
    if (index === 1) return this.second;
    const rest = this.rest;
    return Array.isArray(rest) ? rest[index - 2] : index === 2 ? rest : null;
  }

  /** A copy of the operands, in the order of LLVM's text; a callee comes first. */
  get operands(): Value[] {
    return this.operandsFrom(0);
  }

  /** @internal A copy of the operands from `start` up to `end`. */
  operandsFrom(start: number, end = this.operandCount): Value[] {
    const operands: Value[] = [];
    for (let index = start; index < end; index++) operands.push(this.operandAt(index) as Value);
    return operands;
  }

  /** Replaces an operand with a value of the same type. */
  setOperand(index: number, value: Value): void {
    this.checkEditable();
    const { type } = this.operand(index);
    if (!(value instanceof Value) || value.type !== type) {
      throw new UsageError(
        `Operand ${index} of this ${this.opcode} has type ${type}, so it cannot be ${describeMismatch(value, type)}.`,
      );
    }
    if (index === 0) this.first = value;
    else if (index === 1) this.second = value;
    else if (Array.isArray(this.rest)) this.rest[index - 2] = value;
    else this.rest = value;
    noteUse(this, index, value);
  }

  /** @internal Adds two operands to an even number of them. Checks nothing. */
  pushPair(first: Value, second: Value): void {
    if (this.first === null) {
      this.first = first;
      this.second = second;
    } else if (this.rest === null) this.rest = listOf(first, second);
    else (this.rest as Value[]).push(first, second);
    if (this.block === undefined || this.block.function.localUses === null) return;
    noteUse(this, this.operandCount - 2, first);
    noteUse(this, this.operandCount - 1, second);
  }

  /** @internal Changes the type of its result. Checks nothing. */
  retype(type: T): void {
    writable<Instruction<T>>(this).type = type;
  }

  /** @internal Replaces all operands. Checks nothing. */
  resetOperands(operands: readonly Value[]): void {
    const { first, second, rest } = Instruction.of(this.info, this.type, operands);
    this.first = first;
    this.second = second;
    this.rest = rest;
    noteOperands(this);
  }

  /** A terminator's successor blocks, listed once for each edge. */
  get successors(): Block[] {
    return this.info.terminator ? (this.operands.filter((operand) => operand.type === labelType) as Block[]) : [];
  }

  /** Its flags, such as `nsw` and `volatile`. */
  get flags(): Flag[] {
    return flagsOf(this.info, this.bits);
  }

  /** Whether a flag is set, or implied by one that is. */
  hasFlag(flag: Flag): boolean {
    return this.info.flags.includes(flag) && (this.bits & bitsOfFlag(flag)) === bitsOfFlag(flag);
  }

  /** Sets or clears a flag. */
  setFlag(flag: Flag, on = true): void {
    this.checkEditable();
    checkChoice(`flag of ${this.opcode}`, flag, this.info.flags);
    if (on) this.bits |= bitsOfFlag(flag);
    else if (flag === "nusw" || flag === "inbounds") this.bits &= ~(FLAG_BITS.inbounds | FLAG_BITS[flag]);
    else this.bits &= ~bitsOfFlag(flag);
  }

  /** The alignment of an alloca or a memory access. */
  get align(): number | undefined {
    const code = (this.bits & ALIGN_MASK) >> ALIGN_SHIFT;
    return code === 0 ? undefined : alignmentOf(code);
  }

  set align(align: number) {
    this.expect("alignment", "alloca", "load", "store", "cmpxchg", "atomicrmw");
    this.checkEditable();
    checkAlignment(align);
    this.bits = (this.bits & ~ALIGN_MASK) | alignBits(align);
  }

  /** The ordering of an atomic operation; for `cmpxchg`, when it succeeds. */
  get ordering(): Ordering | undefined {
    return (this.bits & ORDERING_MASK) === 0 ? undefined : ORDERINGS[((this.bits >> ORDERING_SHIFT) & 7) - 1];
  }

  /** The ordering of a `cmpxchg` that fails. */
  get failureOrdering(): Ordering {
    this.expect("failure ordering", "cmpxchg");
    return ORDERINGS[((this.bits >> FAILURE_ORDERING_SHIFT) & 7) - 1];
  }

  /** The scope of an atomic operation, such as `"singlethread"`; undefined for the whole system. */
  get syncScope(): string | undefined {
    return this.extras?.syncScope;
  }

  set syncScope(scope: string | undefined) {
    this.checkEditable();
    this.ownExtras().syncScope = scope || undefined;
  }

  /** How an `icmp` or `fcmp` compares. */
  get predicate(): IntPredicate | FloatPredicate {
    return this.expect("predicate", "compare") as IntPredicate | FloatPredicate;
  }

  /** What an `atomicrmw` does. */
  get operation(): AtomicOperation {
    return this.expect("atomic operation", "atomicrmw") as AtomicOperation;
  }

  /** The allocated type of an `alloca`, or the source element type of a `getelementptr`. */
  get elementType(): Type {
    return this.expect("element type", "alloca", "getelementptr") as Type;
  }

  /** A copy of the indices of an `extractvalue` or `insertvalue`. */
  get indices(): readonly number[] {
    return (this.expect("constant indices", "extractvalue", "insertvalue") as readonly number[]).slice();
  }

  /** Whether it is a `call`, `invoke` or `callbr`. */
  get isCall(): boolean {
    return this.info.form === "call";
  }

  /** @internal */
  get site(): CallSite {
    if (this.info.form !== "call") this.expect("callee or arguments", "call");
    return this.detail as CallSite;
  }

  /** A call's callee. */
  get callee(): Value {
    this.expect("callee", "call");
    return this.operand(0);
  }

  /** A copy of a call's arguments. */
  get args(): Value[] {
    return this.operandsFrom(1, 1 + this.site.argumentCount);
  }

  /** The signature with which a call is made. */
  get functionType(): FunctionType {
    return this.site.functionType;
  }

  /** A copy of a call's operand bundles. */
  get bundles(): OperandBundle[] {
    const { argumentCount, bundles } = this.site;
    const operands = this.operands;
    let end = 1 + argumentCount;
    return bundles.map(({ tag, count }) => {
      end += count;
      return { tag, operands: operands.slice(end - count, end) };
    });
  }

  /** A call's convention. */
  get callingConvention(): CallingConvention {
    return this.site.callingConvention;
  }

  set callingConvention(callingConvention: CallingConvention) {
    callingConventionCode(callingConvention);
    this.editSite({ callingConvention });
  }

  /** A call's attributes. Add to them with `call.attributes = call.attributes.with(…)`. */
  get attributes(): AttributeList {
    return this.site.attributes;
  }

  set attributes(attributes: SignatureAttributes) {
    this.editSite({ attributes: AttributeList.from(attributes) });
  }

  /** A call's tail-call marker: `tail`, `musttail` or `notail`. */
  get tail(): TailKind | undefined {
    return this.site.tail;
  }

  set tail(tail: TailKind | undefined) {
    if (this.opcode !== "call") throw new UsageError(`Only a call has a tail marker, and this is a ${this.opcode}.`);
    this.editSite({ tail: tail && checkChoice("tail marker", tail, TAIL_KINDS) });
  }

  private editSite(change: Partial<CallSite>): void {
    this.checkEditable();
    this.detail = sharedSite({ ...this.site, ...change });
  }

  /** A copy of a phi's entries. */
  get incoming(): [value: Value<T>, block: Block][] {
    this.expect("incoming values", "phi");
    return this.pairsFrom(0) as [Value<T>, Block][];
  }

  /** Adds an incoming value to a phi, for the predecessor `block`. */
  addIncoming(value: Value | number | bigint | boolean, block: Block): void {
    if (this.info.form !== "phi") this.expect("incoming values", "phi");
    const entry = typeof value === "object" ? value : toConstant(this.type, value, "A phi's incoming value");
    if (entry?.type !== this.type) {
      throw new UsageError(
        `This phi has type ${this.type}, so it cannot take ${describeMismatch(value, this.type)}${this.place()}.`,
      );
    }
    this.addPair(entry, block);
  }

  /** Removes a phi's entries for `block`. If more than 64 remain, their order may change. */
  removeIncoming(block: Block): void {
    this.expect("incoming values", "phi");
    this.checkEditable();
    if (block?.type !== labelType) refuseArgument("removeIncoming", "a block", block);
    removeEntries(this, placesOfBlock(this, block));
  }

  /** A copy of a switch's cases. */
  get cases(): [value: ConstantInt, block: Block][] {
    this.expect("cases", "switch");
    return this.pairsFrom(2) as [ConstantInt, Block][];
  }

  /** Adds a case to a switch. */
  addCase(value: ConstantInt | number | bigint, block: Block): void {
    this.expect("cases", "switch");
    const constant = toConstant(this.operand(0).type, value, "A switch's case");
    if (constant.kind !== "int") throw new UsageError(`A switch's case must be a plain integer${this.place()}.`);
    this.addPair(constant, block);
  }

  private pairsFrom(start: number): [Value, Value][] {
    const pairs: [Value, Value][] = [];
    for (let index = start, count = this.operandCount; index < count; index += 2) {
      pairs.push([this.operand(index), this.operand(index + 1)]);
    }
    return pairs;
  }

  private addPair(value: Value, block: Block): void {
    this.checkEditable();
    if (block?.type !== labelType) {
      throw new UsageError(
        `This ${this.opcode} needs a block, but was given ${describeArgument(block)}${this.place()}.`,
      );
    }
    this.pushPair(value, block);
  }

  /** Its source location: a `DILocation`. */
  get location(): MetadataNode | undefined {
    const { notes } = this;
    return notes === null ? undefined : notes instanceof MetadataNode ? notes : notes.location;
  }

  set location(location: MetadataNode | undefined) {
    if (location !== undefined && !(location instanceof MetadataNode)) {
      throw new UsageError(`A location must be a DILocation node, not ${describeArgument(location)}.`);
    }
    this.checkEditable();
    const { extras } = this;
    if (extras === null) this.notes = location ?? null;
    else extras.location = location;
  }

  /** @internal */
  get extras(): Extras | null {
    const { notes } = this;
    return notes === null || notes instanceof MetadataNode ? null : notes;
  }

  /** @internal The location stays as it is. */
  set extras(extras: Omit<Extras, "location"> | null) {
    this.notes = this.location ?? null;
    if (extras === null) return;
    const own = this.ownExtras();
    own.attachments = extras.attachments;
    own.debugRecords = extras.debugRecords;
    own.syncScope = extras.syncScope;
  }

  /** Its metadata attachments, apart from {@link location}. */
  get attachments(): readonly Attachment[] {
    return this.extras === null ? NONE : this.extras.attachments;
  }

  /** The attached node of a kind. `"dbg"` is the location. */
  getMetadata(kind: string): MetadataNode | undefined {
    return kind === "dbg" ? this.location : attachedNode(this.attachments, kind);
  }

  /** Attaches a metadata node. Pass undefined to remove it. */
  setMetadata(kind: string, node: MetadataNode | undefined): void {
    this.checkEditable();
    if (kind === "dbg") this.location = node;
    else this.ownExtras().attachments = withAttachment(this.attachments, kind, node);
  }

  /** The debug records that come just before it. */
  get debugRecords(): readonly DebugRecord[] {
    const { extras } = this;
    if (extras === null) return NONE;
    extras.debugRecords = flattenRecords(extras.debugRecords);
    return extras.debugRecords;
  }

  set debugRecords(records: readonly DebugRecord[]) {
    this.checkEditable();
    this.ownExtras().debugRecords = records;
    noteOperands(this);
  }

  /** @internal */
  ownExtras(): Extras {
    const { notes } = this;
    if (notes instanceof Extras) return notes;
    this.notes = new Extras(notes ?? undefined);
    return this.notes;
  }

  /** A copy with the same operands, flags and metadata, in no block. */
  clone(): Instruction<T> {
    const copy = Instruction.of(this.info, this.type, this.operands, this.detail, this.bits);
    copy.name = this.name;
    copy.location = this.location;
    if (this.extras !== null) copy.extras = { ...this.extras, debugRecords: NONE };
    return copy;
  }

  /** Moves it, from wherever it is, to just before another instruction. */
  moveBefore(other: Instruction): void {
    if (!(other instanceof Instruction)) refuseArgument("moveBefore", "an instruction", other);
    if (other !== this) other.requireBlock().insert(this, other);
  }

  /** Moves it, from wherever it is, to just after another instruction. */
  moveAfter(other: Instruction): void {
    if (!(other instanceof Instruction)) refuseArgument("moveAfter", "an instruction", other);
    if (other !== this && other.next !== this) other.requireBlock().insert(this, other.next);
  }

  /** Takes it out of its block, to be inserted elsewhere. Its debug records stay behind. */
  detach(): void {
    this.requireBlock().unlink(this);
  }

  /** Deletes the instruction. Throws if it still has uses: see `replaceAllUses`. */
  erase(): void {
    this.requireBlock();
    checkUnused(this, (user) => user === this);
    forgetInMetadata(this);
    this.detach();
  }

  private checkEditable(): void {
    this.block?.function.checkNotReleased();
  }

  private requireBlock(): Block {
    if (this.block === undefined) throw new UsageError(`This ${this.opcode} is not in a block.`);
    return this.block;
  }

  private place(): string {
    return this.block === undefined ? "" : ` (${this.block.describePlace()})`;
  }

  private expect(what: string, ...forms: readonly Form[]): Detail {
    if (!forms.includes(this.info.form)) throw new UsageError(`The instruction ${this.opcode} has no ${what}.`);
    return this.detail;
  }
}
