// Says in words where each value of a classification is passed, for people to read. No IR depends on it.

import { usesWin64 } from "../../abi/classify.ts";
import type { Classification, Passing } from "../../abi/passing.ts";
import { lowerPrototype } from "../../abi/prototype.ts";
import type { Target } from "../../target/target.ts";
import { allocatorFor } from "./registers/allocators.ts";
import { STACK } from "./registers/bank.ts";
import { StackArea } from "./registers/stack.ts";

/** Where one value is passed. */
export interface Location {
  /** In words, such as "rdi, xmm0", "address in x8" or "stack+16". */
  readonly text: string;
  /** Where its part on the stack starts, in bytes from the stack pointer at the call instruction. */
  readonly stackOffset?: number;
}

/** Where the result and each parameter are passed. */
export interface Locations {
  readonly result: Location;
  readonly args: readonly Location[];
}

/** Where one IR argument is passed. */
interface Placed {
  readonly registers: readonly string[];
  readonly stackOffset?: number;
}

/** For IR types that LLVM splits or widens in ways that are not modelled, and for the arguments after one. */
export const UNKNOWN_LOCATION = "as LLVM assigns";

/** Names the registers and stack offsets. Variadic arguments are not located. */
export function locate(classification: Classification, target: Target): Locations {
  const { params, ranges, sret, result, callingConvention } = lowerPrototype(classification, target);
  const allocator = allocatorFor(classification, target);
  const stack = new StackArea(target, callingConvention);
  const wanted = result.type.kind === "void" ? [] : allocator?.result(result.type);
  const returned = wanted?.includes(STACK) ? undefined : wanted;

  // A result that is not modelled may be returned in memory, and its address would move every argument.
  let isKnown = returned !== undefined;
  const placed = params.map((slot): Placed | undefined => {
    const found = isKnown ? allocator?.argument(slot) : undefined;
    isKnown = found !== undefined;
    if (found === undefined) return undefined;
    const registers = found.filter((place) => place !== STACK);
    return { registers, stackOffset: stack.place(slot, registers.length, registers.length < found.length) };
  });

  const args = classification.args.map((passing, index): Location => {
    if (index >= classification.fixedCount) return { text: UNKNOWN_LOCATION };
    const { first, count, padding } = ranges[index];
    const location = describe(
      passing,
      placed.slice(first, first + count),
      isWin64Vector(passing, classification, target),
    );
    const skipped = padding === undefined ? undefined : placed[padding]?.registers[0];
    if (skipped === undefined || location.text === UNKNOWN_LOCATION) return location;
    return { ...location, text: `${location.text}, using up ${skipped}` };
  });
  const resultPlace = sret === undefined ? returned && { registers: returned } : placed[sret];
  return { result: describe(classification.result, [resultPlace], false), args };
}

/** The IR passes such a vector directly, and the back end passes its address. */
function isWin64Vector(passing: Passing, { callingConvention: convention }: Classification, target: Target): boolean {
  const isVector = passing.kind === "direct" && passing.irType.kind === "vector";
  return isVector && target.arch === "x86_64" && usesWin64({ target, convention });
}

function describe(passing: Passing, parts: readonly (Placed | undefined)[], isHiddenAddress: boolean): Location {
  if (passing.kind === "ignore") return { text: "nowhere" };
  if (passing.kind === "inalloca") return inWords([], passing.offset, passing.indirect);
  if (!parts.every((part) => part !== undefined)) return { text: UNKNOWN_LOCATION };
  const registers = parts.flatMap((part) => part.registers);
  const stackOffset = parts.find((part) => part.stackOffset !== undefined)?.stackOffset;
  return inWords(registers, stackOffset, isHiddenAddress || (passing.kind === "indirect" && !passing.byval));
}

function inWords(registers: readonly string[], stackOffset: number | undefined, isAddress: boolean): Location {
  const places = [...new Set(registers), ...(stackOffset === undefined ? [] : [`stack+${stackOffset}`])];
  const prefix = isAddress ? `address ${registers.length > 0 ? "in" : "at"} ` : "";
  return { text: places.length === 0 ? "nowhere" : prefix + places.join(", "), stackOffset };
}
