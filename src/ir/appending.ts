// Arrays with `appending` linkage, such as `llvm.global_ctors`, to which each definition adds its elements.

import { arrayType } from "./compound-types.ts";
import { ConstantAggregate, constantElement } from "./constants.ts";
import { type GlobalValue, GlobalVariable } from "./globals.ts";
import type { ArrayType } from "./types.ts";
import type { Value } from "./value.ts";
import { writable } from "./writable.ts";

export function isAppendingArray(global: GlobalValue): global is GlobalVariable {
  return global instanceof GlobalVariable && global.linkage === "appending" && global.valueType.kind === "array";
}

export function elementsOf({ initializer, valueType }: GlobalVariable): Value[] {
  if (initializer === undefined) return [];
  return Array.from(
    { length: (valueType as ArrayType).length },
    (_, index) => constantElement(initializer, index) as Value,
  );
}

/** Lengthens `list`, which stays the same object, by the elements of `added`. */
export function appendElements(list: GlobalVariable, added: GlobalVariable): void {
  const elements = [...elementsOf(list), ...elementsOf(added)];
  const type = arrayType((list.valueType as ArrayType).element, elements.length);
  list.setOperand(0, new ConstantAggregate(type, elements));
  writable(list).valueType = type;
}
