// Declarators: the pointers, arrays and parameter lists around a name (C23 6.7.7).
import { SourceError } from "../../support/errors.ts";
import { convert, quoted, rvalue, sizeType } from "../check/conversions.ts";
import { checkSpecifiers } from "../check/specifiers.ts";
import { isComplete } from "../constraints.ts";
import { c } from "../constructors.ts";
import { sizeOf } from "../layout.ts";
import { spell } from "../spell.ts";
import type { VariableLength } from "../syntax/tree.ts";
import { type CParameter, type CType, decay, isInteger, isRecord } from "../types.ts";
import { applyCallAttributes, applyTypeAttributes, formed } from "./attributed-types.ts";
import {
  type Attributes,
  type CallAttributes,
  merge,
  mergeCalls,
  parseAttributes,
  startsAttributes,
} from "./attributes.ts";
import type { Parameters } from "./bodies.ts";
import { integerOf, tolerantly } from "./constants.ts";
import { parseAssignment } from "./expressions.ts";
import { MAX_NESTING, type Parser, unsupportedType } from "./parser.ts";
import {
  applyQualifiers,
  parseQualifier,
  parseSpecifiers,
  type Qualifiers,
  type Specifiers,
  startsType,
} from "./specifiers.ts";
import { recallParameter, rememberParameter } from "./spellings.ts";

/** What one of Apple's blocks, written with "^", points to. It is an object, so it cannot be called as a function is. */
export const BLOCK_LITERAL = c.struct("__block_literal");

type ArrayLength = bigint | VariableLength | SourceError | undefined;

/** One step from the base type towards the declared one. */
type Step =
  | { readonly kind: "pointer"; readonly qualifiers: Qualifiers | undefined }
  | { readonly kind: "block"; readonly qualifiers: Qualifiers | undefined }
  | { readonly kind: "array"; readonly length: ArrayLength; readonly qualifiers: Qualifiers | undefined }
  | ({ readonly kind: "function"; readonly variadic: boolean; readonly isOld: boolean } & Parameters)
  | { readonly kind: "attributes"; readonly attributes: Attributes };

export interface Declarator {
  name: string | undefined;
  /** Where the name is, or would be. */
  offset: number;
  /** In the order in which they apply to the base type. */
  readonly steps: Step[];
}

/** A declarator's type, and all the attributes of its declaration. */
export interface Declared {
  readonly type: CType;
  readonly attributes: Attributes | undefined;
}

/** Reads a declarator, with or without a name. */
export function parseDeclarator(p: Parser, isNameRequired: boolean): Declarator {
  const declarator: Declarator = { name: undefined, offset: p.offset, steps: [] };
  readSteps(p, declarator, isNameRequired);
  if (declarator.steps.length > MAX_NESTING) throw p.tooDeep(declarator.offset);
  return declarator;
}

/** The parameters of the function that a declarator declares, unless its type comes from a typedef. */
export function parametersOf({ steps }: Declarator): Parameters | undefined {
  const last = steps.findLast((step) => step.kind !== "attributes");
  return last?.kind === "function" ? last : undefined;
}

function readSteps(p: Parser, declarator: Declarator, isNameRequired: boolean): void {
  const { steps } = declarator;
  p.enter();
  readPointers(p, steps);
  const suffixesAt = steps.length;
  declarator.offset = p.offset;
  if (p.token.kind === "name") {
    declarator.name = p.next().text;
  } else if (p.is("(") && (isNameRequired || isGrouping(p))) {
    p.next();
    readSteps(p, declarator, isNameRequired);
    p.expect(")");
  } else if (isNameRequired) {
    throw p.expected("a name");
  }

  // Suffixes bind tighter than the pointers before them and looser than what was in parentheses, the last one first.
  while (steps.length <= MAX_NESTING) {
    if (p.is("(")) {
      insert(steps, suffixesAt, parseParameters(p));
    } else if (!p.is("[")) {
      break;
    } else if (startsAttributes(p)) {
      const attributes = parseAttributes(p);
      if (attributes) steps.push({ kind: "attributes", attributes });
    } else {
      insert(steps, suffixesAt, parseArraySuffix(p));
    }
  }
  p.leave();
}

function insert(steps: Step[], index: number, step: Step): void {
  if (index === steps.length) steps.push(step);
  else steps.splice(index, 0, step);
}

function readPointers(p: Parser, steps: Step[]): void {
  let attributes = parseAttributes(p);
  for (;;) {
    if (attributes) steps.push({ kind: "attributes", attributes });
    const kind = p.accept("*") ? "pointer" : p.accept("^") && "block";
    if (!kind) return;
    let qualifiers: Qualifiers | undefined;
    attributes = parseAttributes(p);
    while (p.token.kind === "qualifier") {
      qualifiers = parseQualifier(p, qualifiers);
      attributes = parseAttributes(p, attributes);
    }
    steps.push({ kind, qualifiers });
  }
}

/** Where the name may be left out: whether the "(" under the cursor groups a declarator, or opens parameters. */
function isGrouping(p: Parser): boolean {
  let groups = false;
  p.attempt(() => {
    p.next();
    while (p.token.kind === "attribute") {
      if (["__attribute__", "__declspec"].includes(p.next().text)) p.skip();
    }
    groups = !p.is(")") && !p.is("...") && p.token.kind !== "storage" && !startsAttributes(p) && !startsType(p);
    return undefined;
  });
  return groups;
}

function parseArraySuffix(p: Parser): Step {
  p.expect("[");
  let qualifiers: Qualifiers | undefined;
  while (p.token.kind === "qualifier" || p.is("static")) {
    if (p.parameterLists.length === 0) throw p.error(`only a parameter can have '${p.token.text}' in its brackets`);
    if (!p.accept("static") && !p.accept("_Atomic")) qualifiers = parseQualifier(p, qualifiers);
  }
  let length: ArrayLength;
  if (p.is("*") && p.peek().text === "]") {
    if (p.parameterLists.length === 0) throw p.error("only a parameter can have the length [*]");
    length = { expression: undefined };
    p.next();
  } else if (!p.is("]")) {
    length = tolerantly(p, () => parseLength(p));
  }
  p.expect("]");
  return { kind: "array", length, qualifiers };
}

function parseLength(p: Parser): bigint | VariableLength {
  const { offset } = p;
  const value = rvalue(p, parseAssignment(p));
  if (!isInteger(value.type)) throw p.error(`a length must be an integer, but this is ${quoted(value)}`, offset);
  const known = integerOf(p, value);
  if (known !== undefined) return known;
  if (!p.function && p.parameterLists.length === 0) throw p.error("this is not an integer constant", offset);
  const length = { expression: convert(p, value, sizeType(p)) };
  p.lengths.push({ kind: "set length", type: c.void, offset, length });
  return length;
}

function parseParameters(p: Parser): Step {
  p.expect("(");
  const params: CParameter[] = [];
  if (p.accept(")")) return { kind: "function", params, variadic: false, isOld: !p.scope.isC23, lengths: [] };
  if (p.token.kind === "name" && !p.typeNamed(p.token.text) && !startsType(p)) {
    const names = p.attempt(() => parseOldParameters(p));
    if (names) return { kind: "function", params: names, variadic: false, isOld: true, lengths: [] };
  }

  let variadic = false;
  const mark = p.lengths.length;
  p.parameterLists.push(params);
  do {
    variadic = p.accept("...");
    if (!variadic) params.push((p.blocks.depth === 0 && recallParameter(p)) || parseParameter(p));
  } while (!variadic && p.accept(","));
  p.parameterLists.pop();
  if (!p.accept(")")) throw p.expected("',' or ')'");
  if (params.length === 1 && params[0].type.kind === "void" && !params[0].name && !variadic) {
    const { type } = params.pop() as CParameter;
    if (type.const || type.volatile) throw p.error("a lone void among parameters cannot be qualified");
  }
  if (p.isStrict) checkDistinct(p, params);
  return { kind: "function", params, variadic, isOld: false, lengths: p.takeLengths(mark) };
}

function checkDistinct(p: Parser, params: readonly CParameter[]): void {
  const names = new Set<string | undefined>();
  for (const { name } of params) {
    if (name !== undefined && names.has(name)) throw p.error(`there are two parameters named '${name}'`);
    names.add(name);
  }
}

/** The names of a K&R definition, which are `int` until declared otherwise. */
function parseOldParameters(p: Parser): CParameter[] | undefined {
  const params: CParameter[] = [];
  do {
    if (p.token.kind !== "name") return undefined;
    params.push({ name: p.next().text, type: c.int });
  } while (p.accept(","));
  const isDefinition = p.accept(")") && (p.is("{") || p.is("register") || (startsType(p) && !startsAttributes(p)));
  return isDefinition ? params : undefined;
}

function parseParameter(p: Parser): CParameter {
  const start = p.index;
  const specifiers = parseSpecifiers(p);
  if (specifiers.storage && specifiers.storage !== "register")
    throw p.error(`a parameter cannot be ${specifiers.storage}`);
  const param = finishParameter(p, specifiers, parseDeclarator(p, false));
  if (p.blocks.depth === 0) rememberParameter(p, param, p.index - start);
  return param;
}

/** Reads the attributes after a parameter's declarator, and gives the parameter. */
export function finishParameter(p: Parser, specifiers: Specifiers, declarator: Declarator): CParameter {
  const { name, steps } = declarator;
  // The outermost length of a parameter means nothing, and so need not be constant.
  const outermost = steps.at(-1);
  if (outermost?.kind === "array") steps[steps.length - 1] = { kind: "pointer", qualifiers: outermost.qualifiers };
  const { type, attributes } = declare(p, specifiers, declarator, parseAttributes(p));
  checkSpecifiers(p, specifiers, "parameter", type, declarator.offset);
  const param = { name, type: decay(type) };
  if (!attributes) return param;
  const { call, passObjectSize, dynamicObjectSize } = attributes;
  const nonnull = call?.nonnull?.includes(0) && param.type.kind === "pointer" ? true : undefined;
  return { ...param, nonnull, passObjectSize, dynamicObjectSize };
}

/** Reads a type with no name in it, as in a cast. */
export function parseTypeName(p: Parser): CType {
  p.enter();
  const specifiers = parseSpecifiers(p);
  const declarator = parseDeclarator(p, false);
  if (declarator.name !== undefined)
    throw p.error(`a type name cannot declare the identifier '${declarator.name}'`, declarator.offset);
  p.leave();
  const { type } = declare(p, specifiers, declarator, parseAttributes(p));
  checkSpecifiers(p, specifiers, "type name", type, declarator.offset);
  return type;
}

/** Works out the type of a declarator, given the attributes that follow it. */
export function declare(p: Parser, specifiers: Specifiers, declarator: Declarator, trailing?: Attributes): Declared {
  const { steps, offset } = declarator;
  let attributes = merge(specifiers.attributes, trailing);
  // A convention written outside the declarator belongs to the function nearest the name.
  let nearest = attributes?.call;
  let pending: CallAttributes | undefined;
  let { type } = specifiers;

  for (const step of steps) {
    if (step.kind === "attributes") {
      const { call, ...rest } = step.attributes;
      attributes = merge(attributes, rest);
      const applied = call && applyCallAttributes(type, call);
      if (applied) type = applied;
      else if (call) pending = mergeCalls(pending, call);
      continue;
    }
    type = applyStep(p, type, step, offset);
    if (pending && step.kind === "function") {
      type = applyCallAttributes(type, pending) ?? type;
      pending = undefined;
    }
  }
  if (pending) {
    nearest = mergeCalls(nearest, pending);
    attributes = merge(attributes, { offset, call: pending });
  }
  // On a pointer, a bare nonnull speaks of the pointer itself.
  if (nearest?.nonnull?.includes(0) && type.kind !== "function") nearest = { ...nearest, nonnull: undefined };
  if (nearest) type = applyCallAttributes(type, nearest) ?? type;
  if (attributes) type = applyTypeAttributes(p, type, attributes);
  return { type: attributes && type.kind === "function" ? formed(p, type, offset) : type, attributes };
}

function applyStep(p: Parser, type: CType, step: Exclude<Step, { kind: "attributes" }>, offset: number): CType {
  if (step.kind === "block") return applyStep(p, BLOCK_LITERAL, { ...step, kind: "pointer" }, offset);
  if (step.kind === "pointer") {
    if (type.kind === "unsupported" && p.scope.outOfReach.has(type.error)) return type;
    let pointer = p.scope.pointerTypes.get(type);
    if (!pointer) {
      pointer = { kind: "pointer", pointee: type };
      p.scope.pointerTypes.set(type, pointer);
    }
    return step.qualifiers ? applyQualifiers(p, pointer, step.qualifiers, offset) : pointer;
  }
  if (step.kind === "function") {
    const signature: CType = { kind: "function", returns: type, params: step.params, variadic: step.variadic };
    return formed(p, step.isOld ? { ...signature, noPrototype: true } : signature, offset);
  }
  if (step.length instanceof SourceError) {
    const element = unsupportedType(spell(type), step.length);
    return { kind: "array", element, length: 1 };
  }
  if (typeof step.length === "object") {
    return checkDepth(
      p,
      formed(p, { kind: "array", element: type, length: undefined, variableLength: step.length }, offset),
      offset,
    );
  }
  if (
    p.isStrict &&
    type.typedefAlign !== undefined &&
    isComplete(type) &&
    sizeOf(type, p.target) % type.typedefAlign !== 0
  ) {
    throw p.error(`an array cannot hold '${spell(type)}', whose size is not a multiple of its alignment`, offset);
  }
  const length = step.length === undefined ? undefined : Number(step.length);
  return checkDepth(p, formed(p, { kind: "array", element: type, length }, offset), offset);
}

/** How many arrays, atomics and records lie one inside another in `type`. */
export function depthOf(p: Parser, type: CType): number {
  let depth = 0;
  let inner = type;
  for (; inner.kind === "array" || inner.kind === "atomic"; depth++) {
    inner = inner.kind === "array" ? inner.element : inner.value;
  }
  return depth + (isRecord(inner) ? (p.scope.depths.get(inner.definition) ?? 0) : 0);
}

/** Refuses a type so deep that laying it out could exhaust the stack. */
export function checkDepth(p: Parser, type: CType, offset: number): CType {
  if (depthOf(p, type) > MAX_NESTING) throw p.tooDeep(offset);
  return type;
}
