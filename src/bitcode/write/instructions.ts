import { NONE } from "../../analysis/numbering.ts";
import type { Block } from "../../ir/block.ts";
import type { CallSite } from "../../ir/call-site.ts";
import { callingConventionCode } from "../../ir/calling-conventions.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { ALIGN_MASK, ALIGN_SHIFT, FLAG_MASK, ORDERING_MASK } from "../../ir/instruction-bits.ts";
import { type Metadata, MetadataValue } from "../../ir/metadata.ts";
import {
  FAST_MATH_BITS,
  FLAG_BITS,
  FLOAT_PREDICATES,
  type FloatPredicate,
  type Form,
  INT_PREDICATES,
  type IntPredicate,
  OPCODES,
  type OpcodeInfo,
} from "../../ir/opcodes.ts";
import { spellName } from "../../ir/spelling.ts";
import { labelType, metadataType, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { type Abbreviation, IN_FUNCTION } from "../abbreviations.ts";
import {
  ALLOCA_EXPLICIT_TYPE,
  BUNDLE_METADATA,
  CALL,
  encodeFlags,
  FIRST_INT_PREDICATE,
  FUNCTION,
  INVOKE_EXPLICIT_TYPE,
  operatorCode,
} from "../codes.ts";
import { type FieldSink, ORDERING, SYNC_SCOPE } from "../instruction-fields.ts";
import { findLayout, type InstructionLayout } from "../instruction-layouts.ts";
import { LocalTable } from "./locals.ts";
import type { RecordWriter } from "./record-writer.ts";
import type { Tables } from "./tables.ts";

const OPERATOR_CODES = Object.values(OPCODES).map(operatorCode);
const TRIPLES_BY_FORM: Partial<Record<Form, Abbreviation>> = {
  binary: IN_FUNCTION.binary,
  compare: IN_FUNCTION.compare,
  cast: IN_FUNCTION.cast,
  load: IN_FUNCTION.load,
  store: IN_FUNCTION.store,
  br: IN_FUNCTION.branch,
};
const TRIPLES = Object.values(OPCODES).map(({ form }) => TRIPLES_BY_FORM[form]);
const TAIL_BITS = { tail: CALL.tail, musttail: CALL.tail | CALL.musttail, notail: CALL.notail };

function predicateCode(info: OpcodeInfo, predicate: Detail): number {
  if (info === OPCODES.fcmp) return FLOAT_PREDICATES.indexOf(predicate as FloatPredicate);
  return FIRST_INT_PREDICATE + INT_PREDICATES.indexOf(predicate as IntPredicate);
}

/** Writes the record of each instruction of a function whose values and blocks are numbered. */
export abstract class InstructionWriter implements FieldSink {
  protected readonly out: RecordWriter;
  protected readonly tables: Tables;
  protected readonly locals = new LocalTable();
  /** The number that the next instruction with a result has. Operands are written as distances back from it. */
  protected nextId = 0;

  constructor(out: RecordWriter, tables: Tables) {
    this.out = out;
    this.tables = tables;
  }

  protected abstract metadataId(metadata: Metadata): number;

  protected writeInstruction(instruction: Instruction): void {
    const isPlain = (instruction.variant.bits & ~ALIGN_MASK) === 0;
    if (!(isPlain && this.tryWriteTriple(instruction))) this.writeAny(instruction);
  }

  /** Writes the commonest instructions, which have three numbers if their operands are defined already. */
  private tryWriteTriple({ type, variant, first, second, rest }: Instruction): boolean {
    const { info, bits, detail } = variant;
    const abbreviation = TRIPLES[info.index];
    if (abbreviation === undefined || (info.form === "br" && second === null)) return false;
    const distance = this.distanceBack(first as Value);
    let left = distance;
    let right: number;
    let last = OPERATOR_CODES[info.index];
    if (info.form === "br") {
      left = this.blockId(second as Value);
      right = this.blockId(rest as Value);
      last = distance;
    } else if (info.form === "store") {
      left = this.distanceBack(second as Value);
      right = distance;
    } else right = second === null ? this.tables.types.id(type) : this.distanceBack(second);
    if (info.form === "load" || info.form === "store") last = bits >> ALIGN_SHIFT;
    else if (info.form === "compare") last = predicateCode(info, detail);
    return this.out.tryEmitTriple(abbreviation, left, right, last);
  }

  /** Gives -1, which fits no abbreviation, for a value that the reader has not met yet. */
  private distanceBack(value: Value): number {
    const distance = this.nextId - this.id(value);
    return distance > 0 ? distance : -1;
  }

  private writeAny(instruction: Instruction): void {
    const { out } = this;
    const { info, bits } = instruction;
    const first = instruction.first as Value;
    const second = instruction.second as Value;
    switch (info.form) {
      case "binary":
        this.pushTyped(first);
        this.pushValue(second);
        out.push(OPERATOR_CODES[info.index]);
        out.emitAs(this.pushFlags(instruction) ? IN_FUNCTION.flaggedBinary : IN_FUNCTION.binary);
        break;
      case "load":
        this.pushTyped(first);
        this.pushType(instruction.type);
        if (this.pushAccess(instruction)) out.emit(FUNCTION.atomicLoad);
        else out.emitAs(IN_FUNCTION.load);
        break;
      case "store":
        this.pushTyped(second);
        this.pushTyped(first);
        if (this.pushAccess(instruction)) out.emit(FUNCTION.atomicStore);
        else out.emitAs(IN_FUNCTION.store);
        break;
      case "br":
        if (second === null) {
          out.emitSingle(IN_FUNCTION.jump, this.blockId(first));
          break;
        }
        this.pushBlock(second);
        this.pushBlock(instruction.rest as Value);
        this.pushValue(first);
        out.emitAs(IN_FUNCTION.branch);
        break;
      case "cast":
        this.pushTyped(first);
        this.pushType(instruction.type);
        out.push(OPERATOR_CODES[info.index]);
        out.emitAs(this.pushFlags(instruction) ? IN_FUNCTION.flaggedCast : IN_FUNCTION.cast);
        break;
      case "compare":
        this.pushTyped(first);
        this.pushValue(second);
        out.push(predicateCode(info, instruction.detail));
        out.emitAs(this.pushFlags(instruction) ? IN_FUNCTION.flaggedCompare : IN_FUNCTION.compare);
        break;
      case "getelementptr":
        out.push(encodeFlags(info, bits));
        this.pushType(instruction.detail as Type);
        this.pushAllTyped(instruction, 0);
        out.emitAs(IN_FUNCTION.getelementptr);
        break;
      case "phi":
        this.writePhi(instruction);
        break;
      case "call":
        this.writeCall(instruction);
        break;
      case "alloca":
        this.writeAlloca(instruction);
        break;
      case "ret":
        if (first !== null) this.pushTyped(first);
        out.emitAs(first === null ? IN_FUNCTION.retVoid : IN_FUNCTION.ret);
        break;
      default:
        this.writeByLayout(instruction);
    }
  }

  private writeByLayout(instruction: Instruction): void {
    const { code, fields } = findLayout(instruction.info) as InstructionLayout;
    for (let index = 0; index < fields.length; index++) fields[index].write(this, instruction);
    this.out.emit(code);
  }

  private writePhi(phi: Instruction): void {
    this.pushType(phi.type);
    for (let index = 0, count = phi.operandCount; index < count; index += 2) {
      this.out.pushSigned(this.nextId - this.id(phi.operand(index)));
      this.pushBlock(phi.operand(index + 1));
    }
    this.pushFlags(phi);
    this.out.emitAs(IN_FUNCTION.phi);
  }

  private writeAlloca(alloca: Instruction): void {
    const { out } = this;
    const { bits } = alloca;
    const count = alloca.operand(0);
    const align = (bits & ALIGN_MASK) >> ALIGN_SHIFT;
    this.pushType(alloca.detail as Type);
    this.pushType(count.type);
    out.push(this.id(count));
    out.push((align & 31) | ((align >> 5) << 8) | encodeFlags(OPCODES.alloca, bits) | ALLOCA_EXPLICIT_TYPE);
    const { addressSpace } = alloca.type;
    if (addressSpace !== this.tables.module.workingLayout.allocaAddressSpace) out.push(addressSpace);
    out.emitAs(IN_FUNCTION.alloca);
  }

  private writeCall(call: Instruction): void {
    const { out } = this;
    const { functionType, argumentCount, callingConvention, attributes, tail, bundles } = call.detail as CallSite;
    const firstBlock = bundles.length === 0 ? 1 + argumentCount : this.writeBundles(call);
    const convention = callingConvention === "ccc" ? 0 : callingConventionCode(callingConvention);
    out.push(this.tables.attributes.id(attributes));
    if (call.info === OPCODES.call) {
      const fastMath = call.bits & FAST_MATH_BITS ? CALL.fastMath : 0;
      out.push((convention << 1) | CALL.explicitType | fastMath | (tail === undefined ? 0 : TAIL_BITS[tail]));
      this.pushFlags(call);
    } else {
      out.push(
        call.info === OPCODES.invoke ? convention | INVOKE_EXPLICIT_TYPE : (convention << 1) | CALL.explicitType,
      );
      this.pushBlock(call.operand(firstBlock));
      if (call.info === OPCODES.callbr) out.push(call.operandCount - firstBlock - 1);
      for (let index = firstBlock + 1; index < call.operandCount; index++) this.pushBlock(call.operand(index));
    }
    this.pushType(functionType);
    this.pushTyped(call.first as Value);
    const { params } = functionType;
    for (let index = 0; index < argumentCount; index++) {
      const argument = call.operand(index + 1);
      if (index >= params.length) this.pushTyped(argument);
      else if (params[index] === metadataType) this.pushMetadata(argument as MetadataValue);
      else if (params[index] === labelType) this.pushBlock(argument);
      else this.pushValue(argument);
    }
    if (call.info === OPCODES.call) out.emitAs(IN_FUNCTION.call);
    else out.emit(call.info === OPCODES.invoke ? FUNCTION.invoke : FUNCTION.callbr);
  }

  /** Gives the index of the first operand after those of the bundles. */
  private writeBundles(call: Instruction): number {
    const { out } = this;
    let index = 1 + call.site.argumentCount;
    for (const { tag, count } of call.site.bundles) {
      out.push(this.tables.bundleTags.id(tag));
      for (const end = index + count; index < end; index++) {
        const operand = call.operand(index);
        if (operand instanceof MetadataValue) {
          out.push(BUNDLE_METADATA);
          this.pushMetadata(operand);
        } else this.pushTyped(operand);
      }
      out.emit(FUNCTION.bundle);
    }
    return index;
  }

  /** Pushes the alignment and volatility of a load or store, and gives whether it is atomic. */
  private pushAccess(access: Instruction): boolean {
    const { bits } = access;
    this.out.push((bits & ALIGN_MASK) >> ALIGN_SHIFT);
    this.out.push(bits & FLAG_BITS.volatile ? 1 : 0);
    if ((bits & ORDERING_MASK) === 0) return false;
    ORDERING.write(this, access);
    SYNC_SCOPE.write(this, access);
    return true;
  }

  push(number: number): void {
    this.out.push(number);
  }

  pushConstant(value: Value): void {
    this.out.push(this.id(value));
  }

  pushSyncScope(scope: string): void {
    this.out.push(this.tables.syncScopes.id(scope));
  }

  /** Pushes the optional flags, and gives whether there are any. */
  private pushFlags({ info, bits }: Instruction): boolean {
    if ((bits & FLAG_MASK) === 0) return false;
    this.out.push(encodeFlags(info, bits));
    return true;
  }

  protected id(value: Value): number {
    // Most operands are instructions, and a property of one known class is far quicker to read than that of any value.
    const id = value instanceof Instruction ? this.locals.resultId(value) : NONE;
    return id === NONE ? this.tables.values.id(value) : id;
  }

  pushValue(value: Value): void {
    this.out.push(this.nextId - this.id(value));
  }

  /** Pushes a value, with its type if the reader has not met it yet. */
  pushTyped(value: Value): void {
    const distance = this.nextId - this.id(value);
    this.out.push(distance);
    if (distance <= 0) this.pushType(value.type);
  }

  private pushAllTyped(instruction: Instruction, start: number): void {
    for (let index = start, count = instruction.operandCount; index < count; index++) {
      this.pushTyped(instruction.operand(index));
    }
  }

  private pushMetadata({ metadata }: MetadataValue): void {
    this.out.push(this.nextId - this.metadataId(metadata));
  }

  pushType(type: Type): void {
    this.out.push(this.tables.types.id(type));
  }

  pushBlock(value: Value): void {
    this.out.push(this.blockId(value));
  }

  private blockId(value: Value): number {
    const id = this.locals.blockId(value as Block);
    if (id !== NONE) return id;
    const user = spellName(this.locals.owner.name);
    throw new UsageError(`writeBitcode: @${user} uses a block that was erased or belongs to another function.`);
  }
}
