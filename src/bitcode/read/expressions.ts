import type { IntegerRange } from "../../ir/attributes.ts";
import { Block } from "../../ir/block.ts";
import { ConstantExpression, EXPRESSION_OPCODES, type ExpressionOpcode } from "../../ir/constant-expression.ts";
import { ConstantAggregate, ConstantInt, ConstantSplat } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { type Detail, Instruction } from "../../ir/instruction.ts";
import { FLAG_BITS, OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { i1, i32, i64, type Type } from "../../ir/types.ts";
import { gepType } from "../../ir/typing/memory.ts";
import { shapedLike } from "../../ir/typing/operands.ts";
import { instructionViolation } from "../../ir/typing/rules.ts";
import type { Value } from "../../ir/value.ts";
import { CONSTANT, decodeFlags } from "../codes.ts";
import type { ReadContext } from "./context.ts";
import { OldConstant } from "./old-constants.ts";
import { binaryOf, castOf, comparisonOf, laneType, predicateOf, shuffleType } from "./operators.ts";

/** A constant made of others, which may come later in its block. */
export interface Recipe {
  readonly operandIds: readonly number[];
  make(operands: Value[]): Value;
}

/** Reads the record of an aggregate or an expression. */
export function readRecipe(context: ReadContext, code: number, type: Type): Recipe {
  const { input } = context;
  const ids = (count: number): number[] => Array.from({ length: count }, () => input.next());
  // A constant knows its type, so the one that a record gives beside it is skipped.
  const typedIds = (count: number): number[] => ids(2 * count).filter((_, index) => index % 2 === 1);
  const operation = (
    operandIds: number[],
    info: OpcodeInfo,
    typeOf: (operands: Value[]) => Type,
    detail: Detail = null,
    bits = 0,
    inRange?: IntegerRange,
  ): Recipe => ({
    operandIds,
    make: (operands) => makeOperation(context, Instruction.of(info, typeOf(operands), operands, detail, bits), inRange),
  });
  const firstType = ([first]: Value[]): Type => first.type;

  switch (code) {
    case CONSTANT.aggregate:
      return { operandIds: ids(input.left), make: (operands) => makeAggregate(context, type, operands) };
    case CONSTANT.binary: {
      const info = binaryOf(context, input.next(), type);
      return operation(ids(2), info, firstType, null, decodeFlags(info, input.optional()));
    }
    case CONSTANT.cast: {
      const info = castOf(context, input.next());
      return operation(typedIds(1), info, () => type);
    }
    case CONSTANT.plainGep:
    case CONSTANT.inboundsGep:
    case CONSTANT.indexedRangeGep:
    case CONSTANT.rangeGep:
    case CONSTANT.gep: {
      const elementType = context.nextType();
      const bits = nextGepFlags(context, code);
      const inRange = code === CONSTANT.rangeGep ? input.nextRange(input.next()) : undefined;
      const typeOf = ([pointer, ...indices]: Value[]): Type => gepType(pointer, indices);
      return operation(
        typedIds(Math.max(1, input.left >> 1)),
        OPCODES.getelementptr,
        typeOf,
        elementType,
        bits,
        inRange,
      );
    }
    case CONSTANT.select:
      return operation(ids(3), OPCODES.select, (operands) => operands[1].type);
    case CONSTANT.compare: {
      const [, left, right, predicate] = ids(4);
      const typeOf = ([first]: Value[]): Type => shapedLike(first.type, i1);
      return operation([left, right], comparisonOf(predicate), typeOf, predicateOf(context, predicate));
    }
    case CONSTANT.extractelement:
      return operation(typedIds(2), OPCODES.extractelement, ([vector]) => laneType(context, vector));
    case CONSTANT.insertelement:
      return operation([...ids(2), ...typedIds(1)], OPCODES.insertelement, firstType);
    case CONSTANT.shuffle:
    case CONSTANT.resizingShuffle: {
      const operandIds = code === CONSTANT.shuffle ? ids(3) : ids(4).slice(1);
      return operation(operandIds, OPCODES.shufflevector, ([vector, , mask]) => shuffleType(context, vector, mask));
    }
    case CONSTANT.blockaddress: {
      const [, owner, index] = ids(3);
      return { operandIds: [owner], make: ([value]) => makeBlockAddress(context, value, index) };
    }
    case CONSTANT.dso_local_equivalent:
    case CONSTANT.no_cfi: {
      const opcode = code === CONSTANT.no_cfi ? "no_cfi" : "dso_local_equivalent";
      const make = ([global]: Value[]): Value =>
        global instanceof GlobalValue
          ? new ConstantExpression(opcode, global.type, [global])
          : input.fail(`${opcode} takes a global`);
      return { operandIds: typedIds(1), make };
    }
    case CONSTANT.ptrauth:
    case CONSTANT.deactivatedPtrauth:
      return { operandIds: ids(code === CONSTANT.ptrauth ? 4 : 5), make: (operands) => makePtrauth(context, operands) };
    default:
      return input.fail(`constant record ${code} is unknown`);
  }
}

function nextGepFlags({ input }: ReadContext, code: number): number {
  if (code === CONSTANT.plainGep) return 0;
  if (code === CONSTANT.inboundsGep) return FLAG_BITS.inbounds | FLAG_BITS.nusw;
  // Up to LLVM 18, `inrange` marked an index. LLVM 22 drops that hint, and keeps only `inbounds`.
  return decodeFlags(OPCODES.getelementptr, input.next() & (code === CONSTANT.indexedRangeGep ? 1 : -1));
}

const isOld = (value: Value): boolean => value instanceof OldConstant;

function makeAggregate(context: ReadContext, type: Type, operands: Value[]): Value {
  const isList = type.kind === "array" || (type.kind === "vector" && !type.scalable);
  const length = isList ? type.length : type.kind === "struct" && !type.opaque ? type.fields.length : -1;
  if (
    length !== operands.length ||
    operands.some((operand, index) => operand.type !== type.parts[isList ? 0 : index])
  ) {
    context.input.fail(`a constant's elements do not fit its type, ${type}`);
  }
  return operands.some(isOld) ? new OldConstant(undefined, type, operands) : new ConstantAggregate(type, operands);
}

/** The constant that computes what an instruction would. */
function makeOperation(context: ReadContext, model: Instruction, inRange: IntegerRange | undefined): Value {
  const { info, type, operands, detail, bits } = model;
  const problem = instructionViolation(model);
  if (problem !== undefined) context.input.fail(`in a constant ${info.name}, ${problem}`);
  if (operands.some(isOld) || !(EXPRESSION_OPCODES as readonly string[]).includes(info.name)) {
    context.hasOldConstants = true;
    return new OldConstant(info, type, operands, detail, bits);
  }
  const [first, , mask] = operands;
  if (info === OPCODES.bitcast && first.type === type) return first;
  if (info === OPCODES.shufflevector && mask.kind === "zero" && first instanceof ConstantExpression) {
    const [, element, lane] = first.operands;
    if (first.opcode === "insertelement" && lane instanceof ConstantInt && lane.raw === 0)
      return new ConstantSplat(type, [element]);
  }
  return new ConstantExpression(
    info.name as ExpressionOpcode,
    type,
    operands,
    bits,
    (detail ?? undefined) as Type | undefined,
    inRange,
  );
}

function makeBlockAddress(context: ReadContext, owner: Value, index: number): Value {
  if (!(owner instanceof IRFunction) || index < 1)
    context.input.fail("a blockaddress does not name a block that can have one");
  const address = (block: Block): Value => new ConstantExpression("blockaddress", owner.type, [owner, block]);
  const fn = owner as IRFunction;
  if (!fn.isDeclaration) {
    const body = context.addressedBodies.get(fn) ?? fn.blocks;
    context.addressedBodies.set(fn, body);
    return address(context.pick(body, index, "block"));
  }
  const awaited = context.awaitedBlocks.get(fn) ?? new Map<number, Block>();
  const block = awaited.get(index) ?? new Block(fn, "");
  context.awaitedBlocks.set(fn, awaited.set(index, block));
  return address(block);
}

function makePtrauth(context: ReadContext, operands: Value[]): Value {
  const fits = (operand: Value, index: number): boolean =>
    index === 1 || index === 2
      ? operand instanceof ConstantInt && operand.type === (index === 1 ? i32 : i64)
      : operand.type.kind === "pointer" && !isOld(operand);
  if (!operands.every(fits)) context.input.fail("the operands of a ptrauth constant have the wrong types");
  const isGiven = (operand: Value): boolean =>
    operand.kind !== "zero" && !(operand instanceof ConstantInt && operand.raw === 0);
  return new ConstantExpression(
    "ptrauth",
    operands[0].type,
    operands.slice(0, Math.max(2, operands.findLastIndex(isGiven) + 1)),
  );
}
