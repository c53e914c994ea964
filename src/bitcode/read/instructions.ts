import type { Block } from "../../ir/block.ts";
import { type CallSite, NO_BUNDLES, type OperandBundle, sharedSite } from "../../ir/call-site.ts";
import { callingConventionName, MAX_CALLING_CONVENTION } from "../../ir/calling-conventions.ts";
import { structType } from "../../ir/compound-types.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { ALIGN_SHIFT, FAILURE_ORDERING_SHIFT, ORDERING_SHIFT } from "../../ir/instruction-bits.ts";
import { MetadataValue } from "../../ir/metadata.ts";
import { FLAG_BITS, OPCODES, type OpcodeInfo, ORDERINGS } from "../../ir/opcodes.ts";
import { i1, labelType, metadataType, pointerType, type Type, tokenType, voidType } from "../../ir/types.ts";
import { aggregateReach } from "../../ir/typing/computing.ts";
import { gepType } from "../../ir/typing/memory.ts";
import { shapedLike, typeOf } from "../../ir/typing/operands.ts";
import type { Value } from "../../ir/value.ts";
import { ALLOCA, ATOMIC_OPERATORS, BUNDLE_METADATA, CALL, decodeFlags, FUNCTION } from "../codes.ts";
import type { ReadContext } from "./context.ts";
import { binaryOf, castOf, comparisonOf, laneType, predicateOf, shuffleType } from "./operators.ts";
import type { RecordReader } from "./record-reader.ts";

/** Makes an instruction of each record. It checks what result types depend on, and leaves the rest to the verifier. */
export class InstructionReader {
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
      type = typeOf(first);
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
        return this.readRare(code);
    }
  }

  private readRare(code: number): Instruction {
    const { input, context } = this;
    switch (code) {
      case FUNCTION.fneg:
      case FUNCTION.freeze: {
        const info = code === FUNCTION.fneg ? OPCODES.fneg : OPCODES.freeze;
        const value = this.nextTyped();
        if (input.optional() !== 0) input.fail("a unary operator is not one that LLVM 22 has");
        return Instruction.of(info, value.type, [value], null, this.nextFlags(info));
      }
      case FUNCTION.select: {
        const ifTrue = this.nextTyped();
        const ifFalse = this.nextValue(ifTrue.type);
        const operands = [this.nextTyped(), ifTrue, ifFalse];
        return Instruction.of(OPCODES.select, ifTrue.type, operands, null, this.nextFlags(OPCODES.select));
      }
      case FUNCTION.extractelement: {
        const vector = this.nextTyped();
        return Instruction.of(OPCODES.extractelement, laneType(context, vector), [vector, this.nextTyped()]);
      }
      case FUNCTION.insertelement: {
        const vector = this.nextTyped();
        const operands = [vector, this.nextValue(laneType(context, vector)), this.nextTyped()];
        return Instruction.of(OPCODES.insertelement, vector.type, operands);
      }
      case FUNCTION.shufflevector: {
        const vector = this.nextTyped();
        const operands = [vector, this.nextValue(vector.type), this.nextTyped()];
        return Instruction.of(OPCODES.shufflevector, shuffleType(context, vector, operands[2]), operands);
      }
      case FUNCTION.extractvalue:
      case FUNCTION.insertvalue: {
        const aggregate = this.nextTyped();
        const element = code === FUNCTION.insertvalue ? this.nextTyped() : undefined;
        const indices: number[] = [];
        while (input.left > 0) indices.push(input.next() >>> 0);
        const reached = aggregateReach(aggregate.type, indices);
        if (typeof reached === "string") return input.fail(reached);
        if (element === undefined) return Instruction.of(OPCODES.extractvalue, reached, [aggregate], indices);
        return Instruction.of(OPCODES.insertvalue, aggregate.type, [aggregate, element], indices);
      }
      case FUNCTION.va_arg: {
        const list = this.nextValue(context.nextType());
        return Instruction.of(OPCODES.va_arg, context.nextValueType(), [list]);
      }
      case FUNCTION.fence:
        return this.withOrdering(Instruction.of(OPCODES.fence, voidType, []));
      case FUNCTION.cmpxchg: {
        const operands = [this.nextTyped(), this.nextTyped()];
        const { type } = operands[1];
        operands.push(this.nextValue(type));
        const exchange = this.withOrdering(
          Instruction.of(OPCODES.cmpxchg, structType([type, i1]), operands, null, this.nextVolatile()),
        );
        exchange.bits |=
          (this.nextOrdering() << FAILURE_ORDERING_SHIFT) | (input.next() ? FLAG_BITS.weak : 0) | this.nextAlign();
        return exchange;
      }
      case FUNCTION.atomicrmw: {
        const operands = [this.nextTyped(), this.nextTyped()];
        const operation = context.pick(ATOMIC_OPERATORS, input.next(), "atomic operation");
        const update = this.withOrdering(
          Instruction.of(OPCODES.atomicrmw, operands[1].type, operands, operation, this.nextVolatile()),
        );
        update.bits |= this.nextAlign();
        return update;
      }
      default:
        return this.readControl(code);
    }
  }

  private readControl(code: number): Instruction {
    const { input, context } = this;
    switch (code) {
      case FUNCTION.unreachable:
        return Instruction.of(OPCODES.unreachable, voidType, []);
      case FUNCTION.switch: {
        const type = context.nextType();
        const operands = [this.nextValue(type), this.nextBlock()];
        while (input.left > 0) {
          const value = context.valueOrPlaceholder(input.next(), type);
          if (value.kind !== "int") input.fail("a switch's case is not an integer constant");
          operands.push(value, this.nextBlock());
        }
        return Instruction.of(OPCODES.switch, voidType, operands);
      }
      case FUNCTION.indirectbr:
        return Instruction.of(OPCODES.indirectbr, voidType, [
          this.nextValue(context.nextType()),
          ...this.nextBlocks(input.left),
        ]);
      case FUNCTION.resume:
        return Instruction.of(OPCODES.resume, voidType, [this.nextTyped()]);
      case FUNCTION.landingpad: {
        const type = context.nextValueType();
        const bits = input.next() ? FLAG_BITS.cleanup : 0;
        const clauses = this.nextList(input.next(), () => {
          const isFilter = input.next() !== 0;
          const clause = this.nextTyped();
          return isFilter === (clause.type.kind === "array")
            ? clause
            : input.fail("only a filter clause has an array type");
        });
        return Instruction.of(OPCODES.landingpad, type, clauses, null, bits);
      }
      case FUNCTION.catchpad:
      case FUNCTION.cleanuppad: {
        const operands = [this.nextValue(tokenType), ...this.nextList(input.next(), () => this.nextTyped())];
        return Instruction.of(code === FUNCTION.catchpad ? OPCODES.catchpad : OPCODES.cleanuppad, tokenType, operands);
      }
      case FUNCTION.catchswitch: {
        const parent = this.nextValue(tokenType);
        const handlers = this.nextBlocks(input.next());
        const unwind = input.left > 0 ? [this.nextBlock()] : [];
        const bits = unwind.length > 0 ? FLAG_BITS.unwinds : 0;
        return Instruction.of(OPCODES.catchswitch, tokenType, [parent, ...unwind, ...handlers], null, bits);
      }
      case FUNCTION.catchret:
        return Instruction.of(OPCODES.catchret, voidType, [this.nextValue(tokenType), this.nextBlock()]);
      case FUNCTION.cleanupret: {
        const pad = this.nextValue(tokenType);
        if (input.left === 0) return Instruction.of(OPCODES.cleanupret, voidType, [pad]);
        return Instruction.of(OPCODES.cleanupret, voidType, [pad, this.nextBlock()], null, FLAG_BITS.unwinds);
      }
      default:
        return input.fail(`instruction record ${code} is not one that LLVM 16 to 22 write`);
    }
  }

  private readGep(): Instruction {
    const { input } = this;
    const bits = this.nextFlags(OPCODES.getelementptr);
    const elementType = this.context.nextType();
    const pointer = this.nextTyped();
    const index = input.left > 0 ? this.nextTyped() : null;
    const isSimple = input.left === 0 && (index === null || typeOf(index).kind !== "vector");
    if (isSimple)
      return new Instruction(OPCODES.getelementptr, typeOf(pointer), pointer, index, null, elementType, bits);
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
    if ((packed & ALLOCA.explicitType) === 0) input.fail("this alloca is older than those of LLVM 16");
    const align = context.alignmentCode((packed & 31) | (((packed >> 8) & 7) << 5)) << ALIGN_SHIFT;
    const flags =
      (packed & ALLOCA.inalloca ? FLAG_BITS.inalloca : 0) | (packed & ALLOCA.swifterror ? FLAG_BITS.swifterror : 0);
    const space = input.left > 0 ? input.next() : context.module.dataLayout.allocaAddressSpace;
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

  private nextAlign(): number {
    return this.context.alignmentCode(this.input.next()) << ALIGN_SHIFT;
  }

  private nextVolatile(): number {
    return this.input.next() === 0 ? 0 : FLAG_BITS.volatile;
  }

  private nextAccess(): number {
    return this.nextAlign() | this.nextVolatile();
  }

  private nextOrdering(): number {
    const code = this.input.next();
    return code >= 1 && code <= ORDERINGS.length ? code : this.input.fail(`there is no ordering number ${code}`);
  }

  private withOrdering(atomic: Instruction): Instruction {
    atomic.bits |= this.nextOrdering() << ORDERING_SHIFT;
    const scope = this.context.pick(this.context.syncScopes, this.input.next(), "synchronisation scope");
    if (scope !== "") atomic.syncScope = scope;
    return atomic;
  }

  /** Takes a value, and its type if it is defined later. */
  protected nextTyped(): Value {
    const { values } = this;
    const distance = this.input.next();
    if (distance > 0 && distance <= values.length) return values[values.length - distance];
    return this.valueAt(distance, distance > 0 ? voidType : this.context.nextType());
  }

  private nextValue(type: Type): Value {
    return this.valueAt(this.input.next(), type);
  }

  private valueAt(distance: number, type: Type): Value {
    const { values } = this;
    if (distance <= 0) this.sawPlaceholder = true;
    else if (distance <= values.length && typeOf(values[values.length - distance]) === type)
      return values[values.length - distance];
    return this.context.valueOrPlaceholder(this.values.length - distance, type);
  }

  private nextMetadata(): Value {
    return new MetadataValue(
      this.context.pick(this.context.metadata, this.values.length - this.input.next(), "metadata"),
    );
  }

  protected nextBlock(): Block {
    return this.context.pick(this.blocks, this.input.next(), "block");
  }

  private nextBlocks(count: number): Block[] {
    return this.nextList(count, () => this.nextBlock());
  }

  private nextList<T>(count: number, next: () => T): T[] {
    if (count >>> 0 > this.input.left) this.input.fail("a record has too few operands");
    return Array.from({ length: count }, next);
  }
}
