// C's rules on which types can be formed, on any target. The `c` namespace and the parser both apply them.
import { spell } from "./spell.ts";
import { type CField, type CFunctionType, type CType, isInteger, isRecord } from "./types.ts";

const MAX_BIT_INT_BITS = 1 << 23;
const MAX_VECTOR_LENGTH = 1 << 16;

/** Whether `align` is an alignment that LLVM can express. */
export function isAlignment(align: number): boolean {
  return align >= 1 && align <= 2 ** 32 && 2 ** Math.round(Math.log2(align)) === align;
}

/** Whether objects of `type` have a size. A type we do not support counts as complete, and fails when laid out. */
export function isComplete(type: CType): boolean {
  switch (type.kind) {
    case "void":
    case "function":
      return false;
    case "array":
      return type.length !== undefined || type.variableLength !== undefined;
    case "struct":
    case "union":
      return type.definition.fields !== undefined;
    case "enum":
      return type.definition.constants !== undefined || type.definition.underlying !== undefined;
    default:
      return true;
  }
}

/** Why `type` cannot be formed from its parts, which are taken to be sound. */
export function problemWith(type: CType): string | undefined {
  switch (type.kind) {
    case "bitint": {
      const least = type.signed ? 2 : 1;
      if (isInRange(type.bits, least, MAX_BIT_INT_BITS)) return undefined;
      return `the width of this _BitInt must be from ${least} to ${MAX_BIT_INT_BITS}, not ${type.bits}`;
    }
    case "array":
      if (!isComplete(type.element)) return `an array cannot hold '${spell(type.element)}', which has no size`;
      if (type.length === undefined || isInRange(type.length, 0, Number.MAX_SAFE_INTEGER)) return undefined;
      return `an array cannot have the length ${type.length}`;
    case "vector":
      if (!isArithmetic(type.element)) return `a vector cannot hold '${spell(type.element)}'`;
      if (isInRange(type.length, 1, MAX_VECTOR_LENGTH)) return undefined;
      return `a vector must have from 1 to ${MAX_VECTOR_LENGTH} elements, not ${type.length}`;
    case "complex":
      return isArithmetic(type.element) ? undefined : `there is no complex form of '${spell(type.element)}'`;
    case "atomic": {
      const { value } = type;
      const isAllowed = isComplete(value) && value.kind !== "array" && value.kind !== "atomic";
      return isAllowed ? undefined : `_Atomic cannot be applied to '${spell(value)}'`;
    }
    case "enum": {
      const { underlying } = type.definition;
      if (!underlying || underlying.kind === "integer" || underlying.kind === "bool") return undefined;
      return `'${spell(underlying)}' cannot be the underlying type of an enum`;
    }
    case "function":
      return problemWithFunction(type);
    default:
      return undefined;
  }
}

function problemWithFunction({ returns, params, regparm }: CFunctionType): string | undefined {
  if (returns.kind === "array" || returns.kind === "function") return `a function cannot return '${spell(returns)}'`;
  if (regparm !== undefined && !isInRange(regparm, 0, 3)) return `regparm must be from 0 to 3, not ${regparm}`;
  for (const { type, passObjectSize } of params) {
    if (type.kind === "void") return "a parameter cannot be void";
    if (passObjectSize === undefined) continue;
    if (type.kind !== "pointer") return "pass_object_size applies only to a pointer";
    if (!isInRange(passObjectSize, 0, 3)) return `pass_object_size must be from 0 to 3, not ${passObjectSize}`;
  }
  return undefined;
}

/** The first member that a struct or union cannot have, and why. */
export function problemWithFields(
  kind: "struct" | "union",
  fields: readonly CField[],
): { index: number; reason: string } | undefined {
  const names = new Set<string>();
  for (const [index, field] of fields.entries()) {
    const mayBeFlexible = kind === "union" || index === fields.length - 1;
    const reason = problemWithField(field, mayBeFlexible) ?? claimNames(field, names);
    if (reason) return { index, reason };
  }
  return undefined;
}

function problemWithField({ name, type, bits }: CField, mayBeFlexible: boolean): string | undefined {
  const member = name === undefined ? "an unnamed member" : `member '${name}'`;
  if (type.kind === "array" && type.length === undefined) {
    if (!mayBeFlexible) return `${member} is a flexible array, so it must come last`;
  } else if (!isComplete(type)) {
    return `${member} has the type '${spell(type)}', which has no size`;
  }
  if (bits === undefined) {
    return name !== undefined || isRecord(type) ? undefined : "only a bit-field, struct or union may be unnamed";
  }
  if (!isInteger(type) && type.kind !== "unsupported") return `${member} is a bit-field, but not of an integer type`;
  if (!isInRange(bits, 0, MAX_BIT_INT_BITS)) return `${member} cannot have the width ${bits}`;
  return bits === 0 && name !== undefined ? `${member} has no width, so it cannot have a name` : undefined;
}

/** Records with no named member. They can be anonymous members any number of times, so each is searched once. */
const nameless = new WeakSet<object>();

function claimNames({ name, type }: CField, names: Set<string>): string | undefined {
  if (name !== undefined) {
    if (names.has(name)) return `there are two members named '${name}'`;
    names.add(name);
  } else if (isRecord(type) && !nameless.has(type.definition)) {
    const before = names.size;
    for (const inner of type.definition.fields ?? []) {
      const reason = claimNames(inner, names);
      if (reason) return reason;
    }
    if (names.size === before) nameless.add(type.definition);
  }
  return undefined;
}

function isArithmetic(type: CType): boolean {
  return type.kind === "integer" || type.kind === "float";
}

function isInRange(value: number, least: number, most: number): boolean {
  return Number.isInteger(value) && value >= least && value <= most;
}
