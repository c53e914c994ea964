// Has Clang check what we read from a header, by turning each fact into a static assertion.

import { isComplete } from "../../src/c/constraints.ts";
import type { CConstant, CHeader } from "../../src/c/header.ts";
import { alignOf, sizeOf } from "../../src/c/layout.ts";
import { namedMembers } from "../../src/c/members.ts";
import { spell } from "../../src/c/spell.ts";
import { type CType, isRecord } from "../../src/c/types.ts";
import { encodeText } from "../../src/support/text.ts";
import type { Target } from "../../src/target/target.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tryTool } from "./tools.ts";

/** What cannot be written back as C: a record with no name, or a type that we do not describe. */
const UNSPELLABLE = /\(unnamed\)|__attribute__|\bva_list\b|__block_literal/;

/** The facts, each as a C expression that should be true. */
export function factsAbout(header: CHeader, target: Target): string[] {
  const facts: string[] = [];
  const sameType = (subject: string, type: CType) => {
    const spelling = spell(type);
    if (!UNSPELLABLE.test(spelling)) facts.push(`__builtin_types_compatible_p(__typeof__(${subject}), ${spelling})`);
  };
  const sameLayout = (name: string, type: CType) => {
    if (!isComplete(type) || type.kind === "unsupported") return;
    facts.push(`sizeof(${name}) == ${sizeOf(type, target)} && _Alignof(${name}) == ${alignOf(type, target)}`);
    if (!isRecord(type)) return;
    for (const [member, { bits, offset }] of namedMembers(type, target)) {
      if (bits === undefined) facts.push(`__builtin_offsetof(${name}, ${member}) == ${offset}`);
    }
  };
  for (const [name, type] of header.typedefs) {
    sameLayout(name, type);
    if (type.kind !== "unsupported") sameType(name, { ...type, typedefName: undefined });
  }
  for (const [tag, type] of header.tags) sameLayout(`${type.kind} ${tag}`, type);
  for (const [name, { type }] of header.variables) sameType(name, type);
  for (const [name, constant] of header.enumConstants) facts.push(sameValue(name, constant, target));
  return facts;
}

/** The same for macros, which have to be checked against the text before it is preprocessed. */
export function factsAboutMacros(header: CHeader, target: Target): string[] {
  // The name of the current file depends on where the macro is used.
  const macros = [...header.macros].filter(([name]) => name !== "__ASSERT_FILE_NAME");
  return macros.map(([name, constant]) => sameValue(name, constant, target));
}

function sameValue(name: string, constant: CConstant, target: Target): string {
  const size = `sizeof(${name}) == ${sizeOf(constant.type, target)}`;
  if (constant.kind === "string") {
    const escaped = [...encodeText(constant.value)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`);
    return `${size} && __builtin_strcmp(${name}, "${escaped.join("")}") == 0`;
  }
  if (constant.kind === "integer") {
    const bits = BigInt.asUintN(64, constant.value);
    return `${size} && (unsigned long long)(${name}) == ${bits}ULL && ((${name}) < 0) == ${Number(constant.value < 0n)}`;
  }
  const { value, literal } = constant;
  if (Number.isNaN(value)) return `${size} && __builtin_isnan(${name})`;
  if (literal === undefined)
    return `${size} && (${name}) == ${value.toExponential().replace("Infinity", "__builtin_inf()")}`;
  const suffix = constant.type.kind === "float" && constant.type.name === "__float128" ? "Q" : "L";
  return `${size} && (${name}) == ${/[.e]/.test(literal) ? literal : `${literal}.`}${suffix}`;
}

/** What Clang says against the facts, when they follow `text`. It is empty if they all hold. */
export function objections(text: string, facts: readonly string[], flags: readonly string[]): string {
  const assertions = facts.map((fact) => `_Static_assert(__builtin_constant_p(${fact}) ? (${fact}) : 0, "");\n`);
  const input = encodeText(`${text}\n${assertions.join("")}`);
  return tryTool(llvmTool("clang"), [...flags, "-w", "-fsyntax-only", "-"], { input }).stderr;
}
