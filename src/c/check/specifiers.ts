// Where C allows each specifier (C23 6.7.2, 6.7.5 and 6.7.6). Headers are not held to these rules, only programs.
import { isComplete } from "../constraints.ts";
import { alignOf } from "../layout.ts";
import type { Parser } from "../parse/parser.ts";
import type { Specifiers } from "../parse/specifiers.ts";
import { spell } from "../spell.ts";
import type { CFunctionType, CType } from "../types.ts";

/** What a declaration declares, as an error names it. */
type Subject = "function" | "variable" | "typedef" | "parameter" | "member" | "bit-field" | "type name";

const STORAGE: Partial<Record<Subject, readonly string[]>> = {
  function: ["extern", "static"],
  variable: ["extern", "static", "auto", "register"],
  typedef: ["typedef"],
  parameter: ["register"],
};

export function checkSpecifiers(p: Parser, specifiers: Specifiers, what: Subject, type: CType, offset: number): void {
  if (!p.isStrict) return;
  const { storage, isInline, isConstexpr, attributes } = specifiers;
  const refuse = (word: string) => p.error(`a ${what} cannot be ${word}`, offset);
  if (storage !== undefined && !STORAGE[what]?.includes(storage)) throw refuse(storage);
  if (isInline && what !== "function") throw refuse("inline");
  if (isConstexpr && what !== "variable") throw refuse("constexpr");
  if (!attributes) return;
  if (attributes.hasNoreturnKeyword && what !== "function") throw refuse("_Noreturn");
  if (attributes.threadLocal && what !== "variable") throw refuse("thread-local");
  if (!attributes.hasAlignas) return;
  if ((what !== "variable" && what !== "member") || storage === "register") throw refuse("given _Alignas");
  const isSized = isComplete(type) && type.kind !== "unsupported";
  if (isSized && attributes.align !== undefined && attributes.align < alignOf(type, p.target)) {
    throw p.error(`_Alignas cannot lower the alignment of '${spell(type)}'`, offset);
  }
}

export function checkRestrict(p: Parser, type: CType, offset: number): void {
  let inner = type;
  while (inner.kind === "array") inner = inner.element;
  const isAllowed =
    inner.kind === "pointer" ? inner.pointee.kind !== "function" : ["va_list", "unsupported"].includes(inner.kind);
  if (p.isStrict && !isAllowed)
    throw p.error(`'${spell(type)}' is not a pointer to an object, so it cannot be restrict`, offset);
}

/** C23 5.1.2.3.2, with the environment and Apple's fourth parameter. */
export function checkMain(p: Parser, { params }: CFunctionType, isInline: boolean, offset: number): void {
  if (isInline) throw p.error("'main' cannot be inline", offset);
  const isRight = ({ type }: { type: CType }, index: number) =>
    index === 0
      ? spell({ ...type, typedefName: undefined, const: false, volatile: false }) === "int"
      : type.kind === "pointer" && type.pointee.kind === "pointer";
  if (params.length > 4 || !params.every(isRight))
    throw p.error("the parameters of 'main' must be 'int' and 'char **'", offset);
}
