// The builtins that have a syntax of their own or are evaluated as they are read.
import { decodeFloat, type ExactFloat, encodeFloat } from "../../support/floats.ts";
import { encodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";
import { hasSignature } from "../check/builtin-signatures.ts";
import { checkBuiltinCall, libraryFunction } from "../check/builtins.ts";
import {
  assignable,
  concrete,
  convert,
  integer,
  quoted,
  reinterpret,
  rvalue,
  sizeType,
  unqualified,
  valueTypeOf,
} from "../check/conversions.ts";
import { addressOf, member, sizeOfType, subscript } from "../check/objects.ts";
import { arithmetic } from "../check/operators.ts";
import { isComplete } from "../constraints.ts";
import { c } from "../constructors.ts";
import { floatFormat, resolveType } from "../resolve.ts";
import { spell } from "../spell.ts";
import { isAddress } from "../syntax/constant-operators.ts";
import { evaluate } from "../syntax/evaluate.ts";
import { INFINITY, NAN } from "../syntax/exact-arithmetic.ts";
import type { Expression } from "../syntax/tree.ts";
import { type CFloatType, type CType, isInteger } from "../types.ts";
import { areCompatible } from "./compatible.ts";
import { requireInteger } from "./constants.ts";
import { parseTypeName } from "./declarators.ts";
import { FunctionDeclaration } from "./entities.ts";
import { afterLengths, parseArguments, parseAssignment, parseExpression, parseText } from "./expressions.ts";
import type { Parser } from "./parser.ts";

/** Reads what is between a builtin's parentheses. */
type Reader = (p: Parser, offset: number) => Expression;

const BUILTIN_NAME = /^__(?:builtin|atomic|c11_atomic|sync)_/;
const FLOAT_CONSTANT = /^__builtin_(inf|huge_val|nans?)(f|l|f16|f128|)$/;
const FLOAT_TYPES: Record<string, CFloatType> = {
  "": c.double,
  f: c.float,
  l: c.longDouble,
  f16: c.float16,
  f128: c.float128,
};
/** What `__builtin_classify_type` gives, from GCC's typeclass.h. */
const TYPE_CLASSES = {
  void: 0,
  integer: 1,
  enum: 1,
  bool: 4,
  pointer: 5,
  float: 8,
  complex: 9,
  struct: 12,
  union: 13,
  bitint: 18,
  vector: 19,
};

const READERS = new Map<string, Reader>(
  Object.entries({
    offsetof: parseOffsetof,
    types_compatible_p: parseTypesCompatible,
    choose_expr: parseChoice,
    constant_p: parseConstantTest,
    classify_type: parseClassification,
    complex: parseComplex,
    bit_cast: parseBitCast,
    convertvector: parseVectorConversion,
    shufflevector: parseShuffle,
    va_start: parseVaStart,
    c23_va_start: parseVaStart,
    va_arg: parseVaArg,
    va_copy: parseVaCopy,
    va_end: (p, offset) => listBuiltin("va_end", c.void, [parseList(p)], offset),
    LINE: (p, offset) => integer(BigInt(p.source.position(offset).line ?? 0), c.unsignedInt, offset),
    FILE: (p, offset) => text(p, p.source.position(offset).file, offset),
    FUNCTION: (p, offset) => text(p, p.function?.declaration?.name ?? "", offset),
  } satisfies Record<string, Reader>).map(([name, read]) => [`__builtin_${name}`, read]),
);

/** Whether irsmith can compile a builtin, for `__has_builtin`. */
export function hasBuiltin(name: string, target?: Target): boolean {
  const mayBeArm = !target || target.family === "arm" || target.family === "aarch64";
  if (name.startsWith("__builtin_arm_") && !mayBeArm) return false;
  return READERS.has(name) || FLOAT_CONSTANT.test(name) || hasSignature(name);
}

/** Whether a name belongs to the compiler. Libraries declare a few functions with the same prefixes. */
export function isBuiltinName(p: Parser, name: string): boolean {
  if (name[0] !== "_" || !BUILTIN_NAME.test(name)) return name === "alloca" && isLibraryAlloca(p);
  return hasBuiltin(name) || !(p.scope.kindOf(name) || p.blocks.names.find(name));
}

/** No library has a symbol for `alloca`: its headers leave it to the compiler. */
function isLibraryAlloca(p: Parser): boolean {
  const declared = p.blocks.names.find("alloca") ?? p.scope.functions.get("alloca");
  const isExternal = declared ? declared.kind === "function" && !declared.hasBody && !declared.static : p.scope.isC89;
  return isExternal && p.peek().text === "(";
}

/** Reads a call of the builtin under the cursor. */
export function parseBuiltin(p: Parser): Expression {
  const { offset } = p;
  const written = p.next().text;
  const name = written.startsWith("__") ? written : `__builtin_${written}`;
  if (!hasBuiltin(name)) throw p.unsupported(name, offset);
  const read = READERS.get(name);
  const float = FLOAT_CONSTANT.exec(name);
  if (!read && !float) return checkBuiltinCall(p, name, parseArguments(p), offset);
  p.expect("(");
  p.enter();
  const result = float ? parseFloatConstant(p, float[1], FLOAT_TYPES[float[2]], offset) : (read as Reader)(p, offset);
  p.leave();
  p.expect(")");
  return result;
}

/** In C89, calling an undeclared name declares it: as the library's function, or else as `int name()`. */
export function implicitDeclaration(p: Parser, name: string): Expression | undefined {
  if (!p.scope.isC89 || !p.function) return undefined;
  const { offset } = p;
  let declaration = p.scope.blockExterns.get(name) ?? libraryFunction(p, name, offset);
  if (declaration?.kind !== "function") {
    declaration = new FunctionDeclaration(name, { ...c.function(c.int), noPrototype: true }, p.source, offset);
    p.scope.blockExterns.set(name, declaration);
  }
  return { kind: "function", type: declaration.type, offset, declaration };
}

function parseValue(p: Parser): Expression {
  return rvalue(p, parseAssignment(p));
}

function text(p: Parser, value: string, offset: number): Expression {
  const units = [...encodeText(value)];
  return rvalue(p, { kind: "string", type: c.array(c.char, units.length + 1), offset, units });
}

function parseFloatConstant(p: Parser, name: string, type: CFloatType, offset: number): Expression {
  if (!name.startsWith("nan")) return { kind: "float", type, offset, value: INFINITY };
  const digits = parseText(p);
  if (!/^(?:0x[\da-f]+|0[0-7]*|[1-9]\d*|)$/i.test(digits)) throw p.unsupported(`the NaN "${digits}"`, offset);
  const written = floatFormat(type, p.target);
  const format = written === "ppc_fp128" ? "double" : written;
  const infinity = encodeFloat(INFINITY, format);
  const quietBit = encodeFloat(NAN, format) ^ infinity;
  const payload = BigInt(digits.replace(/^0(?=\d)/, "0o")) & (quietBit - 1n);
  // A signalling NaN needs some bit set, or it would be an infinity.
  const fraction = name === "nan" ? payload | quietBit : payload || quietBit >> 1n;
  const value: ExactFloat = decodeFloat(infinity | fraction, format);
  return { kind: "float", type, offset, value };
}

function parseOffsetof(p: Parser, offset: number): Expression {
  const size = sizeType(p);
  let object: Expression = { kind: "placeholder", type: concrete(parseTypeName(p), p.target), offset, isLvalue: true };
  let total: Expression = integer(0n, size, offset);
  p.expect(",");
  for (let isFirst = true; isFirst || p.is(".") || p.is("["); isFirst = false) {
    const at = p.offset;
    let step: Expression;
    if (isFirst || p.accept(".")) {
      const nameOffset = p.offset;
      const found = member(p, object, p.expectName("the name of a member"), nameOffset);
      if (found.field.bits !== undefined) throw p.error("a bit-field has no offset in bytes", nameOffset);
      object = found;
      step = integer(BigInt(found.field.offset), size, at);
    } else {
      if (object.type.kind !== "array") throw p.error(`${quoted(object)} is not an array`);
      p.next();
      const index = rvalue(p, parseExpression(p));
      p.expect("]");
      object = subscript(p, object, index, at);
      step = arithmetic(p, "*", convert(p, index, size), sizeOfType(p, object.type, undefined, at), at);
    }
    p.lengthen(at);
    total = arithmetic(p, "+", total, step, offset);
  }
  return total;
}

function parseTypesCompatible(p: Parser, offset: number): Expression {
  const mark = p.lengths.length;
  const first = unqualified(parseTypeName(p));
  p.expect(",");
  const second = unqualified(parseTypeName(p));
  p.takeLengths(mark);
  return integer(BigInt(areCompatible(first, second, p.target)), c.int, offset);
}

function parseChoice(p: Parser): Expression {
  const test = requireInteger(p, parseValue(p));
  p.expect(",");
  const ifTrue = parseAssignment(p);
  p.expect(",");
  const ifFalse = parseAssignment(p);
  return test === 0n ? ifFalse : ifTrue;
}

function parseConstantTest(p: Parser, offset: number): Expression {
  const value = evaluate(parseValue(p), p.target);
  const isConstant = isAddress(value) ? value.base.kind === "string" && value.offset === 0n : value !== undefined;
  return integer(BigInt(isConstant), c.int, offset);
}

function parseClassification(p: Parser, offset: number): Expression {
  const { kind } = parseValue(p).type;
  return integer(BigInt(TYPE_CLASSES[kind as keyof typeof TYPE_CLASSES]), c.int, offset);
}

function parseComplex(p: Parser, offset: number): Expression {
  const real = parseValue(p);
  if (real.type.kind !== "float") throw p.error(`__builtin_complex needs a floating type, not ${quoted(real)}`, offset);
  p.expect(",");
  const imaginary = assignable(p, parseAssignment(p), real.type, "the imaginary part");
  return { kind: "elements", type: { kind: "complex", element: real.type }, offset, elements: [real, imaginary] };
}

function parseBitCast(p: Parser, offset: number): Expression {
  const type = valueTypeOf(concrete(parseTypeName(p), p.target));
  p.expect(",");
  const result = type.kind === "array" ? undefined : reinterpret(p, parseValue(p), type);
  if (result) return result;
  throw p.error("__builtin_bit_cast needs two types of the same size, neither an array", offset);
}

function parseVector(p: Parser): Expression & { type: { kind: "vector" } } {
  const value = parseValue(p);
  if (value.type.kind === "vector") return { ...value, type: value.type };
  throw p.error(`this is ${quoted(value)}, not a vector`, value.offset);
}

function parseVectorConversion(p: Parser, offset: number): Expression {
  const operand = parseVector(p);
  p.expect(",");
  const type = unqualified(concrete(parseTypeName(p), p.target));
  if (type.kind === "vector" && type.length === operand.type.length) return { kind: "convert", type, offset, operand };
  throw p.error(`'${spell(type)}' is not a vector of ${operand.type.length} elements`, offset);
}

function parseShuffle(p: Parser, offset: number): Expression {
  const first = parseVector(p);
  p.expect(",");
  const args = [first, assignable(p, parseVector(p), first.type, "the second vector")];
  if (!p.is(",")) throw p.unsupported("__builtin_shufflevector with a vector as its mask", offset);
  while (p.accept(",")) {
    const at = p.offset;
    const lane = requireInteger(p, parseValue(p));
    if (lane < -1n || lane >= 2 * first.type.length) throw p.error(`the two vectors have no lane ${lane}`, at);
    args.push(integer(lane, c.int, at));
  }
  const length = args.length - 2;
  const type = length === first.type.length ? first.type : { ...c.vector(first.type.element, length) };
  return { kind: "builtin", type, offset, name: "__builtin_shufflevector", args };
}

/** Reads a `va_list`, and gives its address. */
function parseList(p: Parser): Expression {
  const written = parseAssignment(p);
  const list = resolveType(c.va_list, p.target);
  const isArray = list.kind === "array";
  const address = isArray ? rvalue(p, written) : addressOf(p, written, written.offset);
  const pointee = address.type.kind === "pointer" ? unqualified(address.type.pointee) : c.void;
  if (areCompatible(pointee, isArray ? list.element : list, p.target)) return address;
  throw p.error(`this is ${quoted(written)}, not a va_list`, written.offset);
}

function listBuiltin(name: string, type: CType, args: Expression[], offset: number): Expression {
  return { kind: "builtin", type, offset, name: `__builtin_${name}`, args };
}

function parseVaStart(p: Parser, offset: number): Expression {
  const declaration = p.function?.declaration;
  if (declaration && !declaration.type.variadic)
    throw p.error(`'${declaration.name}' has no '...', so it cannot use va_start`, offset);
  const list = parseList(p);
  while (p.accept(",")) parseAssignment(p);
  return listBuiltin("va_start", c.void, [list], offset);
}

function parseVaCopy(p: Parser, offset: number): Expression {
  const to = parseList(p);
  p.expect(",");
  return listBuiltin("va_copy", c.void, [to, parseList(p)], offset);
}

function parseVaArg(p: Parser, offset: number): Expression {
  const list = parseList(p);
  p.expect(",");
  const mark = p.lengths.length;
  const type = valueTypeOf(concrete(parseTypeName(p), p.target));
  if (!isComplete(type) || type.kind === "array") throw p.error(`no argument can be '${spell(type)}'`, offset);
  const isPromoted = isInteger(type) ? type.kind === "bool" : type.kind === "float" && type.name === "float";
  const isNarrow = type.kind === "integer" && (type.rank === "char" || type.rank === "short");
  const passed = isPromoted || isNarrow ? (type.kind === "float" ? c.double : c.int) : type;
  return afterLengths(p, mark, convert(p, listBuiltin("va_arg", passed, [list], offset), type));
}
