// Checked arithmetic: the exact result, wrapped to the result's type, and whether that changed it.
import { valueType } from "../abi/ir-types.ts";
import { isSigned } from "../c/resolve.ts";
import { spell } from "../c/spell.ts";
import { type CType, isInteger } from "../c/types.ts";
import { type IntegerType, intType } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import { type BuiltinObject, cellOf, describeCell, storeCell } from "./cell.ts";
import { SIGNED, UNSIGNED } from "./integers.ts";
import { type BuiltinOperand, cTypeOf, describe, GENERIC, knownInteger, type Parameter, type Site } from "./site.ts";
import { named, row, rowsFor, suffixed } from "./table.ts";

/** The result of an overflow-checking builtin. */
export interface CheckedResult {
  /** The exact result, wrapped to the result's type. */
  readonly value: Value<IntegerType>;
  /** An `i1`: whether the exact result did not fit. */
  readonly overflow: Value<IntegerType>;
}

interface Range {
  readonly type: IntegerType;
  readonly signed: boolean;
}

interface Operand extends Range {
  readonly value: Value<IntegerType>;
}

function withOverflow(site: Site, intrinsic: string, left: Value, right: Value): CheckedResult {
  const { b, target } = site;
  if (target.family === "bpf" && intrinsic.endsWith("mul") && left.type.bits > 32) {
    site.unsupported("to check a product of more than 32 bits, LLVM calls __multi3, which BPF does not have");
  }
  const pair = b.intrinsic(`${intrinsic}.with.overflow`, [left, right]);
  return { overflow: b.extractValue(pair, 1), value: b.extractValue(pair, 0) };
}

function operandOf(site: Site, input: BuiltinOperand, what: string, result: Range): Operand {
  const cType = cTypeOf(input);
  if (cType) {
    const value = site.integer(input, what, GENERIC);
    return { value, type: value.type, signed: isSigned(cType, site.target) };
  }
  const known = input instanceof Value ? undefined : knownInteger(input);
  if (known === undefined) {
    const fix = "Give its C type with as, or use the form that names a sign, such as sadd_overflow or uadd_overflow";
    site.fail(`${what} must be an integer of known sign, but is ${describe(input)}. ${fix}`);
  }
  // A number stands for itself, whichever type holds it.
  const signed = known < 0n || result.signed;
  const needed = (known < 0n ? ~known : known).toString(2).length + Number(signed);
  const type = intType(Math.max(needed, result.type.bits));
  return { value: type.const(known), type, signed };
}

/** Works in a type that holds both operands and the result. */
function inWiderType(site: Site, operation: string, left: Operand, right: Operand, result: Range): CheckedResult {
  const { b } = site;
  const ranges = [left, right, result];
  const signed = ranges.some((range) => range.signed);
  const wide = intType(Math.max(...ranges.map((range) => range.type.bits + Number(signed && !range.signed))));
  const [x, y] = [left, right].map((operand) => b.intCast(operand.value, wide, { signed: operand.signed }));
  const exact = withOverflow(site, (signed ? "s" : "u") + operation, x, y);
  if (wide === result.type) return exact;
  const value = b.trunc(exact.value, result.type);
  const isCut = b.icmp("ne", exact.value, b.intCast(value, wide, { signed: result.signed }));
  return { value, overflow: b.or(exact.overflow, isCut) };
}

/** Multiplies magnitudes, since a signed product one bit wider than a register costs a call or a long expansion. */
function mixedProduct(site: Site, signed: Operand, unsigned: Operand, result: Range): CheckedResult {
  const { b } = site;
  const wide = intType(Math.max(signed.type.bits, unsigned.type.bits));
  const factor = b.sext(signed.value, wide);
  const other = b.zext(unsigned.value, wide);
  const isNegative = b.icmp("slt", factor, 0);
  const product = withOverflow(site, "umul", b.select(isNegative, b.neg(factor), factor), other);
  const most = wide.const((1n << BigInt(result.type.bits - Number(result.signed))) - 1n);
  const isWrong = result.signed
    ? b.icmp("ugt", product.value, b.add(most, b.zext(isNegative, wide)))
    : b.and(isNegative, b.icmp("ne", product.value, 0));
  let overflow = b.or(product.overflow, isWrong);
  if (!result.signed && result.type !== wide) overflow = b.or(overflow, b.icmp("ugt", product.value, most));
  return { overflow, value: b.trunc(b.select(isNegative, b.neg(product.value), product.value), result.type) };
}

function checked(site: Site, operation: string, left: Operand, right: Operand, result: Range): CheckedResult {
  const { b } = site;
  if (operation === "mul" && Math.max(left.type.bits, right.type.bits) >= result.type.bits) {
    if (left.signed && !right.signed) return mixedProduct(site, left, right, result);
    if (right.signed && !left.signed) return mixedProduct(site, right, left, result);
    if (!left.signed && result.signed && left.type === result.type && right.type === result.type) {
      const { value, overflow } = withOverflow(site, "umul", left.value, right.value);
      return { value, overflow: b.or(overflow, b.icmp("slt", value, 0)) };
    }
  }
  return inWiderType(site, operation, left, right, result);
}

function isCType(result: BuiltinObject | CType): result is CType {
  return result instanceof Object && Object.getPrototypeOf(result) === Object.prototype && "kind" in result;
}

function generic(operation: string) {
  return row({
    params: ["left", "right", "result"],
    does: "Gives `{ value, overflow }` for operands of any widths and signs. `result` is a C type, or an object to store to.",
    emit(site: Site, left: BuiltinOperand, right: BuiltinOperand, result: BuiltinObject | CType): CheckedResult {
      const cell = isCType(result) ? undefined : cellOf(site, result, "the result", { writes: true });
      const cType = isCType(result) ? result : cell?.cType;
      if (!cType) site.fail("the result's signedness is unknown. Give a C type, such as c.int, or a C object");
      if (!isInteger(cType)) site.fail(`the result must be an integer, but is '${spell(cType)}'`);
      const range = { type: valueType(cType, site.target) as IntegerType, signed: isSigned(cType, site.target) };
      const x = operandOf(site, left, "the left operand", range);
      const y = operandOf(site, right, "the right operand", range);
      const outcome = checked(site, operation, x, y, range);
      if (cell) storeCell(site, cell, outcome.value);
      return outcome;
    },
  });
}

/** The two operands, of one type. Where that is left open, a number takes the type of the other operand. */
function sameTyped(site: Site, parameter: Parameter, signed: boolean, inputs: BuiltinOperand[]): Value[] {
  const given = parameter.open ? inputs.find((input) => input instanceof Value) : undefined;
  const bits = given && site.integer(given, "an operand", parameter).type.bits;
  const type = bits === undefined ? parameter.type : ({ kind: "bitint", bits, signed } as const);
  const values = inputs.map((input, index) =>
    site.integer(input, `the ${index === 0 ? "left" : "right"} operand`, { ...parameter, type }),
  );
  if (values[0].type !== values[1].type)
    site.fail(`the operands differ in type: ${values[0].type} and ${values[1].type}`);
  return values;
}

function ofOneSign(parameter: Parameter, signed: boolean, intrinsic: string) {
  return row({
    params: ["left", "right", "result?"],
    does: `Gives \`{ value, overflow }\` for ${signed ? "signed" : "unsigned"} operands of one width, and stores to \`result\`.`,
    emit(site, left: BuiltinOperand, right: BuiltinOperand, result?: BuiltinObject): CheckedResult {
      const [x, y] = sameTyped(site, parameter, signed, [left, right]);
      const cell = result === undefined ? undefined : cellOf(site, result, "the result", { writes: true, like: x });
      if (cell && cell.type !== x.type) site.fail(`the result must be ${x.type}, but is ${describeCell(cell)}`);
      const outcome = withOverflow(site, intrinsic, x, y);
      if (cell) storeCell(site, cell, outcome.value);
      return outcome;
    },
  });
}

export const OVERFLOW = {
  ...rowsFor(["", "_overflow"], named("add", "sub", "mul"), generic),
  ...rowsFor(["", "_overflow"], suffixed({ sadd: true, ssub: true, smul: true }, SIGNED, ofOneSign), (made) => made),
  ...rowsFor(
    ["", "_overflow"],
    suffixed({ uadd: false, usub: false, umul: false }, UNSIGNED, ofOneSign),
    (made) => made,
  ),
};
