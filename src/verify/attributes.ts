// Attributes of parameters and results, against their types and against each other.

import { isIntrinsic } from "../analysis/calls.ts";
import { MEMORY_SHIFTS } from "../ir/attribute-codecs.ts";
import type { AttributeSuits } from "../ir/attribute-table.ts";
import type { Attribute, AttributeList, AttributeSet, IntegerRange } from "../ir/attributes.ts";
import { isScalable, isSized } from "../ir/data-layout.ts";
import { IRFunction } from "../ir/function.ts";
import { InlineAsm } from "../ir/inline-asm.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type FunctionType, scalarOf, type Type } from "../ir/types.ts";
import { castViolation } from "../ir/typing/computing.ts";
import type { Checker } from "./checker.ts";
import { checkFunctionAttributes, conflictViolation } from "./function-attributes.ts";
import { storageViolation } from "./storage.ts";
import { plural, type Violation } from "./violation.ts";

function holdsFloats(type: Type): boolean {
  if (type.kind === "struct") {
    const [first] = type.fields;
    const isUniform = type.name === undefined && first !== undefined && type.fields.every((field) => field === first);
    return isUniform && scalarOf(first).kind === "float";
  }
  let element: Type = type;
  while (element.kind === "array") element = element.element;
  return scalarOf(element).kind === "float";
}

const SUITS: Readonly<Record<AttributeSuits, readonly [wanted: string, test: (type: Type) => boolean]>> = {
  any: ["any type", () => true],
  value: ["a value", (type) => type.kind !== "void"],
  integer: ["an integer", (type) => type.kind === "integer"],
  integers: ["an integer or a vector of them", (type) => scalarOf(type).kind === "integer"],
  pointer: ["a pointer", (type) => type.kind === "pointer"],
  pointers: ["a pointer or a vector of them", (type) => scalarOf(type).kind === "pointer"],
  floats: ["floating-point values", holdsFloats],
};

/** A parameter may have at most one attribute of each row. */
const EXCLUSIVE = [
  ["byval", "inalloca", "preallocated", "nest", "byref", "sret"],
  ["byval", "inalloca", "preallocated", "nest", "byref", "inreg"],
  ["readnone", "readonly", "writeonly"],
  ["readnone", "readonly", "writable"],
  ["inalloca", "readonly"],
  ["sret", "returned"],
  ["zeroext", "signext"],
];
const ONCE_PER_SIGNATURE = ["nest", "returned", "sret", "swiftself", "swiftasync", "swifterror"];
const COPIED_IN_MEMORY = ["byval", "byref", "inalloca", "preallocated"];
const MAX_COPY_BITS = 8 * 2 ** 32;

function valueViolation(checker: Checker, { name, value }: Attribute, type: Type): Violation {
  if (COPIED_IN_MEMORY.includes(name)) {
    const copied = value as Type;
    if (!isSized(copied)) return `${name} names ${copied}, which has no size`;
    const isHuge = !isScalable(copied) && checker.module.workingLayout.sizeInBits(copied) >= MAX_COPY_BITS;
    return isHuge
      ? `${name} names a type of 4 GiB or more`
      : name === "byval" && storageViolation(checker, copied, "stack");
  }
  if (name === "range") {
    const range = value as IntegerRange;
    return range.type !== scalarOf(type) && `range is over ${range.type}, but the value has type ${type}`;
  }
  if (name !== "initializes") return undefined;
  const ranges = value as readonly IntegerRange[];
  const rise = ranges.every(({ lower, upper }, at) => lower < upper && (at === 0 || ranges[at - 1].upper < lower));
  return (ranges.length === 0 || !rise) && "initializes needs ascending, non-adjacent ranges";
}

function setViolations(checker: Checker, set: AttributeSet, type: Type, place: "parameter" | "result"): Violation[] {
  const violations = set.entries.map((attribute): Violation => {
    const { name, info } = attribute;
    if (info === undefined) return undefined;
    if (!info.on[place]) return `${name} is not allowed on a ${place}`;
    const [wanted, suits] = SUITS[info.suits];
    return suits(type)
      ? valueViolation(checker, attribute, type)
      : `${name} does not apply to ${type}; it needs ${wanted}`;
  });
  if (set.entries.length < 2) return violations;
  const isCrowded = set.has("immarg") && !set.without("immarg", "range").isEmpty;
  return [...violations, conflictViolation(set, EXCLUSIVE), isCrowded && "immarg can be combined only with range"];
}

/** The attributes whose rules are about more than types. Few lists have any, and the others can skip those rules. */
const ABOUT_CALLEE = ["immarg", "elementtype", "jumptable"];
const ABOUT_ARGUMENTS = ["inalloca", "preallocated", "swifterror", "naked"];

/** What is worked out once for each list of attributes. Real IR has a few hundred lists, on all its functions and calls. */
export interface AttributeFacts {
  readonly restrictsCallee: boolean;
  readonly restrictsArguments: boolean;
  /** The signatures that it has been found to suit. */
  readonly suits: Set<FunctionType>;
}

export function attributeFacts(checker: Checker, list: AttributeList): AttributeFacts {
  return checker.attributeLists.get(list) ?? learnFacts(checker, list);
}

function learnFacts(checker: Checker, list: AttributeList): AttributeFacts {
  const sets = [list.function, list.result].concat(list.params);
  const hasAny = (names: readonly string[]) =>
    sets.some(({ entries }) => entries.some(({ name }) => names.includes(name)));
  const facts = {
    restrictsCallee: hasAny(ABOUT_CALLEE),
    restrictsArguments: hasAny(ABOUT_ARGUMENTS),
    suits: new Set<FunctionType>(),
  };
  checker.attributeLists.set(list, facts);
  return facts;
}

/** Checks the attributes of a function or a call, and gives what is known of them. */
export function checkAttributes(
  checker: Checker,
  subject: IRFunction | Instruction,
  attributes: AttributeList,
  functionType: FunctionType,
): AttributeFacts {
  const facts = attributeFacts(checker, attributes);
  if (!facts.suits.has(functionType)) {
    const before = checker.findings.length;
    checkAgainstTypes(checker, subject);
    // The signature does not give the types of variadic arguments.
    const isSettled = attributes.params.length <= functionType.params.length;
    if (isSettled && checker.findings.length === before) facts.suits.add(functionType);
  }
  if (facts.restrictsCallee) checkAgainstCallee(checker, subject);
  return facts;
}

const nounFor = (subject: IRFunction | Instruction): string =>
  subject instanceof IRFunction ? "parameter" : "argument";

function checkAgainstCallee(checker: Checker, subject: IRFunction | Instruction): void {
  if (subject.attributes.function.get("jumptable") === true) {
    const isUnnamed = subject instanceof IRFunction && subject.unnamedAddr === "unnamed_addr";
    checker.error(subject, !isUnnamed && "jumptable needs the function to be unnamed_addr");
  }
  const target = subject instanceof IRFunction ? subject : subject.callee;
  if (isIntrinsic(target)) return;
  for (const [index, set] of subject.attributes.params.entries()) {
    const hasKeyword = (keyword: string): boolean => set.entries.some(({ name, info }) => name === keyword && info);
    const place = `on ${nounFor(subject)} ${index + 1}`;
    checker.error(subject, hasKeyword("immarg") && `${place}, immarg is only for intrinsics`);
    if (index >= subject.functionType.params.length || target instanceof InlineAsm) continue;
    checker.error(
      subject,
      hasKeyword("elementtype") && `${place}, elementtype is only for intrinsics and inline assembly`,
    );
  }
}

/** The rules that depend only on the attributes and the types. */
function checkAgainstTypes(checker: Checker, subject: IRFunction | Instruction): void {
  const list = subject.attributes;
  const type = subject.functionType;
  const noun = nounFor(subject);
  const params = subject instanceof IRFunction ? type.params : subject.args.map((argument): Type => argument.type);
  if (list.params.length > params.length) {
    checker.error(subject, `there are attributes for ${noun} ${list.params.length} of ${plural(params.length, noun)}`);
    return;
  }
  for (const violation of setViolations(checker, list.result, type.returns, "result")) {
    checker.error(subject, violation && `on the result, ${violation}`);
  }

  const seen: string[] = [];
  for (const [index, set] of list.params.entries()) {
    if (set.isEmpty) continue;
    const violations = setViolations(checker, set, params[index], "parameter");
    for (const { name, info } of set.entries) {
      if (info === undefined) continue;
      if (ONCE_PER_SIGNATURE.includes(name)) {
        violations.push(seen.includes(name) && `${name} is repeated; only one ${noun} may have it`);
        seen.push(name);
      }
      violations.push(placeViolation(name, index, params, subject));
    }
    for (const violation of violations) checker.error(subject, violation && `on ${noun} ${index + 1}, ${violation}`);
  }
  if (!list.function.isEmpty) checkFunctionAttributes(checker, subject);
}

function placeViolation(
  name: string,
  index: number,
  params: readonly Type[],
  subject: IRFunction | Instruction,
): Violation {
  const type = subject.functionType;
  const isVariable = index >= type.params.length;
  switch (name) {
    case "sret":
      if (!isVariable) return index > 1 && "sret must be on the first or second parameter";
      return !callsStatepoint(subject) && "sret cannot be on a variadic argument";
    case "inalloca":
      return index !== (isVariable ? params : type.params).length - 1 && "inalloca must be on the last one";
    case "returned": {
      const fits = params[index] === type.returns || hasSameBits(params[index], type.returns);
      return !fits && `returned needs the result to have its type, ${params[index]}, not ${type.returns}`;
    }
    case "writable":
      return (
        !isVariable && !mayWriteArguments(subject.attributes) && "writable needs memory(...) to allow argmem: write"
      );
    default:
      return undefined;
  }
}

function hasSameBits(a: Type, b: Type): boolean {
  const areVectors = [a, b].every(({ kind }) => kind === "vector" || kind === "x86_amx");
  const arePointers = [a, b].every((type) => scalarOf(type).kind === "pointer");
  return areVectors && (arePointers || castViolation("bitcast", a, b) === undefined);
}

function callsStatepoint(subject: IRFunction | Instruction): boolean {
  const callee = subject instanceof IRFunction ? null : subject.callee;
  return isIntrinsic(callee) && callee.name.startsWith("llvm.experimental.gc.statepoint");
}

function mayWriteArguments(list: AttributeList): boolean {
  const memory = list.function.get("memory");
  const write = 2;
  return typeof memory !== "number" || ((memory >> MEMORY_SHIFTS.argmem) & write) !== 0;
}
