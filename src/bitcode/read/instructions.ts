import type { Block } from "../../ir/block.ts";
import { type CallSite, NO_BUNDLES, type OperandBundle, sharedSite } from "../../ir/call-site.ts";
import { callingConventionName, MAX_CALLING_CONVENTION } from "../../ir/calling-conventions.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { ALIGN_SHIFT, ORDERING_SHIFT } from "../../ir/instruction-bits.ts";
import { MetadataValue } from "../../ir/metadata.ts";
import { FLAG_BITS, OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { i1, labelType, metadataType, pointerType, type Type, voidType } from "../../ir/types.ts";
import { gepType } from "../../ir/typing/memory.ts";
import { shapedLike } from "../../ir/typing/operands.ts";
import type { Value } from "../../ir/value.ts";
import { ALLOCA_EXPLICIT_TYPE, BUNDLE_METADATA, CALL, decodeFlags, FUNCTION } from "../codes.ts";
import { type Draft, type FieldSource, nextOrdering } from "../instruction-fields.ts";
import { findLayout } from "../instruction-layouts.ts";
import type { ReadContext } from "./context.ts";
import { binaryOf, castOf, comparisonOf, predicateOf } from "./operators.ts";
import type { RecordReader } from "./record-reader.ts";

/** Makes an instruction of each record. It checks what result types depend on, and leaves the rest to the verifier. */
export class InstructionReader implements FieldSource {
  protected readonly context: ReadContext;
  protected readonly input: RecordReader;
  protected readonly values: Value[];
  protected blocks: Block[] = [];
  /** Set when an operand is a placeholder. */
  protected sawPlaceholder = false;
  /** The bundles of the call that comes next. */
  protected readonly bundles: OperandBundle[] = [];

  constructor(context: ReadContext) {
    this.context = context;
    this.input = context.input;
    this.values = context.values;
  }

  protected readInstruction(code: number): Instruction {
    const { input, context } = this;
    // The commonest cases share one `new`, which V8 can then afford to inline.
    let info: OpcodeInfo;
    let type: Type = voidType;
    let first: Value;
    let second: Value | null = null;
    let third: Value | null = null;
    let detail: Detail = null;
    let bits = 0;
    if (code === FUNCTION.br) {
      info = OPCODES.br;
      first = this.nextBlock();
      if (input.left > 0) {
        second = first;
        third = this.nextBlock();
        first = this.nextValue(i1);
      }
    } else if (code === FUNCTION.binary || code === FUNCTION.compare) {
      first = this.nextTyped();
      type = first.type;
      second = this.nextValue(type);
      const operator = input.next();
      info = code === FUNCTION.binary ? binaryOf(context, operator, type) : comparisonOf(operator);
      if (code === FUNCTION.compare) {
        type = shapedLike(type, i1);
        detail = predicateOf(context, operator);
      }
      bits = this.nextFlags(info);
    } else if (code === FUNCTION.load || code === FUNCTION.atomicLoad || code === FUNCTION.cast) {
      first = this.nextTyped();
      type = context.nextValueType();
      info = code === FUNCTION.cast ? castOf(context, input.next()) : OPCODES.load;
      bits = code === FUNCTION.cast ? this.nextFlags(info) : this.nextAccess();
    } else if (code === FUNCTION.store || code === FUNCTION.atomicStore) {
      info = OPCODES.store;
      second = this.nextTyped();
      first = this.nextTyped();
      bits = this.nextAccess();
    } else return this.readOther(code);
    const instruction = new Instruction(info, type, first, second, third, detail, bits);
    return code === FUNCTION.atomicLoad || code === FUNCTION.atomicStore ? this.withOrdering(instruction) : instruction;
  }

  private readOther(code: number): Instruction {
    switch (code) {
      case FUNCTION.getelementptr:
        return this.readGep();
      case FUNCTION.phi:
        return this.readPhi();
      case FUNCTION.call:
        return this.readCall(OPCODES.call);
      case FUNCTION.invoke:
      case FUNCTION.callbr:
        return this.readCall(code === FUNCTION.invoke ? OPCODES.invoke : OPCODES.callbr);
      case FUNCTION.alloca:
        return this.readAlloca();
      case FUNCTION.ret:
        return Instruction.of(OPCODES.ret, voidType, this.input.left > 0 ? [this.nextTyped()] : []);
      default:
        return this.readByLayout(code);
    }
  }

  private readByLayout(code: number): Instruction {
    const { info, fields, result } = findLayout(code) ?? this.fail(`instruction record ${code} is unknown`);
    const draft: Draft = { info, operands: [], type: voidType, detail: null, bits: 0, syncScope: "" };
    for (let index = 0; index < fields.length; index++) fields[index].read(this, draft);
    const type = result?.(draft) ?? voidType;
    if (typeof type === "string") return this.fail(type);
    if (result !== undefined) this.context.checkValueType(type);
    const instruction = Instruction.of(info, type, draft.operands, draft.detail, draft.bits);
    if (draft.syncScope !== "") instruction.syncScope = draft.syncScope;
    return instruction;
  }

  private readGep(): Instruction {
    const { input } = this;
    const bits = this.nextFlags(OPCODES.getelementptr);
    const elementType = this.context.nextType();
    const pointer = this.nextTyped();
    const index = input.left > 0 ? this.nextTyped() : null;
    const isSimple = input.left === 0 && (index === null || index.type.kind !== "vector");
    if (isSimple) return new Instruction(OPCODES.getelementptr, pointer.type, pointer, index, null, elementType, bits);
    const operands = [pointer, index as Value];
    while (input.left > 0) operands.push(this.nextTyped());
    return Instruction.of(OPCODES.getelementptr, gepType(pointer, operands), operands, elementType, bits);
  }

  private readPhi(): Instruction {
    const { input } = this;
    const type = this.context.nextValueType();
    if (input.left < 2) return Instruction.of(OPCODES.phi, type, [], null, this.nextFlags(OPCODES.phi));
    const value = this.nextIncoming(type);
    const block = this.nextBlock();
    const rest = input.left < 2 ? null : new Array<Value>(input.left & ~1);
    for (let index = 0; rest !== null && index < rest.length; index += 2) {
      rest[index] = this.nextIncoming(type);
      rest[index + 1] = this.nextBlock();
    }
    return new Instruction(OPCODES.phi, type, value, block, rest, null, this.nextFlags(OPCODES.phi));
  }

  private nextIncoming(type: Type): Value {
    const distance = this.input.next();
    return this.valueAt(distance & 1 ? -(distance >>> 1) : distance >>> 1, type);
  }

  private readAlloca(): Instruction {
    const { input, context } = this;
    const type = context.nextType();
    const countType = context.nextType();
    const count = this.valueAt(this.values.length - input.next(), countType);
    const packed = input.next();
    if ((packed & ALLOCA_EXPLICIT_TYPE) === 0) input.fail("this alloca is too old to read");
    const align = context.alignmentCode((packed & 31) | (((packed >> 8) & 7) << 5)) << ALIGN_SHIFT;
    const flags = decodeFlags(OPCODES.alloca, packed);
    const space = input.left > 0 ? input.next() : context.module.workingLayout.allocaAddressSpace;
    return new Instruction(OPCODES.alloca, pointerType(space), count, null, null, type, align | flags);
  }

  private readCall(info: OpcodeInfo): Instruction {
    const { input, context } = this;
    const attributes = context.pick(context.attributeLists, input.next(), "list of attributes");
    const marks = input.next();
    const convention = (info === OPCODES.invoke ? marks : marks >> 1) & MAX_CALLING_CONVENTION;
    let bits = 0;
    let tail: CallSite["tail"];
    let targets: Block[] | undefined;
    if (info === OPCODES.call) {
      if (marks & CALL.fastMath) bits = this.nextFlags(info);
      tail =
        marks & CALL.notail ? "notail" : marks & CALL.musttail ? "musttail" : marks & CALL.tail ? "tail" : undefined;
    } else targets = [this.nextBlock(), ...this.nextBlocks(info === OPCODES.invoke ? 1 : input.next())];

    const functionType = context.nextFunctionType();
    const operands = new Array<Value>(input.left);
    let count = 0;
    operands[count++] = this.nextTyped();
    for (let index = 0; index < functionType.params.length; index++) {
      const param = functionType.params[index];
      operands[count++] =
        param === metadataType ? this.nextMetadata() : param === labelType ? this.nextBlock() : this.nextValue(param);
    }
    if (input.left > 0 && !functionType.variadic) input.fail("a call has more arguments than its type");
    while (input.left > 0) operands[count++] = this.nextTyped();
    const argumentCount = count - 1;
    let bundles: CallSite["bundles"] = NO_BUNDLES;
    if (this.bundles.length > 0) {
      bundles = this.bundles.map((bundle) => ({ tag: bundle.tag, count: bundle.operands.length }));
      for (const bundle of this.bundles.splice(0)) for (const operand of bundle.operands) operands[count++] = operand;
    }
    if (targets !== undefined) for (const target of targets) operands[count++] = target;
    const callingConvention = convention === 0 ? "ccc" : callingConventionName(convention);
    const site = sharedSite({ functionType, argumentCount, callingConvention, attributes, tail, bundles });
    return Instruction.of(info, functionType.returns, operands, site, bits, count);
  }

  protected readBundle(): void {
    const { input, context } = this;
    const tag = context.pick(context.bundleTags, input.next(), "bundle tag");
    const operands: Value[] = [];
    while (input.left > 0) {
      const isMetadata = input.peek() >>> 0 === BUNDLE_METADATA;
      if (isMetadata) input.next();
      operands.push(isMetadata ? this.nextMetadata() : this.nextTyped());
    }
    this.bundles.push({ tag, operands });
  }

  private nextFlags(info: OpcodeInfo): number {
    const code = this.input.optional();
    return code === 0 ? 0 : decodeFlags(info, code);
  }

  get left(): number {
    return this.input.left;
  }

  next(): number {
    return this.input.next();
  }

  fail(reason: string): never {
    return this.input.fail(reason);
  }

  nextType(): Type {
    return this.context.nextType();
  }

  nextConstant(type: Type): Value {
    return this.context.valueOrPlaceholder(this.input.next(), type);
  }

  nextAlignment(): number {
    return this.context.alignmentCode(this.input.next()) << ALIGN_SHIFT;
  }

  nextSyncScope(): string {
    return this.context.pick(this.context.syncScopes, this.input.next(), "synchronisation scope");
  }

  private nextAccess(): number {
    return this.nextAlignment() | (this.input.next() === 0 ? 0 : FLAG_BITS.volatile);
  }

  private withOrdering(atomic: Instruction): Instruction {
    atomic.bits |= nextOrdering(this, ORDERING_SHIFT);
    const scope = this.nextSyncScope();
    if (scope !== "") atomic.syncScope = scope;
    return atomic;
  }

  /** Takes a value, and its type if it is defined later. */
  nextTyped(): Value {
    const { values } = this;
    const distance = this.input.next();
    if (distance > 0 && distance <= values.length) return values[values.length - distance];
    return this.valueAt(distance, distance > 0 ? voidType : this.context.nextType());
  }

  nextValue(type: Type): Value {
    return this.valueAt(this.input.next(), type);
  }

  private valueAt(distance: number, type: Type): Value {
    const { values } = this;
    if (distance <= 0) this.sawPlaceholder = true;
    else if (distance <= values.length && values[values.length - distance].type === type)
      return values[values.length - distance];
    return this.context.valueOrPlaceholder(this.values.length - distance, type);
  }

  private nextMetadata(): Value {
    return new MetadataValue(
      this.context.pick(this.context.metadata, this.values.length - this.input.next(), "metadata"),
    );
  }

  nextBlock(): Block {
    return this.context.pick(this.blocks, this.input.next(), "block");
  }

  private nextBlocks(count: number): Block[] {
    if (count >>> 0 > this.input.left) this.input.fail("a record has too few operands");
    const blocks: Block[] = [];
    while (blocks.length < count) blocks.push(this.nextBlock());
    return blocks;
  }
}
