import { ConstantInt, ConstantSplat, knownInt, wrappedInt } from "../../ir/constants.ts";
import { MetadataValue } from "../../ir/metadata.ts";
import { type IntegerType, i1, labelType, metadataType, type Type } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { parseAggregate } from "./aggregate.ts";
import { parseExpression } from "./expression.ts";
import { floatConstant } from "./float.ts";
import { parseValueHole } from "./holes.ts";
import { parseMetadata } from "./metadata.ts";
import type { Parser } from "./parser.ts";
import { parseType } from "./type.ts";

/** Parses a value that must have a type that is known. */
export function parseValue(p: Parser, type: Type): Value {
  const token = p.token;
  if (token === "%0" || token === "%name") return p.scope.useLocal(type);
  return token === "<hole>" ? parseValueHole(p, type, false) : parseConstant(p, type);
}

export function parseTypedValue(p: Parser): Value {
  return parseValue(p, parseType(p));
}

export function parseTypedConstant(p: Parser): Value {
  return parseConstant(p, parseType(p));
}

/** Parses `label %name`. */
export function parseLabel(p: Parser): Value {
  if (p.token !== "<hole>") p.expect("label");
  return parseValue(p, labelType);
}

/** Parses what follows the type of an argument, which can be metadata. */
export function parseArgumentValue(p: Parser, type: Type): Value {
  return type === metadataType ? new MetadataValue(parseMetadata(p, true)) : parseValue(p, type);
}

export function parseTypedArgument(p: Parser): Value {
  return parseArgumentValue(p, parseType(p));
}

export function parseConstant(p: Parser, type: Type): Value {
  let constant: Value;
  switch (p.token) {
    case "<integer>":
      if (type.kind === "integer") constant = integerConstant(p, type);
      else if (type.kind !== "float") failConstant(p, type);
      else if (p.holes?.isNumberAt(p.start)) constant = floatConstant(p, type);
      else failConstant(p, type, `. Write ${p.tokenText()}.0`);
      break;
    case "@name":
    case "@0":
      return p.scope.useGlobal(type);
    case "<float>": {
      if (type.kind !== "float") failConstant(p, type);
      const word = p.tokenWord();
      constant = word.float?.type === type ? word.float : floatConstant(p, type);
      word.float = constant;
      break;
    }
    case "true":
    case "false":
      if (type !== i1) failConstant(p, type);
      constant = i1.const(p.token === "true");
      break;
    case "null":
    case "none":
      if (type.kind !== (p.token === "null" ? "pointer" : "token")) failConstant(p, type);
      constant = type.zero();
      break;
    case "zeroinitializer":
      if (!hasZero(type)) failConstant(p, type);
      constant = type.zero();
      break;
    case "undef":
    case "poison":
      if (!hasConstants(type)) failConstant(p, type);
      constant = p.token === "undef" ? type.undef() : type.poison();
      break;
    case "%name":
    case "%0":
      return p.fail(`a constant is needed here, but ${p.tokenText()} is a local value`);
    case "<hole>":
      return parseValueHole(p, type, true);
    default:
      return parseCompound(p, type);
  }
  p.next();
  return constant;
}

export function failConstant(p: Parser, type: Type, advice = ""): never {
  const shown = p.token === "<bytes>" ? "a string" : p.end - p.start > 40 ? "this" : `'${p.tokenText()}'`;
  return p.fail(`${shown} is not a constant of type ${type}${advice}`);
}

function hasConstants(type: Type): boolean {
  const { kind } = type;
  return (
    kind !== "void" &&
    kind !== "function" &&
    kind !== "label" &&
    kind !== "metadata" &&
    !(kind === "struct" && type.opaque)
  );
}

const ZEROABLE_TARGET_TYPES =
  /^(spirv\.(?!Image$|SignedImage$|IntegralConstant$|Literal$)|aarch64\.svcount$|riscv\.vector\.tuple$)/;

function hasZero(type: Type): boolean {
  return type.kind === "target" ? ZEROABLE_TARGET_TYPES.test(type.name) : hasConstants(type);
}

/** The current token as a constant. Like LLVM, this keeps the low bits of one that is too wide. */
function integerConstant(p: Parser, type: IntegerType): ConstantInt {
  // A literal keeps its low bits, as in LLVM. An interpolated number must fit, as anywhere else in the builder.
  if (p.holes?.isNumberAt(p.start)) return p.checked(p.start, () => type.const(p.big ?? p.number));
  if (p.big !== null) return wrappedInt(type, p.big);
  return integerOf(type, p.number);
}

/** A safe integer as a constant. */
export function integerOf(type: IntegerType, value: number): ConstantInt {
  const known = knownInt(type, value) ?? type.constants.get(value);
  if (known !== undefined) return known;
  // Going through a bigint would be most of the time spent on a large table.
  const fits = Math.abs(value) < 2 ** (type.bits - 1);
  return fits && Math.abs(value) > 0xffff ? new ConstantInt(type, value) : wrappedInt(type, BigInt(value));
}

function parseCompound(p: Parser, type: Type): Value {
  p.enter();
  const constant =
    p.token === "splat" ? parseSplat(p, type) : p.atKeyword ? parseExpression(p, type) : parseAggregate(p, type);
  p.leave();
  return constant;
}

function parseSplat(p: Parser, type: Type): Value {
  if (type.kind !== "vector") failConstant(p, type);
  p.next();
  p.expect("(");
  const lane = parseElement(p, type.element);
  p.expect(")");
  return p.scope.track(new ConstantSplat(type, [lane]));
}

/** Parses a type, which must be the one given. */
export function expectType(p: Parser, wanted: Type): void {
  const start = p.start;
  const type = parseType(p);
  if (type !== wanted) p.fail(`this must have type ${wanted}, not ${type}`, start);
}

/** Parses a typed constant that must have a type that is known. */
export function parseElement(p: Parser, type: Type): Value {
  expectType(p, type);
  return parseConstant(p, type);
}
