// Random texts for the preprocessor, and its tokens in a form that can be compared.
import { readTranslationUnit } from "../../src/c/parse/index.ts";
import { spellingOf } from "../../src/c/parse/tokens.ts";

/** The tokens that a text preprocesses to, with a space between each. */
export function preprocessed(text: string, target = "x86_64-linux-gnu", options = {}): string {
  const { tokens } = readTranslationUnit(text, { target, file: "a.h", ...options }).tokens;
  return tokens.slice(0, -1).map(spellingOf).join(" ");
}

/** A few macros that use each other, some conditionals, and lines that use them all. `prefix` starts each name. */
export function randomMacroText(seed: number, prefix: string): string {
  let state = seed * 2654435761 + 1;
  const below = (count: number) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % count;
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)];
  const repeat = (most: number, make: () => string) => Array.from({ length: below(most + 1) }, make);
  const name = (letter: string) => prefix + letter;
  const shapes = { A: undefined, B: undefined, F: ["x"], G: ["x", "y"], V: ["x", "..."], W: ["..."] };

  const item = (params: readonly string[], depth: number): string => {
    const names = params.map((param) => (param === "..." ? "__VA_ARGS__" : param));
    const list = () => repeat(2, () => item(params, depth + 1)).join(pick([" ", " "]));
    const choices = [
      () => pick(["1", "k", "+", '"s\\n"', "'c'"]),
      () => name(pick(["A", "B", "F"])),
      ...(depth < 3 ? [() => `${name("F")}(${list()})`, () => `${name("G")} (${list()},${list()})`] : []),
      ...(depth < 3 ? [() => `${name(pick(["V", "W"]))}(${[list(), ...repeat(2, list)].join(", ")})`] : []),
      ...(depth < 3 ? [() => `(${list()})`] : []),
      ...(names.length > 0 ? [() => pick(names), () => pick(names), () => `#${pick(names)}`] : []),
      ...(names.length > 0 ? [() => `${pick([prefix, ...names])} ## ${pick(["A", ...names])}`] : []),
      ...(params.includes("...") && depth === 0 ? [() => `__VA_OPT__(k ${list()})`, () => "(k, ## __VA_ARGS__)"] : []),
    ];
    return pick(choices)();
  };

  const condition = (depth: number): string => {
    if (depth === 0)
      return pick(["0", "1", "-1", "2u", "63", "'a'", "0xffffffffffffffff", `defined ${name("A")}`, "zz"]);
    const [left, right] = [condition(depth - 1), condition(below(depth))];
    const operator = pick(["+", "-", "*", "<", ">=", "==", "&&", "||", "&", "|", "^", "? 1 :"]);
    return pick([
      `${left} ${operator} ${right}`,
      `(${left}) ${operator} ${pick(["!", "~", "- "])}(${right})`,
      `(${left} >> 3)`,
      `(${left}) / 3`,
    ]);
  };

  const definitions = Object.entries(shapes).map(([letter, params]) => {
    const head = name(letter) + (params ? `(${params.join(", ")})` : "");
    return `#define ${head} ${repeat(3, () => item(params ?? [], 0)).join(" ")}`;
  });
  const use = () => `${repeat(3, () => item([], 0)).join(" ")} ;`;
  const conditional = [`#if ${condition(3)}`, "yes", `#elif ${condition(2)}`, "maybe", "#else", "no", "#endif"];
  return [...definitions, use(), use(), ...conditional, use(), ""].join("\n");
}
