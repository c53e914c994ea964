// The operators that reach objects and measure them: `*`, `&`, `[]`, `.`, `sizeof` and `_Alignof`.
import { didYouMean } from "../../support/suggest.ts";
import { isComplete } from "../constraints.ts";
import { c, qualify } from "../constructors.ts";
import { alignOf, recordLayout, sizeOf } from "../layout.ts";
import { namedMembers } from "../members.ts";
import type { Parser } from "../parse/parser.ts";
import { resolveType } from "../resolve.ts";
import { spell } from "../spell.ts";
import { type Expression, hasVariableSize, isLvalue, type Member } from "../syntax/tree.ts";
import { type CRecordDefinition, type CType, isInteger, isRecord } from "../types.ts";
import { concrete, convert, integer, isReal, pointerTo, quoted, rvalue, sizeType } from "./conversions.ts";
import { arithmetic } from "./operators.ts";

export function dereference(p: Parser, e: Expression, offset: number): Expression {
  const pointer = rvalue(p, e);
  if (pointer.type.kind !== "pointer") throw p.error(`this is ${quoted(pointer)}, not a pointer`, offset);
  return { kind: "dereference", type: concrete(pointer.type.pointee, p.target), offset, pointer };
}

function isBitField(e: Expression): boolean {
  return e.kind === "member" && e.field.bits !== undefined;
}

/** Notes that a variable is used as an object, and not only for its value. */
export function markReferenced(e: Expression): void {
  if (e.kind === "variable" && e.variable.kind === "local") e.variable.isReferenced = true;
}

export function addressOf(p: Parser, operand: Expression, offset: number): Expression {
  if (!isLvalue(operand) && operand.kind !== "function") throw p.error("'&' needs an lvalue or a function", offset);
  if (isBitField(operand)) throw p.error("a bit-field has no address", offset);
  markReferenced(operand);
  let whole = operand;
  while (whole.kind === "member") whole = whole.object;
  if (whole.kind === "variable" && whole.variable.kind === "local" && whole.variable.isRegister) {
    throw p.error(`'${whole.variable.name}' is declared register, so it has no address`, offset);
  }
  return { kind: "address", type: pointerTo(p, operand.type), offset, operand };
}

/** A part has the qualifiers of its whole (C17 6.5.2.3). */
function partType(part: CType, whole: CType): CType {
  if (whole.volatile) return qualify(part, whole.const ? { const: true, volatile: true } : { volatile: true });
  return whole.const ? qualify(part, { const: true }) : part;
}

export function subscript(p: Parser, object: Expression, subscripted: Expression, offset: number): Expression {
  const index = rvalue(p, subscripted);
  if (object.type.kind === "vector" && isInteger(index.type)) {
    const type = partType(object.type.element, object.type);
    markReferenced(object);
    return { kind: "element", type, offset, object, index: convert(p, index, sizeType(p)) };
  }
  const base = rvalue(p, object);
  if (base.type.kind !== "pointer" && index.type.kind !== "pointer") {
    throw p.error(`this is ${quoted(base)}, not an array or a pointer`, offset);
  }
  if (!isInteger(index.type) && !isInteger(base.type)) {
    throw p.error(`an index must be an integer, but this is ${quoted(index)}`, index.offset);
  }
  const element = dereference(p, arithmetic(p, "+", base, index, offset), offset);
  if (element.type.kind === "function") throw p.error("a function has no elements", offset);
  return element;
}

/** GNU's `__real__` and `__imag__`. */
export function complexPart(p: Parser, object: Expression, isImaginary: boolean, offset: number): Expression {
  if (object.type.kind === "complex") {
    markReferenced(object);
    const index = integer(BigInt(isImaginary), sizeType(p), offset);
    return { kind: "element", type: partType(object.type.element, object.type), offset, object, index };
  }
  if (!isReal(object.type)) throw p.error(`this is ${quoted(object)}, not a number`, offset);
  if (!isImaginary) return object;
  const value = rvalue(p, object);
  return {
    kind: "comma",
    type: value.type,
    offset,
    effects: [value],
    value: convert(p, integer(0n, c.int, offset), value.type),
  };
}

export function member(p: Parser, object: Expression, name: string, offset: number): Member {
  const record = object.type;
  if (record.kind === "vector" && record.isExtended) throw p.unsupported(`the vector component .${name}`, offset);
  if (!isRecord(record)) {
    const hint = record.kind === "pointer" && isRecord(record.pointee) ? ". Did you mean '->'?" : "";
    throw p.error(`${quoted(object)} is not a struct or union, so it has no member '${name}'${hint}`, offset);
  }
  if (!isComplete(record)) throw p.error(`${quoted(object)} is only declared, so it has no member '${name}'`, offset);
  const members = namedMembers(record, p.target);
  const field = members.get(name);
  if (!field) throw p.error(`${quoted(object)} has no member '${name}'.${didYouMean(name, members.keys())}`, offset);
  return { kind: "member", type: partType(concrete(field.type, p.target), record), offset, object, field };
}

const constMembers = new WeakMap<CRecordDefinition, boolean>();

function holdsConst(type: CType): boolean {
  if (type.const) return true;
  if (type.kind === "array") return holdsConst(type.element);
  if (!isRecord(type)) return false;
  const { definition } = type;
  const found = constMembers.get(definition) ?? definition.fields?.some((field) => holdsConst(field.type)) ?? false;
  constMembers.set(definition, found);
  return found;
}

/** Refuses what may not stand on the left of an assignment (C23 6.3.2.1). */
export function checkModifiable(p: Parser, target: Expression, offset: number): void {
  const { type } = target;
  markReferenced(target);
  if (!isLvalue(target) || type.kind === "function")
    throw p.error("this is not an lvalue, so it cannot be assigned", offset);
  if (type.kind === "array") throw p.error("an array cannot be assigned", offset);
  if (!isComplete(type)) throw p.error(`${quoted(target)} has no size, so it cannot be assigned`, offset);
  if (!holdsConst(type)) return;
  const why = type.const ? "is read-only" : "has a read-only member";
  throw p.error(`${quoted(target)} ${why}, so it cannot be assigned`, offset);
}

/** `sizeof`, of a type or of the type of `operand`. */
export function sizeOfType(p: Parser, type: CType, operand: Expression | undefined, offset: number): Expression {
  const result = sizeType(p);
  if (operand && isBitField(operand)) throw p.error("a bit-field has no size in bytes", offset);
  if (hasVariableSize(type)) {
    const value: Expression = { kind: "variable size", type: result, offset, measured: type };
    return operand ? { kind: "comma", type: result, offset, effects: [rvalue(p, operand)], value } : value;
  }
  // GNU C gives these a size of 1.
  if (type.kind === "void" || type.kind === "function") return integer(1n, result, offset);
  if (!isComplete(type)) throw p.error(`'${spell(type)}' has no size`, offset);
  return integer(BigInt(sizeOf(type, p.target)), result, offset);
}

/** `_Alignof`, or with `isPreferred` GNU's `__alignof__`. */
export function alignOfType(p: Parser, type: CType, isPreferred: boolean): number {
  if (type.kind === "void") return 1;
  if (type.kind === "function") return 4;
  let scalar: CType = type;
  while (scalar.typedefAlign === undefined && (scalar.kind === "array" || scalar.kind === "complex")) {
    scalar = scalar.element;
  }
  // On 32-bit x86, a variable of an 8-byte scalar type is more aligned than a member is.
  const { kind } = resolveType(scalar, p.target);
  const isRaised = isPreferred && scalar.typedefAlign === undefined && (kind === "integer" || kind === "float");
  return Math.max(alignOf(type, p.target), isRaised && sizeOf(scalar, p.target) === 8 ? 8 : 1);
}

/** The alignment of a variable, function or member, which its attributes and its place may have changed. */
export function declaredAlign(p: Parser, e: Expression): number | undefined {
  if (e.kind === "variable") return e.variable.align;
  if (e.kind === "function") return e.declaration.align;
  if (e.kind !== "member" || !isRecord(e.object.type)) return undefined;
  const { offset, align = 1, packed } = e.field;
  const limit = recordLayout(e.object.type, p.target).align;
  const wanted = Math.max(align, packed || e.object.type.definition.packed ? 1 : alignOfType(p, e.type, true));
  return Math.min(wanted, limit, offset & -offset || limit);
}
