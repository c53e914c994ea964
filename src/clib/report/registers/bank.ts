// What the models of LLVM's register assignment share.

import type { IrSlot } from "../../../abi/prototype.ts";
import type { Type } from "../../../ir/types.ts";

/** Register names and "stack", in order; `undefined` where the model does not know. */
export type Places = readonly string[] | undefined;

/** Follows one call. `argument` is given each IR argument in turn. */
export interface Allocator {
  result(type: Type): Places;
  argument(slot: IrSlot): Places;
}

export const STACK = "stack";

/** Registers that are handed out in order. */
export class Bank {
  used = 0;
  private readonly names: readonly string[];

  constructor(names: readonly string[]) {
    this.names = names;
  }

  /** The registers from `prefix` + `first` to `prefix` + `last`. */
  static numbered(prefix: string, first: number, last: number): Bank {
    return new Bank(Array.from({ length: last - first + 1 }, (_, index) => prefix + (first + index)));
  }

  get left(): number {
    return Math.max(this.names.length - this.used, 0);
  }

  /** Takes as many as are left, and puts the rest on the stack. */
  take(count = 1): string[] {
    const taken = this.names.slice(this.used, this.used + count);
    this.used += count;
    return taken.length < count ? [...taken, STACK] : taken;
  }

  /** Takes them all, or else puts the whole value on the stack and gives up the registers that are left. */
  takeAll(count: number): string[] {
    const taken = this.take(count);
    return taken.includes(STACK) ? [STACK] : taken;
  }

  skipToEven(): void {
    this.used += this.used % 2;
  }
}

/** The scalars and vectors that an IR type is made of. */
export function leaves(type: Type): Type[] {
  if (type.kind === "array") return new Array<Type[]>(type.length).fill(leaves(type.element)).flat();
  return type.kind === "struct" ? type.fields.flatMap(leaves) : [type];
}

/** Places each leaf of a type. */
export function eachLeaf(type: Type, place: (leaf: Type) => Places): Places {
  const places = leaves(type).map(place);
  return places.includes(undefined) ? undefined : places.flatMap((found) => found ?? []);
}

/** The width of a scalar or vector. A pointer counts as 32 bits, since it always fits one register. */
export function bitsOf(type: Type): number {
  if (type.kind === "vector") return type.length * bitsOf(type.element);
  return type.kind === "integer" || type.kind === "float" ? type.bits : 32;
}

export function isIntegral(type: Type): boolean {
  return type.kind === "integer" || type.kind === "pointer";
}

/** Whether a type is a vector of one of these widths, with lanes that every vector unit has. */
export function isPlainVector(type: Type, widths: readonly number[]): boolean {
  if (type.kind !== "vector" || type.length < 2 || !widths.includes(bitsOf(type))) return false;
  return bitsOf(type.element) <= 64 && (type.element.kind === "integer" || bitsOf(type.element) >= 32);
}
