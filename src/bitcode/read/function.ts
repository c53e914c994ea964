import { Block } from "../../ir/block.ts";
import { debugNodes } from "../../ir/debug-nodes.ts";
import { Argument, type IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import {
  type DebugRecord,
  DebugRecordObject,
  type Metadata,
  type MetadataField,
  MetadataNode,
  ValueMetadata,
} from "../../ir/metadata.ts";
import { joinRecords } from "../../ir/record-list.ts";
import { voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { areSameItems, listOf } from "../../support/lists.ts";
import { BLOCK, DEBUG_RECORD, DEBUG_RECORD_ORDER, FUNCTION, METADATA, RECORD } from "../codes.ts";
import { type ConstantReader, requireConstant } from "./constants.ts";
import { Awaited, type ReadContext } from "./context.ts";
import { InstructionReader } from "./instructions.ts";
import { attachTo, type MetadataReader } from "./metadata.ts";
import { expandOldConstants, OldConstant } from "./old-constants.ts";
import { END_OF_BLOCK, START_OF_BLOCK } from "./record-reader.ts";

const RECORD_KINDS = new Map(
  Object.entries(DEBUG_RECORD).map(([kind, code]) => [code as number, kind as DebugRecord["kind"]]),
);

/** By a record's code: 1 if it tells more of the instruction before it. */
const ANNOTATES = new Uint8Array(256);
for (const code of [FUNCTION.location, FUNCTION.sameLocation, FUNCTION.plainDebugValue, ...RECORD_KINDS.keys()]) {
  ANNOTATES[code] = 1;
}

/** Reads the bodies of functions, one after another. */
export class FunctionReader extends InstructionReader {
  private readonly constants: ConstantReader;
  private readonly metadata: MetadataReader;
  /** The instructions that have placeholders among their operands. */
  private readonly unresolved: Instruction[] = [];
  /** The function's locations, by a hash of their fields, so that instructions in one place share a node. */
  private locations = new Map<number, MetadataNode>();
  private lastLocation: MetadataNode | undefined = undefined;

  constructor(context: ReadContext, constants: ConstantReader, metadata: MetadataReader) {
    super(context);
    this.constants = constants;
    this.metadata = metadata;
  }

  read(owner: IRFunction): void {
    const { context, input, values } = this;
    const moduleValues = values.length;
    const moduleMetadata = context.metadata.length;
    for (let index = 0; index < owner.params.length; index++) values.push(owner.params[index]);
    input.enterBlock();
    if (input.read() !== FUNCTION.blockCount) input.fail("a function's body does not start with its number of blocks");
    this.makeBlocks(owner, input.next());
    this.readRecords(owner);
    this.resolvePlaceholders();
    if (context.hasOldConstants) expandOldConstants(owner);
    values.length = moduleValues;
    context.metadata.length = moduleMetadata;
    // Not `clear`: see "Garbage" in docs/performance.md.
    if (this.locations.size > 0) this.locations = new Map();
    this.lastLocation = undefined;
  }

  private makeBlocks(owner: IRFunction, count: number): void {
    const { context, input } = this;
    // Each block takes a record of some bits.
    if (count < 1 || count * 3 > input.bitsLeft) input.fail(`a function's body cannot hold ${count >>> 0} blocks`);
    const awaited = context.awaitedBlocks.get(owner);
    this.blocks = new Array<Block>(count);
    for (let index = 0; index < count; index++) {
      const block = awaited?.get(index) ?? new Block(owner, "");
      owner.placeBlock(block, undefined);
      this.blocks[index] = block;
    }
    if (awaited === undefined) return;
    for (const index of awaited.keys()) context.pick(this.blocks, index, "block");
    context.awaitedBlocks.delete(owner);
  }

  private readRecords(owner: IRFunction): void {
    const { input, values } = this;
    let block = owner.firstBlock;
    let last: Instruction | undefined;
    for (let code = input.read(); code !== END_OF_BLOCK; code = input.read()) {
      if (code === START_OF_BLOCK) this.readInnerBlock(owner);
      else if (code === FUNCTION.bundle) this.readBundle();
      else if (ANNOTATES[code] === 1) {
        this.annotate(last ?? input.fail("debug info comes before any instruction"), code);
      } else if (code !== FUNCTION.blockAddressUsers) {
        if (block === undefined) input.fail("an instruction follows a function's last block");
        last = this.readInstruction(code);
        (block as Block).append(last);
        if (last.type !== voidType) values.push(last);
        if (last.variant.info.terminator) block = (block as Block).next;
        if (this.sawPlaceholder) this.unresolved.push(last);
        this.sawPlaceholder = false;
        if (this.bundles.length > 0) input.fail("an operand bundle is not followed by a call");
      }
    }
    if (block !== undefined || this.bundles.length > 0) input.fail("a function's body ends inside a block");
  }

  private readInnerBlock(owner: IRFunction): void {
    switch (this.input.blockId) {
      case BLOCK.constants:
        this.constants.readBlock();
        break;
      case BLOCK.metadata:
        this.metadata.readBlock();
        break;
      case BLOCK.names:
        this.readNames();
        break;
      case BLOCK.attachments:
        this.readAttachments(owner);
        break;
      default:
        this.input.skipBlock();
    }
  }

  /** Gives an instruction its location, or a debug record, from a record that follows it. */
  private annotate(instruction: Instruction, code: number): void {
    if (code === FUNCTION.location) this.lastLocation = this.readLocation();
    if (code === FUNCTION.location || code === FUNCTION.sameLocation) {
      instruction.location = this.lastLocation;
      return;
    }
    const extras = instruction.ownExtras();
    const record = this.readDebugRecord(code);
    extras.debugRecords = joinRecords(extras.debugRecords, listOf(record));
  }

  private readLocation(): MetadataNode {
    const { input, context } = this;
    const line = input.next() >>> 0;
    const column = input.next() >>> 0;
    const scopeId = input.next();
    const scope = context.node(scopeId - 1);
    const inlinedAtId = input.next();
    const inlinedAt = inlinedAtId === 0 ? null : context.node(inlinedAtId - 1);
    const isImplicit = input.optional() !== 0;
    const atomGroup = input.left > 0 ? input.nextInteger() : 0;
    const atomRank = input.optional() & 0xff;
    const fields = listOf<MetadataField>(
      line,
      column > 0xffff ? 0 : column,
      scope,
      inlinedAt,
      isImplicit,
      atomGroup,
      atomRank,
    );

    const key = ((line << 8) ^ column ^ Math.imul(scopeId ^ (inlinedAtId << 15), 0x9e3779b1)) & 0x3fff_ffff;
    const known = this.locations.get(key);
    if (known !== undefined && areSameItems(known.fields, fields)) return known;
    const location = new MetadataNode(debugNodes.DILocation, fields, false);
    this.locations.set(key, location);
    return location;
  }

  private readDebugRecord(code: number): DebugRecord {
    const { input, context } = this;
    const isPlain = code === FUNCTION.plainDebugValue;
    const kind = RECORD_KINDS.get(code) ?? "value";
    const order = DEBUG_RECORD_ORDER[kind];
    const operands = new Array<Metadata>(order.length);
    for (const index of order) {
      const mayBeValue = kind !== "label" && (index === 0 || (kind === "assign" && index === 4));
      if (isPlain && index === 0) operands[index] = this.nextHeldValue();
      else
        operands[index] = mayBeValue
          ? context.pick(context.metadata, input.next(), "metadata")
          : context.node(input.next());
    }
    return new DebugRecordObject(kind, operands);
  }

  private nextHeldValue(): ValueMetadata {
    const value = this.nextTyped();
    const holder = new ValueMetadata(
      value instanceof OldConstant ? requireConstant(this.context, value, "a debug record") : value,
    );
    if (value instanceof Awaited) this.metadata.awaitingValues.push(holder);
    return holder;
  }

  private readNames(): void {
    const { input, context } = this;
    input.enterBlock();
    for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
      if (code === RECORD.blockName) this.nextBlock().name = input.nextName();
      else if (code === RECORD.valueName) {
        const value = context.pick(this.values, input.next(), "value");
        if (value instanceof Instruction || value instanceof Argument) value.name = input.nextName();
        else input.fail("a function gives a name to a constant");
      }
    }
  }

  private readAttachments(owner: IRFunction): void {
    const { input, context } = this;
    let instructions: Instruction[] | undefined;
    input.enterBlock();
    for (let code = input.readRecord(); code !== END_OF_BLOCK; code = input.readRecord()) {
      if (code !== METADATA.attachment) continue;
      if (input.left % 2 === 0) {
        attachTo(owner, context.nextAttachments());
        continue;
      }
      instructions ??= owner.instructions;
      const instruction = context.pick(instructions, input.next(), "instruction");
      const attachments = context.nextAttachments();
      if (attachments.some(({ kind }) => kind === "dbg"))
        input.fail("an instruction has its location as an attachment");
      instruction.ownExtras().attachments = attachments;
    }
  }

  private resolvePlaceholders(): void {
    const { unresolved } = this;
    for (const user of unresolved) {
      for (let index = 0, count = user.operandCount; index < count; index++) {
        const operand = user.operand(index);
        if (operand instanceof Awaited) user.setOperand(index, this.definitionOf(operand));
      }
    }
    unresolved.length = 0;
    const { awaitingValues } = this.metadata;
    if (awaitingValues.length === 0) return;
    for (const holder of awaitingValues.splice(0)) {
      const value = this.definitionOf(holder.value as Awaited);
      holder.retarget(value instanceof Instruction ? value : requireConstant(this.context, value, "metadata"));
    }
  }

  private definitionOf({ id, type }: Awaited): Value {
    this.context.pick(this.values, id, "value");
    return this.context.valueOrPlaceholder(id, type);
  }
}
