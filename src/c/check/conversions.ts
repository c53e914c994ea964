// C's conversions (C23 6.3): those that operators and assignments make by themselves, and casts.
import type { Target } from "../../target/target.ts";
import { isComplete } from "../constraints.ts";
import { c, qualify } from "../constructors.ts";
import { recordLayout, sizeOf } from "../layout.ts";
import { areCompatible } from "../parse/compatible.ts";
import type { Parser } from "../parse/parser.ts";
import { integerBits, isSigned, resolveType, STANDARD_INTEGERS, underlyingType, wrap } from "../resolve.ts";
import { spell } from "../spell.ts";
import { evaluate } from "../syntax/evaluate.ts";
import { type Expression, type IntegerLiteral, isLvalue, localVariable, type Placeholder } from "../syntax/tree.ts";
import { type CBitIntType, type CFunctionType, type CIntegerType, type CType, isInteger, isRecord } from "../types.ts";

const FLOAT_ORDER = ["__bf16", "_Float16", "__fp16", "float", "double", "long double", "__float128"];
const RANK_ORDER = ["int", "long", "long long", "__int128"];
const PROMOTED = {
  int: [c.unsignedInt, c.int],
  long: [c.unsignedLong, c.long],
  "long long": [c.unsignedLongLong, c.longLong],
  __int128: [c.unsignedInt128, c.int128],
};

const STANDARD_TYPES = [
  c.char,
  c.signedChar,
  c.unsignedChar,
  c.short,
  c.unsignedShort,
  ...Object.values(PROMOTED).flat(),
];

export function isReal(type: CType): boolean {
  return type.kind === "float" || isInteger(type);
}

export function isArithmetic(type: CType): boolean {
  const { kind } = type;
  return kind === "integer" || kind === "complex" || isReal(type);
}

export function isScalar(type: CType): boolean {
  const { kind } = type;
  return kind === "integer" || kind === "pointer" || isArithmetic(type);
}

/** A type in quotes, for an error. */
export function quoted({ type }: { readonly type: CType }): string {
  return `'${spell(type)}'`;
}

const unqualifiedTypes = new WeakMap<CType, CType>();

export function unqualified(type: CType): CType {
  if (type.kind !== "array" && !type.const && !type.volatile && !type.restrict) return type;
  let plain = unqualifiedTypes.get(type);
  if (!plain) {
    plain = qualify(type, { const: undefined, volatile: undefined, restrict: undefined });
    unqualifiedTypes.set(type, plain);
  }
  return plain;
}

/** The type of an object's value: with no qualifier, and not `_Atomic`. */
export function valueTypeOf(type: CType): CType {
  return unqualified(type.kind === "atomic" ? type.value : type);
}

/**
 * The type of the value of an object, a cast or a call. Each integer type and each pointer type has one object here,
 * whichever typedef named it, so that most conversions are seen to do nothing by comparing with `===`.
 */
export function valueType(p: Parser, type: CType): CType {
  let value = p.scope.valueTypes.get(type);
  if (!value) {
    value = valueTypeOf(concrete(type, p.target));
    if (value.kind === "enum" && value.definition.underlying?.kind === "bool") value = c.bool;
    const { rank, signed } = value.kind === "integer" ? value : { rank: undefined, signed: undefined };
    if (value.kind === "pointer") value = pointerTo(p, value.pointee);
    else value = STANDARD_TYPES.find((standard) => standard.rank === rank && standard.signed === signed) ?? value;
    p.scope.valueTypes.set(type, value);
  }
  return value;
}

/** The type as expressions see it, in which `va_list` is the array, pointer or struct that the target makes it. */
export function concrete(type: CType, target: Target): CType {
  if (type.kind === "unsupported") throw type.error;
  return type.kind === "va_list" ? resolveType(type, target) : type;
}

export function pointerTo(p: Parser, pointee: CType): CType {
  let pointer = p.scope.pointerTypes.get(pointee);
  if (!pointer) {
    pointer = { kind: "pointer", pointee };
    p.scope.pointerTypes.set(pointee, pointer);
  }
  return pointer;
}

export function sizeType(p: Parser): CType {
  return STANDARD_INTEGERS[p.target.dataModel.sizeType];
}

export function integer(value: bigint, type: CType, offset: number): IntegerLiteral {
  return { kind: "integer", type, offset, value };
}

export function placeholder(type: CType, offset: number): Placeholder {
  return { kind: "placeholder", type, offset, isLvalue: false };
}

/** An operation on literals, as the literal that it gives. */
export function folded(p: Parser, e: Expression): Expression {
  const value = evaluate(e, p.target);
  return typeof value === "bigint" && isInteger(e.type) ? integer(value, e.type, e.offset) : e;
}

/** An expression used for its value: an lvalue is read, and an array or a function becomes a pointer (C23 6.3.2.1). */
export function rvalue(p: Parser, e: Expression): Expression {
  const { kind } = e;
  if (kind === "integer" || kind === "load" || kind === "convert" || kind === "call") return e;
  const { type, offset } = e;
  const typeKind = type.kind;
  if (typeKind === "array" && kind === "variable" && e.variable.kind === "local" && e.variable.isRegister) {
    throw p.error(`'${e.variable.name}' is declared register, so it has no address`, offset);
  }
  if (typeKind === "array") return { kind: "address", type: pointerTo(p, type.element), offset, operand: e };
  if (typeKind === "function") return { kind: "address", type: pointerTo(p, type), offset, operand: e };
  if (!isLvalue(e)) return e;
  const value = valueType(p, type);
  if (value.kind !== "void" && !isComplete(value))
    throw p.error(`${quoted(e)} is only declared, so it has no value`, offset);
  return { kind: "load", type: value, offset, operand: e };
}

/** A value as another scalar type. It checks nothing. */
export function convert(p: Parser, e: Expression, type: CType): Expression {
  const from = e.type;
  if (from === type) return e;
  if (e.kind === "integer" && isInteger(type)) {
    const { value, offset } = e;
    // Most constants are small enough for any of the standard types.
    if (type.kind === "integer" && value >= 0n && value < 128n) return integer(value, type, offset);
    return integer(type.kind === "bool" ? BigInt(value !== 0n) : wrap(value, type, p.target), type, offset);
  }
  const isSame = from.kind === "integer" && type.kind === "integer" && from.rank === type.rank;
  return isSame && from.signed === type.signed ? e : { kind: "convert", type, offset: e.offset, operand: e };
}

/** The width of the bit-field that a value comes straight from. */
function bitFieldWidth(e: Expression): number | undefined {
  switch (e.kind) {
    case "member":
      return e.field.bits;
    case "load":
      return bitFieldWidth(e.operand);
    case "assign":
      return bitFieldWidth(e.target);
    case "update":
      return e.isPostfix ? undefined : bitFieldWidth(e.target);
    case "comma":
      return bitFieldWidth(e.value);
    default:
      return undefined;
  }
}

/** The type that the integer promotions give a value (C23 6.3.1.1). Other types stay, except `__fp16`. */
export function promotedType(e: Expression, target: Target): CType {
  const { type } = e;
  if (type === c.int) return type;
  const width = bitFieldWidth(e);
  if (width === undefined && (type === c.unsignedInt || type === c.unsignedLong || type === c.long)) return type;
  if (!isInteger(type)) return type.kind === "float" && type.name === "__fp16" ? c.float : type;
  if (type.kind === "bitint") return type;
  const plain = type.kind === "enum" ? underlyingType(type, target) : type;
  const bits = width ?? integerBits(plain, target);
  if (bits < 32 || plain.kind === "bool") return c.int;
  const signed = Number(isSigned(plain, target));
  if (plain.rank === "long" || plain.rank === "long long" || plain.rank === "__int128") {
    const isNarrowField = bits === 32 && integerBits(plain, target) > 32;
    return PROMOTED[isNarrowField ? "int" : plain.rank][signed];
  }
  return PROMOTED[bits === 32 ? "int" : target.dataModel.longSize === 8 ? "long" : "long long"][signed];
}

export function promote(p: Parser, e: Expression): Expression {
  return convert(p, e, promotedType(e, p.target));
}

/** What an argument becomes when no parameter gives it a type (C23 6.5.3.3). */
export function promoteArgument(p: Parser, e: Expression): Expression {
  const promoted = promote(p, e);
  return promoted.type.kind === "float" && promoted.type.name === "float" ? convert(p, promoted, c.double) : promoted;
}

/** The usual arithmetic conversions (C23 6.3.1.8), of two promoted types. */
export function commonType(a: CType, b: CType, target: Target): CType {
  if (a === b) return a;
  if (a.kind === "complex" || b.kind === "complex") {
    const [left, right] = [a, b].map((type) => (type.kind === "complex" ? type.element : type));
    return { kind: "complex", element: commonType(left, right, target) };
  }
  if (a.kind === "float" && b.kind === "float")
    return FLOAT_ORDER.indexOf(a.name) < FLOAT_ORDER.indexOf(b.name) ? b : a;
  if (a.kind === "float") return a;
  if (b.kind === "float") return b;

  const [left, right] = [a, b] as (CIntegerType | CBitIntType)[];
  const widthDifference = integerBits(left, target) - integerBits(right, target);
  const higher = (widthDifference || rankOf(left) - rankOf(right)) >= 0 ? left : right;
  if (widthDifference !== 0 || isSigned(left, target) === isSigned(right, target)) return higher;
  const standard = higher.kind === "integer" ? PROMOTED[higher.rank as keyof typeof PROMOTED] : undefined;
  return standard?.[0] ?? { ...higher, signed: false };
}

function rankOf(type: CIntegerType | CBitIntType): number {
  return type.kind === "integer" ? RANK_ORDER.indexOf(type.rank) : -1;
}

/** C23 6.3.2.3: the integer constant 0, or that cast to `void *`. */
export function isNullPointer(e: Expression): boolean {
  if (e.kind === "integer") return e.value === 0n;
  if (e.kind !== "convert" || e.type.kind !== "pointer" || e.operand.kind !== "integer") return false;
  const { pointee } = e.type;
  return e.operand.value === 0n && pointee.kind === "void" && !pointee.const && !pointee.volatile;
}

/** A value that is tested against zero. */
export function condition(p: Parser, e: Expression): Expression {
  const value = rvalue(p, e);
  if (isScalar(value.type)) return value;
  throw p.error(`a condition must be a number or a pointer, but this is ${quoted(value)}`, e.offset);
}

/** Only x86 has a choice of conventions, and on x86-64 those of 32-bit Windows are ignored. */
function haveOtherConventions(a: CFunctionType, b: CFunctionType, target: Target): boolean {
  if (target.family !== "x86") return false;
  const foreign = target.abi.isWindows ? "sysv_abi" : "ms_abi";
  const meaningful =
    target.pointerBits === 32 ? ["stdcall", "fastcall", "thiscall", "vectorcall"] : ["vectorcall", foreign];
  const [first, second] = [a, b].map(({ callingConvention }) => meaningful.find((name) => name === callingConvention));
  return first !== second;
}

/** Whether pointers to these types may be assigned. Clang only warns of a change of qualifiers or sign. */
function arePointeesAssignable({ scope, target }: Parser, from: CType, to: CType): boolean {
  if (from === to || from.kind === "void" || to.kind === "void") return true;
  // A header's macros get pointers from IR, which do not say what they point to.
  if (scope.isSealed && (from.kind !== "function" || to.kind !== "function")) return true;
  if (from.kind === "function" && to.kind === "function" && haveOtherConventions(from, to, target)) return false;
  let [a, b]: CType[] = [from, to];
  while (a.kind === "pointer" && b.kind === "pointer") [a, b] = [a.pointee, b.pointee];
  if (a.kind === "enum" && b.kind === "enum" && a.definition === b.definition) return true;
  const [left, right] = [resolveType(a, target), resolveType(b, target)];
  if (left.kind === "integer" && right.kind === "integer" && left.rank === right.rank) return true;
  return areCompatible(unqualified(a), unqualified(b), target);
}

/** A value converted as if by assignment (C23 6.5.17.2), or nothing if C does not allow that. */
export function tryAssignment(p: Parser, value: Expression, type: CType): Expression | undefined {
  const from = value.type;
  if (from === type) return type.kind === "void" ? undefined : value;
  if (isArithmetic(type)) {
    const isAllowed = isArithmetic(from) || (type.kind === "bool" && from.kind === "pointer");
    return isAllowed ? convert(p, value, type) : undefined;
  }
  if (type.kind === "pointer") {
    if (from.kind === "pointer") return arePointeesAssignable(p, from.pointee, type.pointee) ? value : undefined;
    return isNullPointer(value) ? convert(p, value, type) : undefined;
  }
  if (type.kind === "vector") {
    if (type.isExtended && isReal(from)) return splat(p, value, type);
    return from.kind === "vector" ? reinterpret(p, value, type) : undefined;
  }
  return isRecord(type) && isRecord(from) && type.definition === from.definition ? value : undefined;
}

/** Converts as if by assignment. `subject` names the destination in an error. */
export function assignable(p: Parser, e: Expression, written: CType, subject: string): Expression {
  const value = rvalue(p, e);
  const type = valueType(p, written);
  const converted = tryAssignment(p, value, type);
  if (converted) return converted;
  const hint = isScalar(type) && isScalar(value.type) ? ". If that is meant, write a cast" : "";
  throw p.error(`${subject} needs '${spell(type)}', but this is ${quoted(value)}${hint}`, e.offset);
}

/** The same bytes as another type, if it has the same size. */
export function reinterpret(p: Parser, value: Expression, type: CType): Expression | undefined {
  if (sizeOf(value.type, p.target) !== sizeOf(type, p.target)) return undefined;
  return { kind: "reinterpret", type, offset: value.offset, operand: value };
}

/** A vector with one value in every lane. */
export function splat(p: Parser, scalar: Expression, type: CType & { kind: "vector" }): Expression {
  const { offset } = scalar;
  const lane = placeholder(type.element, offset);
  const body: Expression = { kind: "elements", type, offset, elements: new Array(type.length).fill(lane) };
  return { kind: "let", type, offset, placeholder: lane, value: convert(p, scalar, type.element), body };
}

export function cast(p: Parser, e: Expression, written: CType, offset: number): Expression {
  const value = rvalue(p, e);
  const type = valueType(p, written);
  const result = tryCast(p, value, type, offset);
  if (result) return result;
  throw p.error(`${quoted(value)} cannot be cast to '${spell(type)}'`, offset);
}

function tryCast(p: Parser, value: Expression, type: CType, offset: number): Expression | undefined {
  const from = value.type;
  const node: Expression = { kind: "convert", type, offset, operand: value };
  if (type.kind === "void") return node;
  if (isScalar(type) && isScalar(from)) {
    const other = type.kind === "pointer" ? from : from.kind === "pointer" ? type : undefined;
    if (other && other.kind !== "pointer" && !isInteger(other)) return undefined;
    if (value.kind === "integer" && isInteger(type)) return convert(p, value, type);
    return value.kind === "float" ? folded(p, node) : node;
  }
  if (type.kind === "vector" && type.isExtended && isReal(from)) return splat(p, value, type);
  if (type.kind === "vector" || from.kind === "vector") {
    return [type, from].every((side) => side.kind === "vector" || isInteger(side))
      ? reinterpret(p, value, type)
      : undefined;
  }
  if (isRecord(type) && isRecord(from) && type.definition === from.definition) return node;
  return toUnion(p, value, type, (member) => (areCompatible(member, from, p.target) ? value : undefined));
}

/** A union that holds a value in the first member that `accept` converts it for. */
export function toUnion(
  p: Parser,
  { offset }: Expression,
  type: CType,
  accept: (member: CType) => Expression | undefined,
): Expression | undefined {
  if (type.kind !== "union") return undefined;
  for (const field of recordLayout(type, p.target).fields) {
    const value = field.bits === undefined ? accept(unqualified(field.type)) : undefined;
    if (!value) continue;
    const constant = evaluate(value, p.target);
    const initializer = [{ start: 0, bits: field.sizeBits, isBitField: false, type: field.type, value, constant }];
    const variable = localVariable("union", type, offset);
    return rvalue(p, { kind: "compound literal", type, offset, variable, initializer });
  }
  return undefined;
}
