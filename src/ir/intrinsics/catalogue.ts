// Parses the intrinsic tables lazily, each row on its first use.

import { lazy } from "../../support/lazy.ts";
import { double, i1, i8, i16, i32, i64, metadataType, ptr, type Type, tokenType, voidType } from "../types.ts";
import { arithmeticFamilies } from "./tables/arithmetic.ts";
import { memoryFamilies } from "./tables/memory.ts";
import { ABBREVIATIONS, type AttributeRecord } from "./tables/notation.ts";
import { runtimeFamilies } from "./tables/runtime.ts";
import { toolingFamilies } from "./tables/tooling.ts";
import { vectorFamilies } from "./tables/vectors.ts";

/** The types that may stand at one place of a signature. tables/notation.ts explains the forms. */
export type Pattern =
  | { readonly form: "fixed"; readonly type: Type }
  | { readonly form: "overload" | "mask" | "element" | "pointers"; readonly letter: string }
  | { readonly form: "part"; readonly letter: string; readonly count: number }
  | { readonly form: "struct"; readonly fields: readonly Pattern[] };

export interface IntrinsicAttributes {
  readonly function: AttributeRecord;
  readonly result: AttributeRecord;
  readonly params: readonly AttributeRecord[];
}

/** An intrinsic, before its overloaded types are chosen. */
export interface Intrinsic {
  /** Without `llvm.` and without suffixes. */
  readonly name: string;
  readonly returns: Pattern;
  readonly params: readonly Pattern[];
  readonly variadic: boolean;
  readonly overloaded: boolean;
  readonly attributes: IntrinsicAttributes;
  /** The indices of the parameters whose arguments must be literal constants. */
  readonly immediates: readonly number[];
}

interface Entry {
  readonly signature: string;
  readonly traits: string;
  parsed?: Intrinsic;
}

const entries = lazy(() => {
  const catalogue = new Map<string, Entry>();
  for (const family of [
    arithmeticFamilies(),
    memoryFamilies(),
    vectorFamilies(),
    runtimeFamilies(),
    toolingFamilies(),
  ].flat()) {
    for (const [names, signature, traits = family.traits ?? ""] of family.rows) {
      for (const name of names.split(" ")) catalogue.set((family.prefix ?? "") + name, { signature, traits });
    }
  }
  return catalogue;
});

function parseType(word: string): Pattern[] {
  const fixed = [voidType, i1, i8, i16, i32, i64, double, ptr, tokenType, metadataType];
  const type = fixed.find((candidate) => String(candidate) === word);
  if (type !== undefined) return [{ form: "fixed", type }];
  if (word.length === 1) return [{ form: "overload", letter: word }];
  const [form, letter] = word.split(/[()]/);
  if (form === "mask" || form === "element" || form === "pointers") return [{ form, letter }];
  const count = Number(form.slice("parts".length));
  return Array.from({ length: count }, () => ({ form: "part", letter, count }));
}

function parseAttributes(words: readonly string[]): AttributeRecord {
  return Object.assign({}, ...words.map((word) => ABBREVIATIONS[word] ?? { [word]: true }));
}

function parsePlace(text: string): { pattern: Pattern; attributes: AttributeRecord }[] {
  if (text.startsWith("{")) {
    const fields = text.slice(1, -1).split(" ").flatMap(parseType);
    return [{ pattern: { form: "struct", fields }, attributes: {} }];
  }
  const [type, ...attributes] = text.split(" ");
  return parseType(type).map((pattern) => ({ pattern, attributes: parseAttributes(attributes) }));
}

function parseEntry(name: string, { signature, traits }: Entry): Intrinsic {
  const [resultText, list] = signature.slice(0, -1).split(" (");
  const [result] = parsePlace(resultText);
  const params = list
    .split(", ")
    .filter((text) => text !== "" && text !== "...")
    .flatMap(parsePlace);
  return {
    name,
    returns: result.pattern,
    params: params.map((param) => param.pattern),
    variadic: list.endsWith("..."),
    overloaded: /[A-Z]/.test(signature),
    attributes: {
      function: parseAttributes(traits === "" ? [] : traits.split(" ")),
      result: result.attributes,
      params: params.map((param) => param.attributes),
    },
    immediates: params.flatMap((param, index) => (param.attributes.immarg ? [index] : [])),
  };
}

/** Every name, without `llvm.` and without suffixes. */
export function intrinsicNames(): string[] {
  return [...entries().keys()];
}

/** The target-independent intrinsic that a function's name stands for, whatever its suffixes. */
export function findIntrinsic(functionName: string): Intrinsic | undefined {
  if (!functionName.startsWith("llvm.")) return undefined;
  const full = functionName.slice("llvm.".length);
  // No name in the tables is this long, and a suffix can be of any length.
  const longestName = 64;
  for (let end = full.length; end > 0; end = full.lastIndexOf(".", Math.min(end - 1, longestName))) {
    const name = full.slice(0, end);
    const entry = entries().get(name);
    if (entry === undefined) continue;
    entry.parsed ??= parseEntry(name, entry);
    return entry.parsed.overloaded || name === full ? entry.parsed : undefined;
  }
  return undefined;
}
