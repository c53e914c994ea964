// System V AMD64 ABI, 3.5.7 "Variable Argument Lists".
import type { Builder } from "../../../build/builder.ts";
import { naturalAlignOf, sizeOf } from "../../../c/layout.ts";
import { resolveType } from "../../../c/resolve.ts";
import { i32, ptr } from "../../../ir/types.ts";
import type { Value } from "../../../ir/value.ts";
import type { Passing } from "../../passing.ts";
import { transparentMember } from "../../shapes.ts";
import { classesOf } from "../../targets/x86-64-classes.ts";
import { copyBytes, load, offsetPlace, type Place, store, targetOf, temporary } from "../memory.ts";
import { eitherPlace, takeSlots } from "./slots.ts";

/** For each class of register: where the list counts it, its size in the save area, and where its part of that ends. */
const BANKS = {
  INTEGER: { counter: 0, size: 8, end: 48 },
  SSE: { counter: 4, size: 16, end: 176 },
} as const;
const OVERFLOW_AREA = 8;
const SAVE_AREA = 16;

export function fetchSysV64(b: Builder, list: Place, passing: Passing): Place {
  const target = targetOf(b);
  const { type } = passing;
  const size = sizeOf(type, target);
  const fromStack = () => takeSlots(b, offsetPlace(b, list, OVERFLOW_AREA), size, 8, naturalAlignOf(type, target));
  if (passing.kind === "indirect") return fromStack();

  const classes = classesOf(transparentMember(resolveType(type, target), target), 0, false, target);
  if (["MEMORY", "X87", "COMPLEX_X87"].includes(classes[0])) return fromStack();
  const registers = classes.flatMap((kind, index) => {
    const bank = kind === "INTEGER" ? BANKS.INTEGER : kind === "SSE" || kind === "X87UP" ? BANKS.SSE : undefined;
    const bytes = index === 0 && classes[1] === "SSEUP" ? size : Math.min(8, size - index * 8);
    return bank ? [{ bank, offset: index * 8, bytes }] : [];
  });
  const uses = Object.values(BANKS).flatMap((bank) => {
    const parts = registers.filter((register) => register.bank === bank);
    if (parts.length === 0) return [];
    const counter = offsetPlace(b, list, bank.counter);
    const used: Value = load(b, i32, counter);
    return [{ bank, parts, counter, used, fits: b.icmp("ule", used, bank.end - parts.length * bank.size) }];
  });

  const fromRegisters = () => {
    const saved = load(b, ptr, offsetPlace(b, list, SAVE_AREA));
    const copy = temporary(b, type, "vaarg.registers");
    for (const { bank, parts, counter, used } of uses) {
      const first = { address: b.ptrAdd(saved, used), align: 8 };
      for (const [index, { offset, bytes }] of parts.entries()) {
        copyBytes(b, offsetPlace(b, copy, offset), offsetPlace(b, first, index * bank.size), bytes);
      }
      store(b, b.add(used, parts.length * bank.size), counter);
    }
    return copy;
  };
  const [first, second] = uses;
  return eitherPlace(b, second ? b.and(first.fits, second.fits) : first.fits, fromRegisters, fromStack);
}
