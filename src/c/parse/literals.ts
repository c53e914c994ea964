// The values of numbers, characters and strings (C23 6.4.4 and 6.4.5).
import { encodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";
import { c } from "../constructors.ts";
import { fits, integerBits, STANDARD_INTEGERS, wrap } from "../resolve.ts";
import type { CFloatType, CIntegerType } from "../types.ts";
import { floatFromDecimal, type Operand } from "./arithmetic.ts";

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

/** A number's type and value, or nothing if it is malformed or too large for any type. */
export function numberLiteral(spelling: string, target: Target): Operand | undefined {
  const text = spelling.replaceAll("'", "").toLowerCase();
  const integer = INTEGER.exec(text);
  if (integer) {
    const [, digits, before, size, after] = integer;
    return before && after ? undefined : integerLiteral(digits, Boolean(before || after), size, target);
  }
  const decimal = DECIMAL_FLOAT.exec(text);
  const hex = HEX_FLOAT.exec(text);
  const type = FLOAT_SUFFIXES.get(decimal?.[2] ?? hex?.[4] ?? "none");
  if (type && decimal) return floatFromDecimal(decimal[1], type, target);
  if (type && hex) return floatFromDecimal(hexAsDecimal(hex[1], hex[2] ?? "", Number(hex[3])), type, target);
  return undefined;
}

function integerLiteral(digits: string, unsigned: boolean, size: string, target: Target): Operand | undefined {
  const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  if (size === "wb") {
    return { type: { kind: "bitint", bits: value.toString(2).length + (unsigned ? 0 : 1), signed: !unsigned }, value };
  }
  if (size.startsWith("i")) {
    const type = unsigned ? { ...MICROSOFT_SUFFIXES[size], signed: false } : MICROSOFT_SUFFIXES[size];
    return { type, value: wrap(value, type, target) };
  }
  // Microsoft's compiler keeps a hexadecimal LL constant signed, however large.
  if (target.environment === "msvc" && size === "ll" && !unsigned && fits(value, c.unsignedLongLong, target)) {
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
export function characterLiteral(spelling: string, target: Target): Operand | undefined {
  const prefix = spelling.slice(0, spelling.indexOf("'"));
  const unit = prefix === "u8" ? c.unsignedChar : unitType(prefix, target);
  const units = unescaped(spelling.slice(prefix.length + 1, -1), integerBits(unit, target) / 8);
  if (units.length === 1) return { type: prefix ? unit : c.int, value: wrap(BigInt(units[0]), unit, target) };
  if (units.length === 0 || prefix) return undefined;
  return { type: c.int, value: BigInt(units.reduce((packed, byte) => (packed << 8) | byte, 0)) };
}

/** Adjacent string literals, joined. Only a string of `char` keeps its value. */
export function stringLiteral(spellings: readonly string[], target: Target): Operand {
  const prefixes = spellings.map((spelling) => spelling.slice(0, spelling.indexOf('"')));
  const element = unitType(prefixes.find(Boolean) ?? "", target);
  const unitSize = integerBits(element, target) / 8;
  const units = spellings.flatMap((text, index) => unescaped(text.slice(prefixes[index].length + 1, -1), unitSize));
  return { type: c.array(element, units.length + 1), bytes: unitSize === 1 ? Uint8Array.from(units) : undefined };
}
