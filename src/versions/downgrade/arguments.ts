// Older x86 back ends pass some 128-bit arguments in other places than the platforms' ABIs, and LLVM 22, have them.

import type { AttributeList } from "../../ir/attributes.ts";
import type { CallingConvention } from "../../ir/calling-conventions.ts";
import { isScalable, isSized } from "../../ir/data-layout.ts";
import { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { fp128, i128, ptr, type Type } from "../../ir/types.ts";
import { usesOf } from "../../ir/uses.ts";
import { alignTo } from "../../support/alignment.ts";
import { PASSING_SINCE } from "../../target/history.ts";
import type { Downgrade } from "./context.ts";

interface Signature {
  readonly returns: Type;
  readonly params: readonly Type[];
  readonly attributes: AttributeList;
  readonly convention: CallingConvention;
}

/** An argument that is passed differently (-1 for the result), and the first version that passes it as LLVM 22 does. */
interface Difference {
  readonly index: number;
  readonly since: number;
}

/** A scalar or vector that is passed on its own, or memory that is copied to the stack. */
interface Piece {
  readonly index: number;
  readonly type: Type;
  readonly copiedAlign: number | undefined;
}

const INTEGER_REGISTERS = 6;
const VECTOR_REGISTERS = 8;
const RESULT_REGISTERS = 3;
const isWide = (type: Type): boolean => type === fp128 || (type.kind === "integer" && type.bits > 64);

function leavesOf(type: Type): Type[] {
  if (type.kind === "struct") return type.fields.flatMap(leavesOf);
  if (type.kind !== "array") return [type];
  // Beyond the registers, an even number of elements more leaves the stack aligned as it was.
  const count = type.length <= 16 ? type.length : 16 + (type.length % 4);
  return Array(count).fill(leavesOf(type.element)).flat();
}

function piecesOf({ layout }: Downgrade, { params, attributes }: Signature): Piece[] {
  return params.flatMap((param, index): Piece[] => {
    const set = attributes.param(index);
    const copied = set.get("byval") as Type | undefined;
    // These have registers of their own.
    if (["nest", "swiftself", "swifterror", "swiftasync"].some((name) => set.has(name))) return [];
    if (copied === undefined) return leavesOf(param).map((type) => ({ index, type, copiedAlign: undefined }));
    return isSized(copied)
      ? [{ index, type: copied, copiedAlign: Number(set.get("align") ?? layout.alignOf(copied)) }]
      : [];
  });
}

/** System V x86-64 psABI, 3.2.3: an `__int128` takes two registers, or else a stack slot aligned to 16. */
function onSystemV(context: Downgrade, pieces: readonly Piece[]): Difference | undefined {
  const { layout } = context;
  let integers = INTEGER_REGISTERS;
  let vectors = VECTOR_REGISTERS;
  let stack = 0;
  let leftRegister: number | undefined;
  for (const { index, type, copiedAlign } of pieces) {
    const isInteger = copiedAlign === undefined && (type.kind === "integer" || type.kind === "pointer");
    const words = Math.ceil(layout.storeSizeOf(type) / 8);
    if (isInteger && words <= integers) {
      if (leftRegister !== undefined) return { index: leftRegister, since: PASSING_SINCE.spareRegister };
      integers -= words;
    } else if (isInteger && words > 1) {
      const isWhole = integers === 0 && stack % 16 === 0;
      if (!isWhole && context.lacks(PASSING_SINCE.wholeInt128)) return { index, since: PASSING_SINCE.wholeInt128 };
      if (words > 2) return { index, since: PASSING_SINCE.spareRegister };
      if (integers > 0) leftRegister ??= index;
      stack = alignTo(stack, 16) + 16;
    } else if (copiedAlign === undefined && !isInteger && String(type) !== "x86_fp80" && vectors > 0) vectors--;
    else stack = alignTo(stack, Math.max(8, copiedAlign ?? layout.alignOf(type))) + alignTo(layout.sizeOf(type), 8);
  }
  return undefined;
}

function onX86(
  { layout }: Downgrade,
  pieces: readonly Piece[],
  { attributes, convention }: Signature,
): Difference | undefined {
  const isAllOnStack =
    ["ccc", "x86_stdcallcc"].includes(convention) && !attributes.params.some((set) => set.has("inreg"));
  let stack = 0;
  for (const { index, type, copiedAlign } of pieces) {
    const isAligned = copiedAlign === undefined && (type === i128 || type === fp128);
    if (isAligned && (stack % 16 !== 0 || !isAllOnStack)) return { index, since: PASSING_SINCE.alignedOnX86 };
    if (copiedAlign !== undefined || type.kind !== "vector")
      stack = alignTo(stack, copiedAlign ?? 4) + alignTo(layout.sizeOf(type), 4);
  }
  return undefined;
}

function findDifference(context: Downgrade, signature: Signature): Difference | undefined {
  const { target } = context;
  const { returns, params, convention } = signature;
  if (![returns, ...params].some((type) => leavesOf(type).some(isWide))) return undefined;
  const pieces = piecesOf(context, signature).filter(({ type }) => isSized(type) && !isScalable(type));
  const isX86 = target?.arch === "i686";
  // A result that is too large for its registers goes through a hidden pointer, which comes first.
  const integerBits = leavesOf(returns).map((type) =>
    type.kind === "integer" ? type.bits : Number(type.kind === "pointer"),
  );
  const words = integerBits.reduce((sum, bits) => sum + Math.ceil(bits / (isX86 ? 32 : 64)), 0);
  if (words > RESULT_REGISTERS || (isX86 && returns === fp128))
    pieces.unshift({ index: -1, type: ptr, copiedAlign: undefined });
  if (isX86) return onX86(context, pieces, signature);
  // A module with no target is most likely compiled for x86-64.
  if (context.triple !== "" && target?.arch !== "x86_64") return undefined;
  const isWindows = convention === "win64cc" || (target?.objectFormat === "coff" && convention !== "x86_64_sysvcc");
  if (!isWindows) return onSystemV(context, pieces);
  const quad = pieces.find(({ type, copiedAlign }) => type === fp128 && copiedAlign === undefined);
  const index = quad?.index ?? (returns === fp128 && target?.platform.toolchain !== "msvc" ? -1 : undefined);
  return index === undefined ? undefined : { index, since: PASSING_SINCE.indirectFloat128 };
}

/** Whether only this module calls a function, and directly, so that any way of passing serves. */
function isPrivateMatter(fn: IRFunction): boolean {
  if (!fn.isLocal || fn.functionType.variadic) return false;
  return usesOf(fn).every(({ user, index }) => user instanceof Instruction && user.isCall && index === 0);
}

/** Refuses the signatures that would be passed differently, where other code can tell. */
export function keepArgumentPassing(context: Downgrade): void {
  const privateMatters = new Map<IRFunction, boolean>();
  const check = (callee: unknown, signature: Signature): void => {
    const isFunction = callee instanceof IRFunction;
    if (isFunction && callee.name.startsWith("llvm.")) return;
    const difference = findDifference(context, signature);
    if (difference === undefined || !context.lacks(difference.since)) return;
    if (isFunction && !privateMatters.has(callee)) privateMatters.set(callee, isPrivateMatter(callee));
    if (isFunction && privateMatters.get(callee)) return;
    const { index, since } = difference;
    const what =
      index < 0
        ? `a result of type ${signature.returns}`
        : `argument ${index + 1}, of type ${signature.params[index]},`;
    context.refuse(`${what} is passed as the ABI demands only since LLVM ${since}`, "Pass it by pointer.");
  };
  for (const fn of context.module.functions) {
    if (fn.isDeclaration) continue;
    context.place = fn;
    const { returns, params } = fn.functionType;
    check(fn, { returns, params, attributes: fn.attributes, convention: fn.callingConvention });
    for (const instruction of fn.instructions) {
      context.place = instruction;
      if (instruction.opcode === "va_arg") checkVariadic(context, instruction.type);
      if (!instruction.isCall || instruction.callee.kind === "asm") continue;
      const { callee, type, attributes, callingConvention, functionType } = instruction;
      const types = instruction.args.map((argument): Type => argument.type);
      check(callee, { returns: type, params: types, attributes, convention: callingConvention });
      if (context.target?.family === "wasm")
        for (const each of types.slice(functionType.params.length)) checkVariadic(context, each);
    }
  }
}

/** `va_arg`, and WebAssembly's buffer of variadic arguments, go by the data layout. */
function checkVariadic(context: Downgrade, type: Type): void {
  if (type.kind !== "integer" || !isWide(type)) return;
  if (context.layout.alignOf(type) !== context.olderLayout.alignOf(type)) {
    context.refuse(`a variadic argument of type ${type} would be aligned differently`, "Pass it by pointer.");
  }
}
