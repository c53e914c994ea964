// JavaScript strings as C strings, narrow and wide.
import type { Module } from "../../build/module.ts";
import { integerBits } from "../../c/resolve.ts";
import type { CType } from "../../c/types.ts";
import { arrayType } from "../../ir/compound-types.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import { intType } from "../../ir/types.ts";
import { encodeText } from "../../support/text.ts";
import type { Target } from "../../target/target.ts";

/** `wchar_t`, `char16_t`, `WCHAR`, `gunichar2` and the like are plain integers to C, so only the name tells. */
const CHARACTER_NAME = /char/i;

const wideStrings = new WeakMap<Module, Map<string, GlobalVariable>>();

/** The width of a character type's code units, or undefined for any other type. */
export function characterBits(type: CType, target: Target): number | undefined {
  if (type.kind !== "integer") return undefined;
  if (type.rank === "char") return 8;
  const bits = integerBits(type, target);
  const isCharacter = type.rank === "wchar" || CHARACTER_NAME.test(type.typedefName ?? "");
  return isCharacter && (bits === 16 || bits === 32) ? bits : undefined;
}

/** A text in UTF-8, UTF-16 or UTF-32. */
export function codeUnits(text: string, bits: number): number[] {
  if (bits === 8) return Array.from(encodeText(text));
  return Array.from(bits === 16 ? text.split("") : text, (part) => part.codePointAt(0) as number);
}

/** The constant string for a pointer to `pointee`, or undefined if that is no character. */
export function stringAddress(module: Module, text: string, pointee: CType): GlobalVariable | undefined {
  const bits = pointee.kind === "void" ? 8 : characterBits(pointee, module.target as Target);
  if (bits === undefined) return undefined;
  if (bits === 8) return module.cString(text);

  const known = wideStrings.get(module) ?? new Map<string, GlobalVariable>();
  wideStrings.set(module, known);
  const key = `${bits} ${text}`;
  let global = known.get(key);
  if (!global || !module.owns(global)) {
    const units = [...codeUnits(text, bits), 0];
    const type = arrayType(intType(bits), units.length);
    const options = { constant: true, linkage: "private", unnamedAddr: "unnamed_addr", align: bits / 8 } as const;
    global = module.variable(module.uniqueName(".str"), type, { ...options, initializer: type.const(units) });
    known.set(key, global);
  }
  return global;
}
