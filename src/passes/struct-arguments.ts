// LLVM lets a stack slot share the memory of an argument that is stored whole into it. For a struct that came partly in
// registers, or with each field widened to a word, that memory has another layout, and the program reads the wrong
// bytes. Storing the fields one by one gives it no chance to.
import { Builder } from "../build/builder.ts";
import type { Module } from "../build/module.ts";
import { DataLayout, isScalable } from "../ir/data-layout.ts";
import { Argument, type IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import type { Type } from "../ir/types.ts";
import type { Target } from "../target/target.ts";

/** The back ends whose generated code was run and found right. */
const KNOWN_RIGHT: readonly Target["family"][] = ["x86", "aarch64", "wasm"];

export function misreadsStructArguments({ family }: Target): boolean {
  return !KNOWN_RIGHT.includes(family);
}

const isAggregate = (type: Type): boolean => (type.kind === "struct" || type.kind === "array") && !isScalable(type);

function wholeArgumentStores(fn: IRFunction): Instruction[] {
  if (!fn.params.some(({ type }) => isAggregate(type))) return [];
  return fn.instructions.filter(
    ({ opcode, first }) => opcode === "store" && first instanceof Argument && isAggregate(first.type),
  );
}

export function hasWholeArgumentStores(module: Module): boolean {
  return module.functions.some((fn) => wholeArgumentStores(fn).length > 0);
}

interface Field {
  readonly indices: readonly number[];
  readonly offset: number;
}

/** The scalars and vectors in a type, at any depth. */
function fieldsOf(type: Type, layout: DataLayout, { indices, offset }: Field): Field[] {
  const part = (inner: Type, index: number, at: number) =>
    fieldsOf(inner, layout, { indices: [...indices, index], offset: offset + at });
  if (type.kind === "struct")
    return type.parts.flatMap((inner, index) => part(inner, index, layout.offsetOf(type, index)));
  if (type.kind !== "array") return [{ indices, offset }];
  const stride = layout.sizeOf(type.element);
  return Array.from({ length: Number(type.length) }, (_, index) => part(type.element, index, index * stride)).flat();
}

/** Edits the module in place. */
export function storeArgumentsByField(module: Module, target: Target): void {
  const layout = new DataLayout(target.dataLayout);
  const b = new Builder(module);
  for (const store of module.functions.flatMap(wholeArgumentStores)) {
    const [value, address] = store.operands;
    const whole = store.align ?? layout.alignOf(value.type);
    b.positionBefore(store);
    b.location = store.location;
    for (const { indices, offset } of fieldsOf(value.type, layout, { indices: [], offset: 0 })) {
      // The lowest set bit of the offset is the most that the field can count on.
      const align = offset === 0 ? whole : Math.min(whole, offset & -offset);
      const options = { align, volatile: store.hasFlag("volatile") };
      b.store(b.extractValue(value, indices), b.ptrAdd(address, offset), options);
    }
    store.erase();
  }
}
