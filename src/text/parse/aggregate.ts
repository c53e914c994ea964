import { ConstantAggregate, ConstantData, isDataElement } from "../../ir/constants.ts";
import { type ArrayType, type FloatType, i8, type StructType, type Type, type VectorType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { floatConstant } from "./float.ts";
import type { Parser } from "./parser.ts";
import { expectType, failConstant, parseConstant, parseElement } from "./value.ts";

/** The fewest bytes of text that an element and its comma can take, as in `i8 0,`. */
const LEAST_ELEMENT_TEXT = 5;

/** Parses a constant array, string, vector or struct. */
export function parseAggregate(p: Parser, type: Type): Value {
  const start = p.start;
  if (p.token === "<bytes>") return parseString(p, type);
  if (p.token !== "[" && p.token !== "<" && p.token !== "{") p.expected(`a value of type ${type}`);
  if (type.kind === "struct" && !type.opaque) return parseStruct(p, type);
  if (type.kind === "array" && p.accept("[")) {
    // LLVM reads [] as poison, whatever the element type.
    return type.length === 0 && p.accept("]") ? type.poison() : parseSequence(p, type, "]", start);
  }
  if (type.kind === "vector" && !type.scalable && p.accept("<")) return parseSequence(p, type, ">", start);
  return p.expected(`a value of type ${type}`);
}

function parseString(p: Parser, type: Type): Value {
  if (type.kind !== "array" || type.element !== i8) failConstant(p, type);
  const bytes = p.tokenBytes();
  if (bytes.length !== type.length)
    p.fail(`this string has ${bytes.length} bytes, so its type is [${bytes.length} x i8], not ${type}`);
  p.next();
  return bytes.length === 0 ? type.zero() : new ConstantData(type, bytes);
}

function parseStruct(p: Parser, type: StructType): Value {
  const start = p.start;
  if (type.packed) p.expect("<");
  p.expect("{");
  const operands = type.fields.map((field, index) => {
    if (p.token === "}") p.fail(`${type} has ${type.fields.length} fields, but this has ${index}`, start);
    if (index > 0) p.expect(",");
    return parseElement(p, field);
  });
  if (p.token === ",") p.fail(`${type} has only ${type.fields.length} fields`);
  p.expect("}");
  if (type.packed) p.expect(">");
  return operands.length === 0 ? type.zero() : p.scope.track(new ConstantAggregate(type, operands));
}

/** Takes the comma before an element. */
function startElement(p: Parser, type: ArrayType | VectorType, index: number, closer: string, start: number): void {
  if (p.token === closer) p.fail(`${type} has ${type.length} elements, but this has ${index}`, start);
  if (index > 0 && !p.accept(",")) p.expected(`',' or '${closer}'`);
}

function parseSequence(p: Parser, type: ArrayType | VectorType, closer: string, start: number): Value {
  const { element, length } = type;
  const operands: Value[] = [];
  let constant: Value | undefined;
  // A length that the rest of the file is too short for must not size an allocation.
  if (isDataElement(element) && length > 0 && length * LEAST_ELEMENT_TEXT <= p.bytes.length - start) {
    const data = new ConstantData(type, new Uint8Array(length * (element.bits / 8)));
    const count = parseNumbers(p, data, closer, start);
    if (count === length) constant = data;
    else {
      for (let index = 0; index < count; index++) operands.push(data.element(index));
      operands.push(parseConstant(p, element));
    }
  }
  if (constant === undefined) {
    while (operands.length < length) {
      startElement(p, type, operands.length, closer, start);
      operands.push(parseElement(p, element));
    }
    constant = p.scope.track(new ConstantAggregate(type, operands));
  }
  if (!p.accept(closer)) p.expected(`'${closer}', since ${type} has ${length} elements`);
  return constant;
}

/** Fills `data` for as long as the elements are plain numbers. Stops after the type of the first that is not. */
function parseNumbers(p: Parser, data: ConstantData, closer: string, start: number): number {
  const { type, bytes } = data;
  const { element, length } = type;
  const size = bytes.length / length;
  const view = new DataView(bytes.buffer);
  const literal = element.kind === "float" ? "<float>" : "<integer>";
  for (let index = 0; index < length; index++) {
    startElement(p, type, index, closer, start);
    expectType(p, element);
    if (p.token !== literal) return index;
    if (element.kind === "float") storeFloat(p, element, view, index * size);
    else if (p.big !== null) storeBits(view, index * size, size, p.big);
    else storeInteger(view, index * size, size, p.number);
    p.next();
  }
  return length;
}

function storeInteger(view: DataView, at: number, size: number, value: number): void {
  if (size === 1) view.setInt8(at, value);
  else if (size === 2) view.setInt16(at, value, true);
  else view.setInt32(at, value, true);
  if (size === 8) view.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
}

function storeBits(view: DataView, at: number, size: number, bits: bigint): void {
  if (size === 8) view.setBigUint64(at, bits, true);
  else storeInteger(view, at, size, Number(BigInt.asUintN(32, bits)));
}

const PLAIN_HEXADECIMAL = /^0x[\da-fA-F]{16}$/;
const scratch = new DataView(new ArrayBuffer(8));

/** Stores the current token. What a number holds exactly skips the exact arithmetic, which is slow on a large table. */
function storeFloat(p: Parser, type: FloatType, view: DataView, at: number): void {
  const text = p.tokenText();
  let value = text.includes("x") ? Number.NaN : Number(text);
  if (PLAIN_HEXADECIMAL.test(text)) {
    scratch.setBigUint64(0, BigInt(text));
    value = scratch.getFloat64(0);
  }
  if (type.format === "double" && !Number.isNaN(value)) view.setFloat64(at, value, true);
  else if (type.format === "float" && Math.fround(value) === value) view.setFloat32(at, value, true);
  else storeBits(view, at, type.bits / 8, floatConstant(p, type).bits);
}
