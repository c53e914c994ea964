// The values of numbers, characters and strings (C23 6.4.4 and 6.4.5).
import { type ExactFloat, parseDecimal } from "../../support/floats.ts";
import { encodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";
import { c } from "../constructors.ts";
import { sizeOf } from "../layout.ts";
import { fits, floatFormat, integerBits, STANDARD_INTEGERS, unavailable, wrap } from "../resolve.ts";
import { round, ZERO } from "../syntax/exact-arithmetic.ts";
import type { Expression, FloatLiteral, IntegerLiteral } from "../syntax/tree.ts";
import type { CFloatType, CIntegerType, CType } from "../types.ts";
import type { Parser } from "./parser.ts";

const IMAGINARY = /^(.*[\d.][ful]*)[ij]([ful]*)$/;
const INTEGER = /^(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)(u?)(l|ll|wb|i(?:8|16|32|64)|)(u?)$/;
const DECIMAL_FLOAT = /^((?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+)([a-z]\w*|)$/;
const HEX_FLOAT = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d{1,5})([a-z]\w*|)$/;
const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]+)|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))|[^\\]+/gsu;
const SIMPLE_ESCAPES: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27, E: 27 };

const FLOAT_SUFFIXES = new Map<string, CFloatType>([
  ["", c.double],
  ["f", c.float],
  ["l", c.longDouble],
  ["q", c.float128],
  ["f16", c.float16],
  ["bf16", c.bfloat16],
  ["f32", c.float],
  ["f64", c.double],
  ["f128", c.float128],
]);

const MICROSOFT_SUFFIXES: Record<string, CIntegerType> = { i8: c.char, i16: c.short, i32: c.int, i64: c.longLong };
const INTEGER_LADDER = [c.int, c.unsignedInt, c.long, c.unsignedLong, c.longLong, c.unsignedLongLong];

/** An integer or a character, with the type that C gives it. */
export interface TypedInteger {
  readonly type: CType;
  readonly value: bigint;
}

export function parseNumber(p: Parser): Expression {
  const { offset } = p;
  const spelling = p.next().text;
  const known = p.scope.integers.get(spelling);
  if (known) return { kind: "integer", type: known.type, offset, value: known.value };
  const text = spelling.replaceAll("'", "").toLowerCase();
  const imaginary = IMAGINARY.exec(text);
  const number = realNumber(imaginary ? imaginary[1] + imaginary[2] : text, p.target, offset);
  if (!number) throw p.error("this number is malformed, too large, or of a kind that is not supported", offset);
  const missing = unavailable(number.type, p.target);
  if (missing) throw p.error(missing, offset);
  if (!imaginary && number.kind === "integer") p.scope.integers.set(spelling, number);
  if (!imaginary) return number;
  const zero = number.kind === "float" ? { ...number, value: ZERO } : { ...number, value: 0n };
  return { kind: "elements", type: { kind: "complex", element: number.type }, offset, elements: [zero, number] };
}

function realNumber(text: string, target: Target, offset: number): IntegerLiteral | FloatLiteral | undefined {
  const whole = integerValue(text, target);
  if (whole) return { kind: "integer", type: whole.type, offset, value: whole.value };
  const plain = DECIMAL_FLOAT.exec(text);
  const hex = HEX_FLOAT.exec(text);
  const type = FLOAT_SUFFIXES.get(plain?.[2] ?? hex?.[4] ?? "none");
  const decimal = hex ? hexAsDecimal(hex[1], hex[2] ?? "", Number(hex[3])) : plain?.[1];
  if (!type || decimal === undefined) return undefined;
  const value = round(parseDecimal(decimal) as ExactFloat, floatFormat(type, target));
  return { kind: "float", type, offset, value, decimal };
}

/** An integer's type and value, or nothing if it is malformed or too large for any type. */
export function integerValue(spelling: string, target: Target): TypedInteger | undefined {
  const match = INTEGER.exec(spelling.replaceAll("'", "").toLowerCase());
  if (!match) return undefined;
  const [, digits, before, size, after] = match;
  return before && after ? undefined : integerLiteral(digits, Boolean(before || after), size, target);
}

function integerLiteral(digits: string, unsigned: boolean, size: string, target: Target): TypedInteger | undefined {
  const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  if (size === "wb") {
    return { type: { kind: "bitint", bits: value.toString(2).length + (unsigned ? 0 : 1), signed: !unsigned }, value };
  }
  if (size.startsWith("i")) {
    const type = unsigned ? { ...MICROSOFT_SUFFIXES[size], signed: false } : MICROSOFT_SUFFIXES[size];
    return { type, value: wrap(value, type, target) };
  }
  // Microsoft's compiler keeps a hexadecimal LL constant signed, however large.
  if (target.dataModel.dialect === "msvc" && size === "ll" && !unsigned && fits(value, c.unsignedLongLong, target)) {
    return { type: c.longLong, value: wrap(value, c.longLong, target) };
  }
  const mayBeUnsigned = unsigned || digits.startsWith("0");
  const type = INTEGER_LADDER.slice(size.length * 2).find((candidate) => {
    const isAllowed = candidate.signed ? !unsigned : mayBeUnsigned || candidate === c.unsignedLongLong;
    return isAllowed && fits(value, candidate, target);
  });
  return type && { type, value };
}

/** Every binary fraction has an exact decimal form, since 2^-n is 5^n / 10^n. */
function hexAsDecimal(whole: string, fraction: string, exponent: number): string {
  const mantissa = BigInt(`0x${whole}${fraction}`);
  const power = exponent - 4 * fraction.length;
  return power >= 0 ? String(mantissa << BigInt(power)) : `${mantissa * 5n ** BigInt(-power)}e${power}`;
}

/** The code units, of `unitSize` bytes, that the inside of a literal stands for. */
export function unescaped(body: string, unitSize: number): number[] {
  const units: number[] = [];
  for (const [whole, octal, hex, short, long, simple] of body.matchAll(ESCAPE)) {
    if (octal || hex) {
      units.push(Number.parseInt(octal ?? hex.slice(-8), octal ? 8 : 16) % 256 ** unitSize);
    } else if (simple && Object.hasOwn(SIMPLE_ESCAPES, simple)) {
      units.push(SIMPLE_ESCAPES[simple]);
    } else {
      const universal = short ?? long;
      const text = universal
        ? String.fromCodePoint(Math.min(Number.parseInt(universal, 16), 0x10ffff))
        : (simple ?? whole);
      if (unitSize === 1) for (const byte of encodeText(text)) units.push(byte);
      else for (const part of unitSize === 2 ? text.split("") : text) units.push(part.codePointAt(0) ?? 0);
    }
  }
  return units;
}

function unitType(prefix: string, target: Target): CIntegerType {
  if (prefix === "L") return STANDARD_INTEGERS[target.dataModel.wcharType];
  if (prefix === "u") return c.unsignedShort;
  return prefix === "U" ? c.unsignedInt : c.char;
}

/** A character constant's type and value, or nothing if it is empty. */
export function characterLiteral(spelling: string, target: Target): TypedInteger | undefined {
  const prefix = spelling.slice(0, spelling.indexOf("'"));
  const unit = prefix === "u8" ? c.unsignedChar : unitType(prefix, target);
  const units = unescaped(spelling.slice(prefix.length + 1, -1), integerBits(unit, target) / 8);
  if (units.length === 1) return { type: prefix ? unit : c.int, value: wrap(BigInt(units[0]), unit, target) };
  if (units.length === 0 || prefix) return undefined;
  return { type: c.int, value: BigInt(units.reduce((packed, byte) => (packed << 8) | byte, 0)) };
}

export function parseCharacter(p: Parser): Expression {
  const { offset } = p;
  const spelling = p.next().text;
  const character = characterLiteral(spelling, p.target);
  if (!character) throw p.error("this character constant is empty, or holds more than its type can", offset);
  checkEscapes(p, spelling, spelling[0] === "'" ? 8 : sizeOf(character.type, p.target) * 8, offset);
  return { kind: "integer", type: character.type, offset, value: character.value };
}

function checkEscapes(p: Parser, spelling: string, unitBits: number, offset: number): void {
  if (!/\\[xuU4-7]/.test(spelling)) return;
  for (const [whole, octal, hex, short, long, simple] of spelling.matchAll(ESCAPE)) {
    const value = Number.parseInt(octal ?? hex ?? short ?? long ?? "0", octal ? 8 : 16);
    const isCharacter = value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
    const isValid = octal || hex ? value < 2 ** unitBits : isCharacter && !/^[xuU]$/.test(simple ?? "");
    if (!isValid) throw p.error(`the escape ${whole.slice(0, 20)} is incomplete or out of range`, offset);
  }
}

/** Reads adjacent string literals, and joins them. */
export function parseStrings(p: Parser): Expression {
  const { offset } = p;
  const spellings: string[] = [];
  while (p.token.kind === "string") spellings.push(p.next().text);
  const prefixes = spellings.map((spelling) => spelling.slice(0, spelling.indexOf('"')));
  const prefix = prefixes.find(Boolean) ?? "";
  if (prefixes.some((other) => other !== "" && other !== prefix)) {
    throw p.error("strings with different prefixes cannot be joined", offset);
  }
  const element = prefix === "u8" && p.scope.isC23 ? c.unsignedChar : unitType(prefix, p.target);
  const unitBits = integerBits(element, p.target);
  const pieces = spellings.map((text, index) => {
    checkEscapes(p, text, unitBits, offset);
    return unescaped(text.slice(prefixes[index].length + 1, -1), unitBits / 8);
  });
  // Most strings are one piece, and `flat` is slow.
  const units = pieces.length === 1 ? pieces[0] : pieces.flat();
  return { kind: "string", type: { kind: "array", element, length: units.length + 1 }, offset, units };
}
