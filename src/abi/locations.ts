// Says in words where each value of a classification travels, for people to read.
import type { Target } from "../target/target.ts";
import type { Classification, Passing } from "./passing.ts";
import { argumentTypes } from "./prototype.ts";

/** Where the result and each argument travel. */
export interface Locations {
  readonly result: string;
  readonly args: readonly string[];
}

export function locate({ result, args }: Classification, _target: Target): Locations {
  return { result: describe(result), args: args.map(describe) };
}

function describe(passing: Passing): string {
  if (passing.kind === "ignore") return "nowhere";
  if (passing.kind === "inalloca") return "stack";
  if (passing.kind === "indirect") return passing.byval ? "copied by value" : "by address";
  return `as ${argumentTypes(passing).join(", ")}`;
}
