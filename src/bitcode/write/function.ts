import { Block } from "../../ir/block.ts";
import type { CallSite } from "../../ir/call-site.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { debugNodes } from "../../ir/debug-nodes.ts";
import type { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import {
  type Attachment,
  type DebugRecord,
  forEachHeldValue,
  type Metadata,
  type MetadataField,
  type MetadataNode,
  MetadataValue,
  ValueMetadata,
} from "../../ir/metadata.ts";
import { metadataType, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { areSameItems } from "../../support/lists.ts";
import { IN_FUNCTION } from "../abbreviations.ts";
import { BLOCK, DEBUG_RECORD, DEBUG_RECORD_ORDER, FUNCTION, METADATA } from "../codes.ts";
import type { ConstantWriter } from "./constants.ts";
import { InstructionWriter } from "./instructions.ts";
import { isFunctionMetadata } from "./metadata-table.ts";
import type { RecordWriter } from "./record-writer.ts";
import type { Tables } from "./tables.ts";

const NO_FIELDS: readonly MetadataField[] = [];
const LOCATION = debugNodes.DILocation.indexOf;

/** Whether an instruction's location is what it should be, and so has a record of its own. */
function isLocation(node: MetadataNode): boolean {
  return node.schema === debugNodes.DILocation;
}

/** Adds attachments to the module's tables. */
export function addAttachments(tables: Tables, attachments: readonly Attachment[]): void {
  for (let index = 0; index < attachments.length; index++) {
    const { kind, node } = attachments[index];
    tables.attachmentKinds.id(kind);
    tables.metadata.add(node);
  }
}

export function pushAttachments(out: RecordWriter, tables: Tables, attachments: readonly Attachment[]): void {
  for (let index = 0; index < attachments.length; index++) {
    const { kind, node } = attachments[index];
    out.push(tables.attachmentKinds.id(kind));
    out.push(tables.metadata.id(node));
  }
}

/** Adds the nodes and strings that a function's body uses to the module's tables. */
export function addBodyMetadata(tables: Tables, owner: IRFunction): void {
  const { metadata } = tables;
  let lastLocation: MetadataNode | undefined;
  for (let block = owner.entry; block !== undefined; block = block.next) {
    for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
      const { location, extras } = instruction;
      if (location !== undefined && location !== lastLocation) {
        lastLocation = location;
        if (!isLocation(location))
          throw new UsageError(
            `writeBitcode: a location must be a DILocation, not a ${location.kind} (${block.describePlace()}).`,
          );
        metadata.add(location.fields[LOCATION.scope]);
        metadata.add(location.fields[LOCATION.inlinedAt]);
      }
      if (extras !== null) {
        if (extras.attachments.length > 0) addAttachments(tables, extras.attachments);
        const records = instruction.debugRecords;
        for (let at = 0; at < records.length; at++) {
          const { operands } = records[at];
          for (let index = 0; index < operands.length; index++) addModuleMetadata(tables, operands[index]);
        }
      }
      if (!instruction.isCall || !mayTakeMetadata(instruction.site)) continue;
      for (let index = 1, count = instruction.operandCount; index < count; index++) {
        const operand = instruction.operand(index);
        if (operand instanceof MetadataValue) addModuleMetadata(tables, operand.metadata);
      }
    }
  }
}

function mayTakeMetadata({ functionType, bundles }: CallSite): boolean {
  return bundles.length > 0 || functionType.variadic || functionType.params.includes(metadataType);
}

function addModuleMetadata(tables: Tables, operand: Metadata): void {
  if (!isFunctionMetadata(operand)) tables.metadata.add(operand);
}

/** Writes the bodies of functions, one after another. */
export class FunctionWriter extends InstructionWriter {
  private readonly constants: ConstantWriter;
  /** The values, and then the lists of values, that the function uses as metadata; each with its number. */
  private heldValues = new Map<Value, number>();
  private valueLists = new Map<Metadata, number>();
  /** How many results the survey has passed. */
  private surveyedResults = 0;
  private lastLocation: readonly MetadataField[] = NO_FIELDS;

  constructor(out: RecordWriter, tables: Tables, constants: ConstantWriter) {
    super(out, tables);
    this.constants = constants;
  }

  /** `addressUsers` are the other functions that take the address of one of its blocks. */
  write(owner: IRFunction, addressUsers: Iterable<IRFunction> | undefined): void {
    const { out } = this;
    const { values } = this.tables;
    const moduleCount = values.count;
    this.locals.enter(owner);
    this.surveyedResults = 0;
    values.addParams(owner);
    const firstConstant = values.count;
    for (let block = owner.firstBlock; block !== undefined; block = block.next) this.survey(block);

    out.enterBlock(BLOCK.function, 5);
    out.push(this.locals.blockCount);
    out.emit(FUNCTION.blockCount);
    if (values.count > firstConstant) this.constants.write(firstConstant);
    this.nextId = this.locals.firstResult = values.count;
    this.writeLocalMetadata();
    const hasAttachments = this.writeBlocks(owner);
    if (addressUsers !== undefined) {
      for (const user of addressUsers) out.push(values.id(user));
      out.emit(FUNCTION.blockAddressUsers);
    }
    this.locals.writeNames(out, moduleCount);
    if (hasAttachments || owner.attachments.length > 0) this.writeAttachments(owner, hasAttachments);
    out.exitBlock();

    values.truncate(moduleCount);
    if (this.heldValues.size > 0) this.heldValues = new Map();
    if (this.valueLists.size > 0) this.valueLists = new Map();
    this.lastLocation = NO_FIELDS;
  }

  /** Checks a block, and numbers its constants. */
  private survey(block: Block): void {
    if (block.terminator === undefined) {
      throw new UsageError(`writeBitcode: a block has no terminator (${block.describePlace()}).`);
    }
    for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
      const { first, second, rest } = instruction;
      const { info } = instruction.variant;
      if (info.terminator && instruction !== block.last) {
        throw new UsageError(`writeBitcode: instructions follow a ${instruction.opcode} (${block.describePlace()}).`);
      }
      if (first !== null && !(first instanceof Instruction)) this.addOperand(first);
      if (second !== null && info.form !== "br" && !(second instanceof Instruction)) this.addOperand(second);
      if (rest !== null && info.form !== "br") this.addLaterOperands(instruction);
      // In bitcode, records follow their instruction.
      if (instruction.type !== voidType) this.surveyedResults++;
      const records = instruction.debugRecords;
      for (let index = 0; index < records.length; index++) this.addRecord(records[index]);
    }
  }

  private addLaterOperands(instruction: Instruction): void {
    for (let index = 2, count = instruction.operandCount; index < count; index++) {
      const operand = instruction.operandAt(index) as Value;
      if (!(operand instanceof Instruction)) this.addOperand(operand);
    }
  }

  private addOperand(value: Value): void {
    if (value instanceof ConstantInt) this.tables.values.addInteger(value);
    else if (value instanceof MetadataValue) this.addMetadata(value.metadata);
    else if (!(value instanceof Block)) this.tables.values.addConstant(value);
  }

  private addRecord({ kind, operands }: DebugRecord): void {
    const value = kind === "value" && operands[0] instanceof ValueMetadata ? operands[0].value : undefined;
    const isPlain =
      value !== undefined && (!(value instanceof Instruction) || this.locals.resultIndex(value) < this.surveyedResults);
    if (isPlain) this.tables.values.addConstant(value);
    for (let index = isPlain ? 1 : 0; index < operands.length; index++) this.addMetadata(operands[index]);
  }

  private addMetadata(metadata: Metadata): void {
    if (!isFunctionMetadata(metadata)) return;
    forEachHeldValue(metadata, this.addHeldValue);
    if (!(metadata instanceof ValueMetadata)) this.valueLists.set(metadata, 0);
  }

  private readonly addHeldValue = ({ value }: ValueMetadata): void => {
    this.tables.values.addConstant(value);
    this.heldValues.set(value, 0);
  };

  private writeLocalMetadata(): void {
    if (this.heldValues.size === 0 && this.valueLists.size === 0) return;
    const { out } = this;
    let id = this.tables.metadata.count;
    out.enterBlock(BLOCK.metadata, 3);
    for (const value of this.heldValues.keys()) {
      this.heldValues.set(value, id++);
      out.push(this.tables.types.id(value.type));
      out.push(this.id(value));
      out.emit(METADATA.value);
    }
    for (const list of this.valueLists.keys()) {
      this.valueLists.set(list, id++);
      forEachHeldValue(list, (held) => out.push(this.metadataId(held)));
      out.emit(METADATA.argumentList);
    }
    out.exitBlock();
  }

  protected metadataId(metadata: Metadata): number {
    if (!isFunctionMetadata(metadata)) return this.tables.metadata.id(metadata);
    return (
      metadata instanceof ValueMetadata ? this.heldValues.get(metadata.value) : this.valueLists.get(metadata)
    ) as number;
  }

  /** Gives whether any instruction has attachments. */
  private writeBlocks(owner: IRFunction): boolean {
    let hasAttachments = false;
    for (let block = owner.firstBlock; block !== undefined; block = block.next) {
      for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
        this.writeInstruction(instruction);
        if (instruction.type !== voidType) this.nextId++;
        if (instruction.notes === null) continue;
        const { location, extras } = instruction;
        if (location !== undefined) this.writeLocation(location.fields);
        if (extras === null) continue;
        hasAttachments ||= extras.attachments.length > 0;
        const records = instruction.debugRecords;
        for (let index = 0; index < records.length; index++) this.writeDebugRecord(records[index]);
      }
    }
    return hasAttachments;
  }

  private writeLocation(fields: readonly MetadataField[]): void {
    const { out, lastLocation } = this;
    this.lastLocation = fields;
    if (fields === lastLocation || areSameItems(fields, lastLocation)) {
      out.emitAs(IN_FUNCTION.sameLocation);
      return;
    }
    out.push(fields[LOCATION.line] as number);
    out.push(fields[LOCATION.column] as number);
    out.push(this.tables.metadata.optionalId(fields[LOCATION.scope]));
    out.push(this.tables.metadata.optionalId(fields[LOCATION.inlinedAt]));
    out.push(fields[LOCATION.isImplicitCode] ? 1 : 0);
    if (fields[LOCATION.atomGroup] !== 0 || fields[LOCATION.atomRank] !== 0) {
      out.pushInteger(fields[LOCATION.atomGroup] as number | bigint);
      out.push(fields[LOCATION.atomRank] as number);
    }
    out.emitAs(IN_FUNCTION.location);
  }

  private writeDebugRecord({ kind, operands }: DebugRecord): void {
    const { out } = this;
    const held = operands[0];
    const distance = kind === "value" && held instanceof ValueMetadata ? this.nextId - this.id(held.value) : 0;
    const order = DEBUG_RECORD_ORDER[kind];
    for (let at = 0; at < order.length; at++) {
      const index = order[at];
      out.push(index === 0 && distance > 0 ? distance : this.metadataId(operands[index]));
    }
    if (distance > 0) out.emitAs(IN_FUNCTION.plainDebugValue);
    else out.emit(DEBUG_RECORD[kind]);
  }

  private writeAttachments(owner: IRFunction, hasInBody: boolean): void {
    const { out, tables } = this;
    out.enterBlock(BLOCK.attachments, 2);
    if (owner.attachments.length > 0) {
      pushAttachments(out, tables, owner.attachments);
      out.emit(METADATA.attachment);
    }
    let index = 0;
    for (let block = owner.firstBlock; hasInBody && block !== undefined; block = block.next) {
      for (let instruction = block.first; instruction !== undefined; instruction = instruction.next, index++) {
        if (instruction.notes === null || instruction.attachments.length === 0) continue;
        out.push(index);
        pushAttachments(out, tables, instruction.attachments);
        out.emit(METADATA.attachment);
      }
    }
    out.exitBlock();
  }
}
