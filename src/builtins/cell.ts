// The objects that builtins read and write, where C passes a pointer whose type says what it points to.

import { type Place, withoutAtomic } from "../abi/emit/memory.ts";
import { valueType } from "../abi/ir-types.ts";
import { alignOf, sizeOf } from "../c/layout.ts";
import { isSigned } from "../c/resolve.ts";
import { spell } from "../c/spell.ts";
import type { CType } from "../c/types.ts";
import { CTypedValue } from "../interop/objects/inputs.ts";
import { CObject } from "../interop/objects/object.ts";
import { toConstant } from "../ir/constants.ts";
import { isSized } from "../ir/data-layout.ts";
import { Instruction } from "../ir/instruction.ts";
import { type IntegerType, intType, type Type, TypeBase } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import { type BuiltinOperand, cTypeOf, describe, type Site } from "./site.ts";

/**
 * The memory that a builtin works on: a C object; a pointer with its C type, from `as`; an IR type with an address,
 * as `b.variable` gives; or a bare pointer, where another argument shows the type.
 */
export type BuiltinObject = CObject | CTypedValue | { readonly type: Type; readonly address: Value } | Value;

export interface Cell extends Place {
  /** The type of its value, which for `_Bool` and `_BitInt` is narrower than the object. */
  readonly type: Type;
  readonly size: number;
  readonly cType?: CType;
  /** Unknown where there is no C type. */
  readonly signed?: boolean;
}

export interface CellUse {
  readonly writes?: boolean;
  /** An argument or a type that tells what a bare pointer points to. */
  readonly like?: BuiltinOperand | Type;
}

export function cellOf(site: Site, input: BuiltinObject, what: string, use: CellUse = {}): Cell {
  if (input instanceof CObject) return cCell(site, input.type, { ...input.place, address: input.address }, what, use);
  if (input instanceof CTypedValue && input.type.kind === "pointer") {
    const { pointee } = input.type;
    const address = site.pointer(input, what);
    if (pointee.kind !== "void") return pointeeCell(site, pointee, address, what, use);
    return { ...cellOf(site, address, what, use), volatile: pointee.volatile };
  }
  if (input instanceof Value) {
    const address = site.pointer(input, what);
    const { like } = use;
    if (like instanceof Value) return irCell(site, like.type, address);
    if (like instanceof TypeBase) return irCell(site, like, address);
    const type = cTypeOf(like);
    if (type) return pointeeCell(site, { ...type, const: false, volatile: false }, address, what, use);
  } else if (input?.type instanceof TypeBase && "address" in input) {
    return irCell(site, input.type, site.pointer(input.address, what));
  }
  const fix = 'Give a C object, a pointer with its C type as in as("int *", pointer), or { type, address }';
  return site.fail(`${what} is ${describe(input)}, which does not say what it points to. ${fix}`);
}

function pointeeCell(site: Site, type: CType, address: Value, what: string, use: CellUse): Cell {
  return cCell(site, type, { address, align: alignOf(type, site.target), volatile: type.volatile }, what, use);
}

function cCell(site: Site, written: CType, place: Place, what: string, use: CellUse): Cell {
  const { target } = site;
  if (use.writes && written.const) site.fail(`${what} is written to, but is '${spell(written)}'`);
  const cType = withoutAtomic(written);
  const size = sizeOf(written, target);
  return { ...place, type: valueType(cType, target), size, cType, signed: isSigned(cType, target) };
}

function irCell(site: Site, type: Type, address: Value): Cell {
  const { dataLayout } = site.b.module;
  if (!isSized(type)) site.fail(`no object can be of type ${type}`);
  const declared = address instanceof Instruction && address.opcode === "alloca" ? address.align : undefined;
  return { address, align: declared ?? dataLayout.alignOf(type), type, size: dataLayout.sizeOf(type) };
}

export function describeCell(cell: Cell): string {
  return cell.cType ? `'${spell(cell.cType)}'` : String(cell.type);
}

export function isScalar({ type }: Cell): boolean {
  return type.kind === "integer" || type.kind === "float" || type.kind === "pointer";
}

/** An argument as a value for the cell. */
export function valueFor(site: Site, cell: Cell, input: BuiltinOperand, what: string): Value {
  if (cell.cType) return site.scalar(input, what, cell.cType);
  if (input === null && cell.type.kind === "pointer") return cell.type.null();
  if (typeof input !== "object") return toConstant(cell.type, input, `${site.name}: ${what}`);
  const type = cTypeOf(input);
  const value = type ? site.scalar(input, what, type) : input;
  if (value instanceof Value && value.type === cell.type) return value;
  return site.fail(`${what} must be ${cell.type}, like the object, but is ${describe(input)}`);
}

/** The integer that fills the cell. */
export function unitOf(cell: Cell): IntegerType {
  return intType(cell.size * 8);
}

/** A scalar as the integer that fills its cell. */
export function toUnit({ b }: Site, cell: Cell, value: Value): Value {
  if (cell.type.kind === "pointer") return b.ptrtoint(value, unitOf(cell));
  return b.intCast(b.bitcast(value, intType(value.type.bits)), unitOf(cell), { signed: cell.signed === true });
}

export function fromUnit({ b }: Site, { type }: Cell, unit: Value): Value {
  if (type.kind === "pointer") return b.inttoptr(unit, type);
  return b.bitcast(b.trunc(unit, intType((type as IntegerType).bits)), type);
}

/** Stores a value of the cell's type, with no atomicity. */
export function storeCell(site: Site, cell: Cell, value: Value): void {
  const { address, align, volatile } = cell;
  const isWidened = cell.cType !== undefined && cell.type.kind === "integer";
  site.b.store(isWidened ? toUnit(site, cell, value) : value, address, { align, volatile });
}
