// Struct, union and enum specifiers (C23 6.7.3.2 to 6.7.3.4).
import { SourceError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import { integer } from "../check/conversions.ts";
import { checkSpecifiers } from "../check/specifiers.ts";
import { problemWithFields } from "../constraints.ts";
import { c } from "../constructors.ts";
import { alignOf, sizeOf } from "../layout.ts";
import { fits, integerBits, underlyingType, wrap } from "../resolve.ts";
import { spell } from "../spell.ts";
import { isVariablyModified } from "../syntax/tree.ts";
import { type CEnumType, type CField, type CRecordType, type CType, isInteger, isRecord } from "../types.ts";
import { applyTypeAttributes, formed } from "./attributed-types.ts";
import { type Attributes, merge, parseAttributes, requestedAlign } from "./attributes.ts";
import { measured, parseInteger, parseTypedInteger } from "./constants.ts";
import { skipStaticAssert } from "./declarations.ts";
import { checkDepth, declare, depthOf, parseDeclarator } from "./declarators.ts";
import { claimName } from "./linkage.ts";
import { declareLocally } from "./locals.ts";
import { isUnsupported, type Parser } from "./parser.ts";
import { parseSpecifiers, startsType } from "./specifiers.ts";

type Tagged = CRecordType | CEnumType;

/** Reads a specifier that starts with `struct`, `union` or `enum`. */
export function parseTagged(p: Parser, declspecAlign: number | undefined): CType {
  const kind = p.next().text as Tagged["kind"];
  let attributes = parseAttributes(p);
  const { offset } = p;
  const tag = p.token.kind === "name" ? p.next().text : undefined;
  let underlying: CType | undefined;
  if (kind === "enum" && p.is(":") && startsType(p, 1)) {
    p.next();
    p.enter();
    underlying = parseSpecifiers(p).type;
    p.leave();
  }
  const hasBody = p.is("{");
  if (tag === undefined && !hasBody) throw p.expected(`a name or '{' after '${kind}'`);

  const known = findTag(p, kind, tag, hasBody, offset);
  const isRedefinition = hasBody && isDefined(known);
  const type = isRedefinition ? newTagged(kind, tag) : known;
  if (underlying && type.kind === "enum") fixUnderlyingType(p, type, underlying, offset);
  if (!hasBody) {
    if (attributes && !isDefined(type) && !isSealed(p)) applyTagAttributes(type, attributes);
    return type;
  }

  if (declspecAlign) attributes = merge(attributes, { offset, declspecAlign });
  p.enter();
  if (type.kind === "enum") parseEnumBody(p, type, attributes, isRedefinition);
  else parseRecordBody(p, type, attributes);
  p.leave();
  // C23 allows a second definition that says the same as the first.
  const isAllowed = p.scope.isC23 || !p.isStrict;
  if (isRedefinition && !(isAllowed && summary(type) === summary(known)))
    throw p.error(`'${kind} ${tag}' is defined twice`, offset);
  return known;
}

function newTagged(kind: Tagged["kind"], tag: string | undefined): Tagged {
  if (kind === "enum") return { kind, definition: { tag, constants: undefined } };
  return { kind, definition: { tag, fields: undefined } };
}

function isDefined(type: Tagged): boolean {
  return (type.kind === "enum" ? type.definition.constants : type.definition.fields) !== undefined;
}

function summary({ definition }: Tagged): string {
  if ("constants" in definition) return `${definition.packed} ${[...(definition.constants ?? [])]}`;
  const fields = definition.fields?.map((field) => [
    spell(field.type, field.name),
    field.bits,
    field.align,
    field.packed,
  ]);
  return JSON.stringify([fields, definition.packed, definition.align, definition.pack, definition.rules]);
}

/** Whether nothing can be declared: the header has ended, and the cursor is in no block of a function. */
function isSealed(p: Parser): boolean {
  return p.scope.isSealed && !p.function;
}

function findTag(p: Parser, kind: Tagged["kind"], tag: string | undefined, hasBody: boolean, offset: number): Tagged {
  const { tags } = p.scope;
  const isInBlock = p.function !== undefined;
  if (isSealed(p) && hasBody && (tag !== undefined || kind === "enum")) {
    throw p.error(`this ${kind} cannot be defined outside the header`, offset);
  }
  if (tag === undefined) return newTagged(kind, tag);
  // A body, or `struct s;` alone, declares a new type in this block whatever the outer ones have (C23 6.7.3.4).
  const isOwn = isInBlock && (hasBody || p.is(";"));
  let type = isOwn ? p.blocks.tags.findInInnermost(tag) : (p.blocks.tags.find(tag) ?? tags.get(tag));
  if (type && type.kind !== kind) throw p.error(`'${tag}' was declared as '${type.kind} ${tag}'`, offset);
  if (!type) {
    if (isSealed(p)) throw p.error(`the header has no '${kind} ${tag}'.${didYouMean(tag, tags.keys())}`, offset);
    type = newTagged(kind, tag);
    if (isInBlock) p.blocks.tags.declare(tag, type);
    else tags.set(tag, type);
  }
  return type;
}

function applyTagAttributes({ kind, definition }: Tagged, attributes: Attributes): void {
  const { packed, rules, error } = attributes;
  const align = requestedAlign(attributes);
  if (packed) Object.assign(definition, { packed });
  if (align) Object.assign(definition, { align: Math.max(align, definition.align ?? 1) });
  if (rules && kind !== "enum") Object.assign(definition, { rules });
  if (error) Object.assign(definition, { error });
}

function parseRecordBody(p: Parser, type: CRecordType, leading: Attributes | undefined): void {
  const { definition } = type;
  const start = p.offset;
  const { pack, msStruct } = p.token.layout ?? {};
  const fields: CField[] = [];
  const offsets: number[] = [];
  p.expect("{");
  while (!p.accept("}")) {
    if (p.token.kind === "end") throw p.error("this '{' is never closed", start);
    if (!p.accept(";") && !skipStaticAssert(p)) parseMembers(p, type, fields, offsets);
  }
  const attributes = parseAttributes(p, leading, "__attribute__");

  if (definition.fields) throw p.error(`'${spell(type)}' is defined inside itself`, start);
  const problem = problemWithFields(type.kind, fields);
  if (problem) throw p.error(problem.reason, offsets[problem.index]);
  Object.assign(definition, { fields }, pack && { pack }, msStruct && { rules: "ms" });
  if (attributes) applyTagAttributes(type, attributes);
  p.scope.depths.set(definition, 1 + fields.reduce((most, field) => Math.max(most, depthOf(p, field.type)), 0));
  checkDepth(p, type, start);
  if (attributes?.transparent) makeTransparent(p, type);
}

function parseMembers(p: Parser, record: CRecordType, fields: CField[], offsets: number[]): void {
  const start = p.offset;
  const specifiers = parseSpecifiers(p);
  if (specifiers.storage) throw p.error(`a member cannot be ${specifiers.storage}`, start);
  if (p.accept(";")) {
    const { type, attributes } = specifiers;
    const isAnonymous = isRecord(type) && type.definition.tag === undefined && type.typedefName === undefined;
    // Microsoft's C also takes a tag or a typedef as an anonymous member.
    if (isAnonymous || (isRecord(type) && p.target.dataModel.dialect === "msvc")) {
      fields.push(withMemberAttributes({ name: undefined, type }, attributes));
      offsets.push(start);
    }
    return;
  }

  do {
    const declarator = parseDeclarator(p, !p.is(":"));
    const before = parseAttributes(p);
    const width = p.accept(":") ? parseInteger(p) : undefined;
    const { type, attributes } = declare(p, specifiers, declarator, parseAttributes(p, before));
    checkSpecifiers(p, specifiers, width === undefined ? "member" : "bit-field", type, declarator.offset);
    if (isVariablyModified(type)) throw p.error("a member cannot have a variable length", declarator.offset);
    let field: CField = { name: declarator.name, type };
    if (width !== undefined) {
      const error = width instanceof SourceError ? width : widthError(p, type, width, declarator.offset);
      if (error && p.isStrict && !isUnsupported(error)) throw error;
      if (error) Object.assign(record.definition, { error });
      field = { ...field, bits: error ? 1 : Number(width) };
    }
    fields.push(withMemberAttributes(field, attributes));
    offsets.push(declarator.offset);
  } while (p.accept(","));
  if (!p.is("}") && !p.accept(";")) throw p.expected("';' after the member");
}

function widthError(p: Parser, type: CType, width: bigint, offset: number): SourceError | undefined {
  if (!isInteger(type)) return undefined;
  const most = measured(p, offset, () => integerBits(type, p.target));
  if (most instanceof SourceError) return most;
  if (width <= most) return undefined;
  return p.error(`this bit-field has ${width} bits, but '${spell(type)}' has ${most} on ${p.target.name}`, offset);
}

function withMemberAttributes(field: CField, attributes: Attributes | undefined): CField {
  return attributes ? { ...field, align: requestedAlign(attributes), packed: attributes.packed } : field;
}

/** Marks a union as transparent, unless Clang would ignore the attribute because its members are not alike. */
export function makeTransparent(p: Parser, type: CType): void {
  const members = type.kind === "union" ? type.definition.fields?.map((field) => field.type) : undefined;
  if (type.kind !== "union" || !members?.length) return;
  const [first] = members;
  if (first.kind === "float" || first.kind === "vector" || (first.kind === "complex" && first.element.kind === "float"))
    return;
  const isAlike = (member: CType) =>
    sizeOf(member, p.target) === sizeOf(first, p.target) && alignOf(member, p.target) <= alignOf(first, p.target);
  if (measured(p, p.offset, () => members.every(isAlike)) === true)
    Object.assign(type.definition, { transparent: true });
}

function fixUnderlyingType(p: Parser, type: CEnumType, underlying: CType, offset: number): void {
  if (isSealed(p)) return;
  if (underlying.kind === "unsupported") {
    Object.assign(type.definition, { error: underlying.error });
    return;
  }
  formed(p, { kind: "enum", definition: { ...type.definition, underlying } }, offset);
  Object.assign(type.definition, { underlying });
}

function parseEnumBody(p: Parser, type: CEnumType, leading: Attributes | undefined, isRedefinition: boolean): void {
  const { scope, target } = p;
  const { definition } = type;
  const fixedType = definition.underlying ?? (target.dataModel.dialect === "msvc" ? c.int : undefined);
  const fixed = fixedType && isInteger(fixedType) ? fixedType : undefined;
  const constants = new Map<string, bigint>();
  let next: bigint | SourceError = 0n;
  let nextType: CType = c.int;

  p.expect("{");
  if (p.is("}") && p.isStrict) throw p.expected("the name of a constant");
  while (!p.accept("}")) {
    const { offset } = p;
    const name = p.expectName("the name of a constant");
    if (!isRedefinition && !p.function) claimName(p, name, undefined, offset);
    parseAttributes(p);
    if (p.accept("=")) {
      const given = parseTypedInteger(p);
      if (given instanceof SourceError) next = given;
      else [next, nextType] = [given.value, given.type];
    }
    if (next instanceof SourceError) {
      scope.unknownConstants.set(name, next);
      if (!fixed) Object.assign(definition, { error: next });
    } else {
      const value: bigint = fixed ? wrap(next, fixed, target) : next;
      if (value !== next && definition.underlying && target.dataModel.dialect !== "msvc") {
        throw p.error(`${next} does not fit in '${spell(definition.underlying)}'`, offset);
      }
      const holder: CType | undefined =
        fixed ??
        [c.int, nextType, c.longLong, c.unsignedLongLong].find(
          (candidate) => isInteger(candidate) && fits(value, candidate, target),
        );
      if (!holder || BigInt.asIntN(65, value) !== value) throw p.error(`${value} is too large for an enum`, offset);
      constants.set(name, value);
      if (p.function && !isRedefinition)
        declareLocally(p, name, { kind: "expression", value: integer(value, holder, offset) }, offset);
      else if (!p.function) scope.enumConstants.set(name, { kind: "integer", type: holder, value });
      [next, nextType] = [value + 1n, holder];
    }
    if (!p.is("}") && !p.accept(",")) throw p.expected("',' or '}'");
  }

  const attributes = parseAttributes(p, leading, "__attribute__");
  Object.assign(definition, { constants });
  if (attributes) applyTagAttributes(type, attributes);
  if (attributes?.mode) {
    const sized = applyTypeAttributes(p, definition.error ? c.int : underlyingType(type, target), attributes);
    fixUnderlyingType(p, type, sized, attributes.offset);
  }
  // The constants are ints if they all fit one, and otherwise of the enum's own type (C23 6.7.3.3).
  if (fixed || definition.error || [...constants.values()].every((value) => fits(value, c.int, target))) return;
  const holder = underlyingType(type, target);
  for (const [name, value] of constants) {
    const constant = integer(wrap(value, holder, target), holder, p.offset);
    if (p.function) p.blocks.names.declare(name, { kind: "expression", value: constant });
    else scope.enumConstants.set(name, { kind: "integer", type: holder, value: constant.value });
  }
}
