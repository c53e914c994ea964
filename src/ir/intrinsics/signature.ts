// Matches types against an intrinsic's patterns.

import { structType, vectorType } from "../compound-types.ts";
import { type FunctionType, i1, scalarOf, type Type, type VectorType } from "../types.ts";
import type { Intrinsic, Pattern } from "./catalogue.ts";
import { mangleType } from "./mangle.ts";

/** The type chosen for each capital letter. */
export type Overloads = Map<string, Type>;

interface OverloadKind {
  readonly letters: string;
  readonly description: string;
  accepts(type: Type): boolean;
}

const OVERLOAD_KINDS: readonly OverloadKind[] = [
  {
    letters: "IJ",
    description: "an integer or a vector of them",
    accepts: (type) => scalarOf(type).kind === "integer",
  },
  { letters: "FG", description: "a float or a vector of them", accepts: (type) => scalarOf(type).kind === "float" },
  { letters: "VWX", description: "a vector", accepts: (type) => type.kind === "vector" },
  { letters: "PQ", description: "a pointer", accepts: (type) => type.kind === "pointer" },
];
const ANY_KIND: OverloadKind = { letters: "TU", description: "any type", accepts: () => true };

export function overloadKind(letter: string): OverloadKind {
  return OVERLOAD_KINDS.find((kind) => kind.letters.includes(letter)) ?? ANY_KIND;
}

export function withLanes(vector: VectorType, element: Type, length: number): VectorType {
  return vectorType(element, length, { scalable: vector.scalable });
}

/** Gives each letter of the pattern that has no type yet the one that stands in its place, if that is of its kind. */
export function bind(pattern: Pattern, type: Type, overloads: Overloads): void {
  if (pattern.form === "overload") {
    const { letter } = pattern;
    if (!overloads.has(letter) && overloadKind(letter).accepts(type)) overloads.set(letter, type);
  } else if (pattern.form === "struct" && type.kind === "struct" && type.fields.length === pattern.fields.length) {
    for (const [index, field] of pattern.fields.entries()) bind(field, type.fields[index], overloads);
  }
}

/** The one type that a pattern stands for, where the overloads determine it. */
export function instantiate(pattern: Pattern, overloads: Overloads): Type | undefined {
  if (pattern.form === "fixed") return pattern.type;
  if (pattern.form === "struct") {
    const fields = pattern.fields.flatMap((field) => instantiate(field, overloads) ?? []);
    return fields.length === pattern.fields.length ? structType(fields) : undefined;
  }
  const type = overloads.get(pattern.letter);
  if (pattern.form === "overload" || type === undefined) return type;
  if (pattern.form === "mask") return type.kind === "vector" ? withLanes(type, i1, type.length) : i1;
  if (type.kind !== "vector") return undefined;
  if (pattern.form === "element") return type.element;
  if (pattern.form !== "part" || type.length % pattern.count !== 0) return undefined;
  return withLanes(type, type.element, type.length / pattern.count);
}

function fits(pattern: Pattern, type: Type, overloads: Overloads): boolean {
  if (pattern.form !== "pointers") return instantiate(pattern, overloads) === type;
  const model = overloads.get(pattern.letter);
  const element = scalarOf(type);
  return model?.kind === "vector" && element.kind === "pointer" && type === withLanes(model, element, model.length);
}

/** Says what a pattern asks for, as exactly as the overloads allow. */
export function describePattern(pattern: Pattern, overloads: Overloads): string {
  const exact = instantiate(pattern, overloads);
  if (exact !== undefined) return String(exact);
  if (pattern.form === "fixed") return String(pattern.type);
  if (pattern.form === "struct") {
    return `{ ${pattern.fields.map((field) => describePattern(field, overloads)).join(", ")} }`;
  }
  const model = overloads.get(pattern.letter) ?? "the vector";
  if (pattern.form === "part") return `one of ${pattern.count} equal parts of ${model}`;
  if (pattern.form === "pointers") return `a vector of pointers as long as ${model}`;
  if (pattern.form === "mask") return "i1 or a vector of i1";
  return pattern.form === "element" ? "the element of the vector" : overloadKind(pattern.letter).description;
}

/** Why the intrinsic cannot take this many arguments, or undefined if it can. */
export function countViolation({ name, params, variadic }: Intrinsic, count: number): string | undefined {
  if (variadic ? count >= params.length : count === params.length) return undefined;
  const list = params.map((param) => describePattern(param, new Map())).join("; ");
  const amount = `${variadic ? "at least " : ""}${params.length} argument${params.length === 1 ? "" : "s"}`;
  return `llvm.${name} takes ${amount}${list && ` (${list})`}, not ${count}`;
}

/** Why these types, which are enough in number, do not fit the parameters. */
export function parameterViolation(
  intrinsic: Intrinsic,
  types: readonly Type[],
  overloads: Overloads,
): string | undefined {
  const misfits = intrinsic.params.flatMap((param, index) => (fits(param, types[index], overloads) ? [] : [index]));
  if (misfits.length === 0) return undefined;
  // A letter without a type is the cause of any pattern that depends on it not fitting.
  const index = misfits.find((misfit) => intrinsic.params[misfit].form === "overload") ?? misfits[0];
  const wanted = describePattern(intrinsic.params[index], overloads);
  return `argument ${index + 1} of llvm.${intrinsic.name} must be ${wanted}, not ${types[index]}`;
}

/** Why the intrinsic cannot have this type, or undefined if it can. */
export function signatureViolation(intrinsic: Intrinsic, type: FunctionType): string | undefined {
  const { name, params, variadic } = intrinsic;
  if (type.variadic !== variadic) return `llvm.${name} is ${variadic ? "" : "not "}variadic`;
  if (variadic && type.params.length > params.length) return `llvm.${name} has ${params.length} fixed parameters`;
  const wrongCount = countViolation(intrinsic, type.params.length);
  if (wrongCount !== undefined) return wrongCount;

  const overloads: Overloads = new Map();
  for (const [index, param] of params.entries()) bind(param, type.params[index], overloads);
  bind(intrinsic.returns, type.returns, overloads);
  const wrongParameter = parameterViolation(intrinsic, type.params, overloads);
  if (wrongParameter !== undefined || fits(intrinsic.returns, type.returns, overloads)) return wrongParameter;
  return `the result of llvm.${name} must be ${describePattern(intrinsic.returns, overloads)}, not ${type.returns}`;
}

/** The full name of the intrinsic when it has this type, which must fit it. */
export function mangledName(intrinsic: Intrinsic, type: FunctionType): string {
  const seen = new Set<string>();
  let name = `llvm.${intrinsic.name}`;
  const visit = (pattern: Pattern, part: Type): void => {
    if (pattern.form === "struct") {
      for (const [index, field] of pattern.fields.entries()) visit(field, part.parts[index]);
    } else if (pattern.form === "pointers" || (pattern.form === "overload" && !seen.has(pattern.letter))) {
      if (pattern.form === "overload") seen.add(pattern.letter);
      name += `.${mangleType(part)}`;
    }
  };
  for (const [index, pattern] of [intrinsic.returns, ...intrinsic.params].entries()) visit(pattern, type.parts[index]);
  return name;
}
