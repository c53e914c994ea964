// ELF Application Binary Interface s390x Supplement, 1.2.4 "Variable Argument Lists".
import type { Builder } from "../../../build/builder.ts";
import { sizeOf } from "../../../c/layout.ts";
import { i64, ptr } from "../../../ir/types.ts";
import type { Passing } from "../../passing.ts";
import { load, offsetPlace, type Place, store, targetOf } from "../memory.ts";
import { eitherPlace, follow, isByAddress, takeSlots } from "./slots.ts";

/** For each kind of register: where the list counts them, how many carry arguments, and where the first is saved. */
const GENERAL = { counter: 0, count: 5, saved: 16 };
const FLOAT = { counter: 8, count: 4, saved: 128 };
const OVERFLOW_AREA = 16;
const SAVE_AREA = 24;
const SLOT = 8;

export function fetchS390x(b: Builder, list: Place, passing: Passing): Place {
  const target = targetOf(b);
  const irType = "irType" in passing ? passing.irType : ptr;
  const size = isByAddress(passing) ? SLOT : sizeOf(passing.type, target);
  const takeSlot = () => takeSlots(b, offsetPlace(b, list, OVERFLOW_AREA), size, SLOT);
  if (irType.kind === "vector") return takeSlot();

  const bank = irType.kind === "float" && target.floatAbi === "hard" ? FLOAT : GENERAL;
  const counter = offsetPlace(b, list, bank.counter);
  const used = load(b, i64, counter);
  const fromRegister = (): Place => {
    store(b, b.add(used, 1), counter);
    const saved = load(b, ptr, offsetPlace(b, list, SAVE_AREA));
    const register = { address: b.ptrAdd(saved, b.add(b.mul(used, SLOT), bank.saved)), align: SLOT };
    // A short float is in the left of its register, and anything else in the right.
    return bank === FLOAT ? register : offsetPlace(b, register, SLOT - size);
  };
  const place = eitherPlace(b, b.icmp("ult", used, bank.count), fromRegister, () =>
    offsetPlace(b, takeSlot(), SLOT - size),
  );
  return isByAddress(passing) ? follow(b, place, passing) : place;
}
