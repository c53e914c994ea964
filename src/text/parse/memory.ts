import { structType } from "../../ir/compound-types.ts";
import { Instruction } from "../../ir/instruction.ts";
import { alignBits, FAILURE_ORDERING_SHIFT, ORDERING_SHIFT, orderingBits } from "../../ir/instruction-bits.ts";
import {
  ATOMIC_OPERATIONS,
  type AtomicOperation,
  FLAG_BITS,
  OPCODES,
  type OpcodeInfo,
  ORDERINGS,
} from "../../ir/opcodes.ts";
import { i1, i32, pointerType, ptr, type Type, voidType } from "../../ir/types.ts";
import { gepType, gepViolation, isPlainAccess, isPlainAlloca } from "../../ir/typing/memory.ts";
import type { Value } from "../../ir/value.ts";
import { parseAlignment } from "./attributes.ts";
import { acceptOperandComma, checked, parseFlags, refuse } from "./instruction.ts";
import type { Parser } from "./parser.ts";
import { mayGetSize, parseAddressSpace, parseType } from "./type.ts";
import { parseTypedValue } from "./value.ts";

/** Parses `, align N`, or gives 0 where that is left out. */
function parseOptionalAlignment(p: Parser): number {
  let align = 0;
  while (acceptOperandComma(p)) {
    p.expect("align");
    align = parseAlignment(p);
  }
  return align;
}

function parseOrdering(p: Parser, shift: number): number {
  return orderingBits(p.expectOneOf("an ordering", ORDERINGS), shift);
}

/** Parses an atomic instruction's scope, if it has one, and its ordering. */
function parseScopeAndOrdering(p: Parser, instruction: Instruction): void {
  if (p.accept("syncscope")) {
    p.expect("(");
    instruction.syncScope = p.takeString();
    p.expect(")");
  }
  instruction.bits |= parseOrdering(p, ORDERING_SHIFT);
}

/** Parses what follows the operands of a load or store of a `type`. */
function finishAccess(p: Parser, access: Instruction, type: Type, pointer: Value, isAtomic: boolean): Instruction {
  const { info } = access;
  if (isAtomic) parseScopeAndOrdering(p, access);
  const align = parseOptionalAlignment(p);
  if (isAtomic && align === 0) refuse(p, info, "an atomic access must give its alignment");
  if (!isPlainAccess(type, pointer.type, access.bits)) {
    // With an alignment given, the type can hold a struct whose body comes later in the file.
    const isPending = !isAtomic && align !== 0 && mayGetSize(p, type) && isPlainAccess(ptr, pointer.type);
    if (!isPending) checked(p, access);
  }
  access.bits |= alignBits(align || p.layout.alignOf(type));
  return access;
}

export function parseLoad(p: Parser): Instruction {
  const isAtomic = p.accept("atomic");
  const bits = p.accept("volatile") ? FLAG_BITS.volatile : 0;
  const type = parseType(p);
  if (!p.accept(",")) p.expected("','", " A load gives the type of its result, and then the address");
  const pointer = parseTypedValue(p);
  return finishAccess(p, new Instruction(OPCODES.load, type, pointer, null, null, null, bits), type, pointer, isAtomic);
}

export function parseStore(p: Parser): Instruction {
  const isAtomic = p.accept("atomic");
  const bits = p.accept("volatile") ? FLAG_BITS.volatile : 0;
  const value = parseTypedValue(p);
  p.expect(",");
  const pointer = parseTypedValue(p);
  const store = new Instruction(OPCODES.store, voidType, value, pointer, null, null, bits);
  return finishAccess(p, store, value.type, pointer, isAtomic);
}

export function parseAlloca(p: Parser): Instruction {
  const info = OPCODES.alloca;
  const bits = parseFlags(p, info);
  const type = parseType(p);
  let count: Value = i32.const(1);
  let align = 0;
  let result = ptr;
  let hasMore = acceptOperandComma(p);
  if (hasMore && p.token !== "align" && p.token !== "addrspace") {
    count = parseTypedValue(p);
    hasMore = acceptOperandComma(p);
  }
  if (hasMore && p.accept("align")) {
    align = parseAlignment(p);
    hasMore = acceptOperandComma(p);
  }
  if (hasMore) {
    if (p.token !== "addrspace") p.expected("addrspace, or metadata");
    result = pointerType(parseAddressSpace(p, 0));
  }
  if (type.kind === "x86_amx") refuse(p, info, "x86_amx cannot be in memory");
  if (!isPlainAlloca(align !== 0 && mayGetSize(p, type) ? ptr : type, count.type)) {
    checked(p, new Instruction(info, result, count, null, null, type, bits));
  }
  return new Instruction(
    info,
    result,
    count,
    null,
    null,
    type,
    bits | alignBits(align || p.layout.preferredAlignOf(type)),
  );
}

export function parseGep(p: Parser): Instruction {
  const info = OPCODES.getelementptr;
  const bits = parseFlags(p, info);
  const elementType = parseType(p);
  if (!p.accept(",")) p.expected("','", " A getelementptr gives the source element type, and then the address");
  const pointer = parseTypedValue(p);
  const indices: Value[] = [];
  while (acceptOperandComma(p)) indices.push(parseTypedValue(p));
  refuse(p, info, gepViolation(elementType, pointer, indices));
  const rest = indices.length < 2 ? null : indices.length === 2 ? indices[1] : indices.slice(1);
  return new Instruction(
    info,
    gepType(pointer, indices),
    pointer,
    indices.length > 0 ? indices[0] : null,
    rest,
    elementType,
    bits,
  );
}

const ATOMIC_OPERATION_NAMES = Object.keys(ATOMIC_OPERATIONS) as AtomicOperation[];

/** Parses a fence, cmpxchg or atomicrmw. */
export function parseAtomic(p: Parser, info: OpcodeInfo): Instruction {
  if (info === OPCODES.fence) {
    const fence = Instruction.of(info, voidType, []);
    parseScopeAndOrdering(p, fence);
    return checked(p, fence);
  }
  const isExchange = info === OPCODES.cmpxchg;
  const bits = parseFlags(p, info);
  const operation = isExchange ? null : p.expectOneOf("an operation", ATOMIC_OPERATION_NAMES);
  const operands = [parseTypedValue(p)];
  while (operands.length < (isExchange ? 3 : 2)) {
    p.expect(",");
    operands.push(parseTypedValue(p));
  }
  const type: Type = operands[1].type;
  const result = isExchange ? p.checked(p.instructionStart, () => structType([type, i1])) : type;
  const instruction = Instruction.of(info, result, operands, operation, bits);
  parseScopeAndOrdering(p, instruction);
  if (isExchange) instruction.bits |= parseOrdering(p, FAILURE_ORDERING_SHIFT);
  checked(p, instruction);
  instruction.bits |= alignBits(parseOptionalAlignment(p) || p.layout.storeSizeOf(type));
  return instruction;
}
