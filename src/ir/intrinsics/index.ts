// LLVM's target-independent intrinsics: their signatures, names and attributes.

import { UsageError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import { functionType } from "../compound-types.ts";
import { type FunctionType, ptr, type Type } from "../types.ts";
import { findIntrinsic, type Intrinsic, type IntrinsicAttributes, intrinsicNames } from "./catalogue.ts";
import {
  bind,
  countViolation,
  describePattern,
  instantiate,
  mangledName,
  type Overloads,
  parameterViolation,
  signatureViolation,
  withLanes,
} from "./signature.ts";

export { findIntrinsic, type Intrinsic, type IntrinsicAttributes, intrinsicNames } from "./catalogue.ts";
export { mangleType } from "./mangle.ts";
export { signatureViolation } from "./signature.ts";
export type { AttributeRecord } from "./tables/notation.ts";

/** An intrinsic with its overloaded types chosen: all that is needed to declare it. */
export interface ResolvedIntrinsic {
  /** With `llvm.` and the suffixes. */
  readonly name: string;
  readonly type: FunctionType;
  readonly attributes: IntrinsicAttributes;
  /** The indices of the arguments that must be literal constants. */
  readonly immediates: readonly number[];
}

function resolved(intrinsic: Intrinsic, type: FunctionType): ResolvedIntrinsic {
  const { attributes, immediates } = intrinsic;
  return { name: mangledName(intrinsic, type), type, attributes, immediates };
}

function refuse(problem: string | undefined): void {
  if (problem === undefined) return;
  throw new UsageError(`${problem.startsWith("llvm.") ? problem : problem[0].toUpperCase() + problem.slice(1)}.`);
}

function requireIntrinsic(fullName: string): Intrinsic {
  const intrinsic = findIntrinsic(fullName);
  if (intrinsic !== undefined) return intrinsic;
  const hint = didYouMean(fullName.slice("llvm.".length), intrinsicNames());
  const advice = hint || " Declare a target's own intrinsic as an ordinary function, under its full name.";
  throw new UsageError(`${fullName} is not a target-independent intrinsic of LLVM.${advice}`);
}

/** Chooses the types of a result that no argument repeats, where only one choice is natural. */
function bindNaturalResult({ params, returns }: Intrinsic, types: readonly Type[], overloads: Overloads): void {
  if (returns.form !== "overload" || overloads.has(returns.letter)) return;
  const [first] = types;
  if (params[0]?.form === "part" && first.kind === "vector") {
    overloads.set(returns.letter, withLanes(first, first.element, first.length * params[0].count));
  } else if (returns.letter === "P") {
    overloads.set("P", overloads.get("Q") ?? ptr);
  }
}

/** Whether the result has an overloaded type that no parameter shares. */
function leavesResultOpen({ params, returns }: Intrinsic): boolean {
  const given = params.flatMap((param) => (param.form === "overload" ? [param.letter] : []));
  const parts = returns.form === "struct" ? returns.fields : [returns];
  return parts.some((part) => part.form === "overload" && !given.includes(part.letter));
}

/**
 * Works out which overload of an intrinsic takes these arguments. `returns` is needed only where they leave the
 * result open, as for `lround`. The name may have `llvm.` before it, and the right suffixes after it.
 */
export function resolveIntrinsic(name: string, argumentTypes: readonly Type[], returns?: Type): ResolvedIntrinsic {
  const fullName = name.startsWith("llvm.") ? name : `llvm.${name}`;
  const intrinsic = requireIntrinsic(fullName);
  refuse(countViolation(intrinsic, argumentTypes.length));

  const overloads: Overloads = new Map();
  for (const [index, param] of intrinsic.params.entries()) bind(param, argumentTypes[index], overloads);
  if (returns !== undefined) bind(intrinsic.returns, returns, overloads);
  bindNaturalResult(intrinsic, argumentTypes, overloads);
  const result = returns ?? instantiate(intrinsic.returns, overloads);
  if (result === undefined) {
    if (!leavesResultOpen(intrinsic)) refuse(parameterViolation(intrinsic, argumentTypes, overloads));
    const wanted = describePattern(intrinsic.returns, overloads);
    throw new UsageError(`The arguments of ${fullName} do not determine its result. Give \`returns\`: ${wanted}.`);
  }

  const fixedTypes = argumentTypes.slice(0, intrinsic.params.length);
  const type = functionType(result, fixedTypes, { variadic: intrinsic.variadic });
  refuse(signatureViolation(intrinsic, type));
  const overload = resolved(intrinsic, type);
  if (fullName === overload.name || fullName === `llvm.${intrinsic.name}`) return overload;
  const hint = didYouMean(fullName.slice("llvm.".length), intrinsicNames());
  throw new UsageError(
    `There is no ${fullName} for these types.${hint || ` Write ${intrinsic.name} or ${overload.name}.`}`,
  );
}

/**
 * What LLVM makes of a declaration when it reads one: the name with the right suffixes, and the intrinsic's own
 * attributes. Undefined if the name is not that of a target-independent intrinsic, or the type does not fit it.
 */
export function matchIntrinsic(name: string, type: FunctionType): ResolvedIntrinsic | undefined {
  const intrinsic = findIntrinsic(name);
  return intrinsic && signatureViolation(intrinsic, type) === undefined ? resolved(intrinsic, type) : undefined;
}
