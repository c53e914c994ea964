// The shape of a DIExpression: a list of DWARF operations, each followed by its arguments.

import { lazy } from "../support/lazy.ts";
import { dwarfOperations } from "./dwarf.ts";

/** The operations that LLVM allows, by how many arguments each takes. */
const OPERATIONS_BY_ARGUMENTS = [
  `stack_value swap LLVM_implicit_pointer plus minus mul div mod or and xor shl shr shra deref xderef lit0 not dup
  push_object_address over eq ne gt ge lt le neg abs rot`,
  "constu consts deref_size plus_uconst regx LLVM_tag_offset LLVM_entry_value LLVM_arg",
  "bregx LLVM_convert LLVM_fragment LLVM_extract_bits_sext LLVM_extract_bits_zext",
];

const DW_OP_reg0 = 0x50;
const DW_OP_breg0 = 0x70;
const DW_OP_breg31 = 0x8f;
const DW_OP_swap = 0x16;
const DW_OP_stack_value = 0x9f;
const DW_OP_LLVM_entry_value = 0x1003;
export const DW_OP_consts = 0x11;
export const DW_OP_LLVM_fragment = 0x1000;
export const DW_OP_LLVM_convert = 0x1001;
export const DW_OP_LLVM_arg = 0x1005;

const allowedOperations = lazy(
  (): Map<unknown, number> =>
    new Map(
      OPERATIONS_BY_ARGUMENTS.flatMap((names, count) =>
        names.split(/\s+/).map((name) => [dwarfOperations.code(`DW_OP_${name}`), count] as const),
      ),
    ),
);

function isBetween(operation: unknown, first: number, last: number): boolean {
  return typeof operation === "number" && operation >= first && operation <= last;
}

/** How many elements an operation fills, itself included. */
export function operationLength(operation: unknown): number {
  return isBetween(operation, DW_OP_breg0, DW_OP_breg31) ? 2 : 1 + (allowedOperations().get(operation) ?? 0);
}

/** Whether LLVM takes these elements for a well-formed expression. It prints any other as plain numbers. */
export function isValidExpression(elements: readonly unknown[]): boolean {
  for (let index = 0; index < elements.length; ) {
    const operation = elements[index];
    const next = index + operationLength(operation);
    if (next > elements.length) return false;
    if (isBetween(operation, DW_OP_reg0, DW_OP_breg31)) return true;
    if (!allowedOperations().has(operation)) return false;
    if (operation === DW_OP_LLVM_fragment) return next === elements.length;
    if (operation === DW_OP_stack_value && next < elements.length && elements[next] !== DW_OP_LLVM_fragment)
      return false;
    if (operation === DW_OP_swap && elements.length === 1) return false;
    if (operation === DW_OP_LLVM_entry_value) {
      const first = elements[0] === DW_OP_LLVM_arg && elements[1] === 0 ? 2 : 0;
      return index === first && elements[index + 1] === 1;
    }
    index = next;
  }
  return true;
}
