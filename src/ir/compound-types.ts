// Creates and interns compound types (those made of other types), so that equal types are the same object.

import { UsageError } from "../support/errors.ts";
import { areSameItems } from "../support/lists.ts";
import { checkOptions } from "../support/options.ts";
import { checkName, refuseArgument } from "./arguments.ts";
import { quote } from "./spelling.ts";
import {
  ArrayType,
  checkCount,
  checkFields,
  checkPart,
  checkType,
  FunctionType,
  NOT_IN_MEMORY,
  type StructOptions,
  StructType,
  TargetType,
  type Type,
  VectorType,
} from "./types.ts";

const NOT_RETURNED = ["function", "label", "metadata"] as const;
const NOT_PASSED = ["void", "function", "label"] as const;

const leafTypes = new Map<string, Type>();
/** Functions and calls often come in runs of one signature. */
let lastFunctionType: FunctionType | undefined;

/**
 * Interns a compound type. It is cached on its most recently created component type, so that types built from a
 * module's structs are garbage-collected with those structs.
 */
function intern<T extends Type>(shape: string, parts: readonly Type[], make: () => T): T {
  let key = shape;
  let owner: Type | undefined;
  for (const part of parts) {
    key += `,${part.id}`;
    if (owner === undefined || part.id > owner.id) owner = part;
  }
  if (owner !== undefined) owner.derived ??= new Map();
  const table = owner?.derived ?? leafTypes;
  let type = table.get(key);
  if (type === undefined) {
    type = make();
    table.set(key, type);
  }
  return type as T;
}

/** The type `[length x element]`. */
export function arrayType(element: Type, length: number | bigint): ArrayType {
  checkPart("An array's element", element, [...NOT_IN_MEMORY, "x86_amx"]);
  if (typeof length !== "bigint") checkCount("An array's length", length, 0, Number.MAX_SAFE_INTEGER);
  else if (BigInt.asUintN(64, length) !== length) throw new UsageError(`An array cannot have ${length} elements.`);
  return intern(`a${length}`, [element], () => new ArrayType(element, BigInt(length)));
}

/** The type `<length x element>`, or `<vscale x length x element>`. */
export function vectorType(element: Type, length: number, options: { scalable?: boolean } = {}): VectorType {
  checkOptions("vectorType", options, ["scalable"]);
  checkPart("A vector's element", element, [...NOT_IN_MEMORY, "x86_amx", "array", "vector", "struct"]);
  checkCount("A vector's length", length, 1, 2 ** 32 - 1);
  const scalable = options.scalable ?? false;
  return intern(`${scalable ? "x" : "v"}${length}`, [element], () => new VectorType(element, length, scalable));
}

/** The literal struct type `{ fields }`. */
export function structType(fields: readonly Type[], options: StructOptions = {}): StructType {
  checkFields("structType", fields, options);
  const packed = options.packed ?? false;
  return intern(packed ? "p" : "s", fields, () => new StructType(undefined, [...fields], packed));
}

/**
 * A new struct type with a name; opaque if no fields are given. Any module may use it. Where two in a module share a
 * name, the later is printed with a suffix.
 * @example const point = namedStruct("Point", [double, double]);
 */
export function namedStruct(name: string, fields?: readonly Type[], options: StructOptions = {}): StructType {
  checkName("A struct's name", name);
  checkFields("namedStruct", fields ?? [], options);
  return new StructType(name, fields && [...fields], options.packed ?? false);
}

/** The type `returns (params)`. */
export function functionType<R extends Type>(
  returns: R,
  params: readonly Type[] = [],
  options: { variadic?: boolean } = {},
): FunctionType<R> {
  checkOptions("functionType", options, ["variadic"]);
  if (!Array.isArray(params)) refuseArgument("functionType", "an array of parameter types", params);
  const variadic = options.variadic ?? false;
  if (lastFunctionType === undefined || !hasSignature(lastFunctionType, returns, params, variadic)) {
    checkPart("A function's result", returns, NOT_RETURNED);
    for (const param of params) checkPart("A parameter", param, NOT_PASSED);
    const make = (): FunctionType => new FunctionType(returns, [...params], variadic);
    lastFunctionType = intern(variadic ? "g" : "f", [returns, ...params], make);
  }
  return lastFunctionType as FunctionType<R>;
}

function hasSignature(type: FunctionType, returns: Type, params: readonly Type[], variadic: boolean): boolean {
  return type.returns === returns && type.variadic === variadic && areSameItems(type.params, params);
}

/** The type `target("name", types…, integers…)`. */
export function targetType(name: string, types: readonly Type[] = [], integers: readonly number[] = []): TargetType {
  for (const list of [types, integers]) if (!Array.isArray(list)) refuseArgument("targetType", "arrays", list);
  for (const type of types) checkType("A target type's parameter", type);
  for (const integer of integers) checkCount("A target type's integer", integer, 0, 2 ** 32 - 1);
  return intern(`t${quote(name)}${integers.join(" ")}`, types, () => new TargetType(name, [...types], [...integers]));
}
