// Says in words where each value of a classification travels, for people to read. No IR depends on it.

import type { Classification, Passing } from "../../abi/passing.ts";
import { lowerPrototype } from "../../abi/prototype.ts";
import type { Target } from "../../target/target.ts";
import { allocatorFor } from "./registers/allocators.ts";
import { type Places, STACK } from "./registers/bank.ts";

/** Where the result and each parameter travel. */
export interface Locations {
  readonly result: string;
  readonly args: readonly string[];
}

/** For IR types that LLVM splits or widens in ways that are not modelled, and for the arguments after one. */
export const UNKNOWN_LOCATION = "as LLVM assigns";

/** Names the registers, such as "rdi, xmm0" or "address in x8". Variadic arguments are not located. */
export function locate(classification: Classification, target: Target): Locations {
  const { params, ranges, sret, result } = lowerPrototype(classification, target);
  const allocator = allocatorFor(classification, target);
  const returned = result.type.kind === "void" ? [] : allocator?.result(result.type);

  // A result that is not modelled may be returned in memory, and its address would move every argument.
  let isKnown = returned !== undefined;
  const places = params.map((slot) => {
    const found = isKnown ? allocator?.argument(slot) : undefined;
    isKnown = found !== undefined;
    return found;
  });

  const args = classification.args.map((passing, index) => {
    if (index >= classification.fixedCount) return UNKNOWN_LOCATION;
    const { first, count, padding } = ranges[index];
    const place = describe(passing, places.slice(first, first + count));
    const skipped = padding === undefined ? undefined : places[padding]?.[0];
    return skipped === undefined || skipped === STACK || place === UNKNOWN_LOCATION
      ? place
      : `${place}, using up ${skipped}`;
  });
  return { result: describe(classification.result, [sret === undefined ? returned : places[sret]]), args };
}

function describe(passing: Passing, places: readonly Places[]): string {
  if (passing.kind === "ignore") return "nowhere";
  if (passing.kind === "inalloca") return passing.indirect ? "address on the stack" : STACK;
  if (places.includes(undefined)) return UNKNOWN_LOCATION;
  const list = [...new Set(places.flat())].join(", ") || "nowhere";
  if (passing.kind !== "indirect" || passing.byval) return list;
  return list === STACK ? "address on the stack" : `address in ${list}`;
}
