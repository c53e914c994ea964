import { UsageError } from "../support/errors.ts";
import { mapped } from "../support/lists.ts";
import { checkedLocalName, describeArgument } from "./arguments.ts";
import { AttributeList, type AttributeSet, type SignatureAttributes } from "./attributes.ts";
import { Block } from "./block.ts";
import type { CallingConvention } from "./calling-conventions.ts";
import { GlobalObject } from "./globals.ts";
import { Instruction } from "./instruction.ts";
import type { MetadataNode } from "./metadata.ts";
import type { IRModule } from "./module.ts";
import { pooledName } from "./name-pool.ts";
import { spellName } from "./spelling.ts";
import type { FunctionType, Type } from "./types.ts";
import { noteOperands, UseIndex } from "./uses.ts";
import { type AnyType, type Constant, type User, Value } from "./value.ts";
import { writable } from "./writable.ts";

/** A parameter, as the function's body sees it. */
export class Argument<T extends Type = AnyType> extends Value<T> {
  declare readonly type: T;
  private localName: string;
  /** The function that it belongs to. */
  readonly function: IRFunction;
  /** Its index in the parameter list. */
  readonly index: number;

  /** @internal */
  constructor(type: T, owner: IRFunction, index: number) {
    super();
    this.type = type;
    this.localName = "";
    this.function = owner;
    this.index = index;
  }

  get kind(): "argument" {
    return "argument";
  }

  /** Its name. If this is "", it is numbered in the output. */
  get name(): string {
    return this.localName;
  }

  set name(name: string) {
    this.function.checkNotReleased();
    this.localName = checkedLocalName(name);
  }

  /** Its attributes, which are part of the function's. */
  get attributes(): AttributeSet {
    return this.function.attributes.param(this.index);
  }
}

/** A function: a declaration until it has a block. `R` is the kind of its result. */
export class IRFunction<R extends Type = AnyType> extends GlobalObject {
  declare readonly valueType: FunctionType<R>;
  /** Its parameters. */
  readonly params: readonly Argument[];
  /** Its calling convention. Calls that the builder creates inherit it. */
  callingConvention: CallingConvention = "ccc";
  /** The name of its garbage collector. */
  gc: string | undefined = undefined;
  /** The preferred alignment of its code: a hint, applied where there is room. Needs LLVM 23 or later. */
  preferredAlign: number | undefined = undefined;
  /** @internal */
  firstBlock: Block | undefined = undefined;
  /** @internal */
  lastBlock: Block | undefined = undefined;
  /** @internal Null until first needed, and never null while the module has its index: see uses.ts. */
  localUses: UseIndex | null;
  /** @internal Set once a stream has written its body and let it go. */
  released = false;
  /** @internal Set once a `blockaddress` of one of its blocks is made. */
  hasBlockAddresses = false;
  /** @internal Set once it has held an instruction that the default LLVM may lack. Few functions ever do. */
  mayHaveRecentCode = false;
  /** @internal Set once it has held an instruction that computes or converts a float. */
  mayComputeFloats = false;
  /** @internal Set if a builder defined it while its module had no target to take default attributes from. */
  lacksTargetDefaults = false;
  private attributeList: AttributeList = AttributeList.empty;

  /** @internal */
  constructor(module: IRModule, name: string, type: FunctionType<R>, addressSpace: number) {
    super(module, name, type, addressSpace);
    this.params = mapped(type.params, (param, index) => new Argument(param, this, index));
    this.localUses = module.globalUses === null ? null : new UseIndex();
  }

  get kind(): "function" {
    return "function";
  }

  override get name(): string {
    return this.symbol;
  }

  override set name(name: string) {
    this.checkNotReleased();
    super.name = name;
  }

  /** Its signature. */
  get functionType(): FunctionType<R> {
    return this.valueType;
  }

  /** Its attributes. Add to them with `fn.attributes = fn.attributes.with(…)`. */
  get attributes(): AttributeList {
    return this.attributeList;
  }

  set attributes(attributes: SignatureAttributes) {
    this.checkNotReleased();
    this.attributeList = AttributeList.from(attributes);
  }

  /** Its personality function, for exception handling. Exception pads need one. */
  get personality(): Constant | undefined {
    return this.held[0] as Constant | undefined;
  }

  set personality(value: Constant | undefined) {
    this.setPointerOperand(0, "personality", value);
  }

  /** Data placed just before its entry. */
  get prefix(): Constant | undefined {
    return this.held[1] as Constant | undefined;
  }

  set prefix(value: Constant | undefined) {
    this.setOperand(1, value);
  }

  /** Bytes placed at its entry, before its own code. */
  get prologue(): Constant | undefined {
    return this.held[2] as Constant | undefined;
  }

  set prologue(value: Constant | undefined) {
    this.setOperand(2, value);
  }

  override get isDeclaration(): boolean {
    return this.firstBlock === undefined && !this.released;
  }

  /** Its entry block. */
  get entry(): Block | undefined {
    this.checkNotReleased();
    return this.firstBlock;
  }

  /** A copy of the list of its blocks, so that a pass may edit the function while it walks. */
  get blocks(): Block[] {
    const blocks: Block[] = [];
    for (let block = this.entry; block; block = block.next) blocks.push(block);
    return blocks;
  }

  /** A copy of the list of the instructions of all its blocks. */
  get instructions(): Instruction[] {
    const instructions: Instruction[] = [];
    for (let block = this.entry; block; block = block.next) {
      for (let instruction = block.first; instruction; instruction = instruction.next) instructions.push(instruction);
    }
    return instructions;
  }

  /** Adds an empty block at the end. */
  addBlock(name = ""): Block {
    if (typeof name !== "string")
      throw new UsageError(`A block's name must be a string, not ${describeArgument(name)}.`);
    const block = new Block(this, pooledName(name));
    this.placeBlock(block, undefined);
    return block;
  }

  /**
   * Deletes its body and debug info, which makes it a declaration again. Its linkage, comdat and personality are kept
   * for a new body.
   */
  deleteBody(): void {
    for (const instruction of this.instructions) writable(instruction).block = undefined;
    // A block that kept its neighbours would still count as placed, and a blockaddress of it as valid.
    for (const block of this.blocks) this.unlinkBlock(block);
    if (this.getMetadata("dbg")?.distinct) this.setMetadata("dbg", undefined);
    this.localUses &&= new UseIndex();
  }

  /** @internal */
  override setOperand(index: number, value: Value | undefined): void {
    this.checkNotReleased();
    super.setOperand(index, value);
  }

  /** Attaches a metadata node, replacing any of the same kind. Pass undefined to remove them. */
  override setMetadata(kind: string, node: MetadataNode | undefined): void {
    this.checkNotReleased();
    super.setMetadata(kind, node);
  }

  /** @internal Lets go of a body that a stream has written. */
  release(): void {
    this.firstBlock = this.lastBlock = undefined;
    this.localUses = null;
    this.released = true;
  }

  /** @internal Takes over the blocks of another function. Uses of that function's parameters are left as they are. */
  takeBody(other: IRFunction): void {
    for (const block of other.blocks) {
      other.unlinkBlock(block);
      writable(block).function = this;
      this.placeBlock(block, undefined);
    }
    this.hasBlockAddresses ||= other.hasBlockAddresses;
    this.mayHaveRecentCode ||= other.mayHaveRecentCode;
    this.mayComputeFloats ||= other.mayComputeFloats;
    if (this.localUses !== null) for (const instruction of this.instructions) noteOperands(instruction);
  }

  /** @internal Hears of an instruction that is new in the body, or has a new variant. */
  noteInstruction(instruction: Instruction): void {
    const { variant } = instruction;
    if (variant.mayBeRecent) this.mayHaveRecentCode = true;
    if (variant.info.computesFloats) this.mayComputeFloats = true;
  }

  /** @internal Puts one of its blocks, placed already or not, before another or at the end. */
  placeBlock(block: Block, before: Block | undefined): void {
    this.checkNotReleased();
    if (before !== undefined && before.function !== this)
      throw new UsageError("A block cannot move to another function.");
    if (block.isPlaced) this.unlinkBlock(block);
    this.join(before === undefined ? this.lastBlock : before.previous, block);
    this.join(block, before);
  }

  /** @internal */
  unlinkBlock(block: Block): void {
    if (!block.isPlaced) return;
    this.join(block.previous, block.next);
    const links = writable(block);
    links.previous = links.next = undefined;
  }

  /** Makes two blocks neighbours. Undefined stands for the function's start or end. */
  private join(earlier: Block | undefined, later: Block | undefined): void {
    if (earlier === undefined) this.firstBlock = later;
    else writable(earlier).next = later;
    if (later === undefined) this.lastBlock = earlier;
    else writable(later).previous = earlier;
  }

  /** @internal */
  checkNotReleased(): void {
    if (!this.released) return;
    throw new UsageError(
      `The body of @${spellName(this.name)} was written out and released. It can only be called now.`,
    );
  }

  /** @internal */
  protected override contains(user: User): boolean {
    return user instanceof Instruction && user.block?.function === this;
  }

  override erase(): void {
    this.checkNotReleased();
    super.erase();
    this.deleteBody();
  }
}
