// The attributes that were strings up to LLVM 22, and have a keyword or another form from 23 on.

import { parsePacked } from "../ir/attribute-codecs.ts";
import type { Attribute, AttributeSet } from "../ir/attributes.ts";
import { UNIFORM_WORK_GROUP } from "../ir/since.ts";

const DENORMALS = "denormal-fp-math";
const FLOAT_DENORMALS = "denormal-fp-math-f32";
/** In the order of their numbers in `denormal_fpenv`, whose keywords lack the hyphen. */
const DENORMAL_KINDS = ["ieee", "preserve-sign", "positive-zero", "dynamic"];

const text = (name: string, value: string): Attribute => ({ name, info: undefined, value });

/** The strings that stand for a keyword attribute in LLVM 22, or undefined if none do. */
export function asStrings({ name, value }: Attribute): Attribute[] | undefined {
  if (name === "nooutline") return [text(name, "")];
  if (name !== "denormal_fpenv") return undefined;
  const spell = (mode: number): string => `${DENORMAL_KINDS[mode & 3]},${DENORMAL_KINDS[(mode >> 2) & 3]}`;
  const general = spell(Number(value));
  const ofFloat = spell(Number(value) >> 4);
  return general === ofFloat ? [text(DENORMALS, general)] : [text(DENORMALS, general), text(FLOAT_DENORMALS, ofFloat)];
}

function denormalMode(value: string | undefined): string | undefined {
  const kinds = value?.split(",").map((kind) => kind || "ieee");
  if (kinds === undefined || kinds.length > 2 || !kinds.every((kind) => DENORMAL_KINDS.includes(kind)))
    return undefined;
  return kinds.join("|").replaceAll("-", "");
}

/** A function's attributes as LLVM 23 has them. It does not heed the old strings in text. Gives `set` if it has none. */
export function withKeywords(set: AttributeSet): AttributeSet {
  const stringOf = (name: string): string | undefined => {
    const value = set.get(name);
    return typeof value === "string" ? value : undefined;
  };
  let result = set;
  if (stringOf("nooutline") !== undefined) result = result.without("nooutline").with({ nooutline: true });
  const uniform = stringOf(UNIFORM_WORK_GROUP);
  if (uniform) result = result.without(UNIFORM_WORK_GROUP).with({ [UNIFORM_WORK_GROUP]: uniform === "true" && "" });
  const general = denormalMode(stringOf(DENORMALS));
  const ofFloat = denormalMode(stringOf(FLOAT_DENORMALS));
  if (general === undefined && ofFloat === undefined) return result;
  const value = parsePacked("denormal_fpenv", `${general ?? "ieee"}, float: ${ofFloat ?? general}`);
  return result.without(DENORMALS, FLOAT_DENORMALS).with({ denormal_fpenv: value });
}
