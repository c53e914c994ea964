// Declarators: the pointers, arrays and parameter lists around a name (C23 6.7.7).
import { SourceError } from "../../support/errors.ts";
import { c } from "../constructors.ts";
import { spell } from "../spell.ts";
import { type CParameter, type CType, decay, isRecord } from "../types.ts";
import { applyCallAttributes, applyTypeAttributes, formed } from "./attributed-types.ts";
import {
  type Attributes,
  type CallAttributes,
  merge,
  mergeCalls,
  parseAttributes,
  startsAttributes,
} from "./attributes.ts";
import { parseInteger } from "./expressions.ts";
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

/** One step from the base type towards the declared one. */
type Step =
  | { readonly kind: "pointer"; readonly qualifiers: Qualifiers | undefined }
  | { readonly kind: "array"; readonly length: bigint | SourceError | undefined }
  | { readonly kind: "function"; readonly params: CParameter[]; readonly variadic: boolean; readonly isOld: boolean }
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
    // "^" makes one of Apple's block pointers.
    if (!p.accept("*") && !p.accept("^")) return;
    let qualifiers: Qualifiers | undefined;
    attributes = parseAttributes(p);
    while (p.token.kind === "qualifier") {
      qualifiers = parseQualifier(p, qualifiers);
      attributes = parseAttributes(p, attributes);
    }
    steps.push({ kind: "pointer", qualifiers });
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
  while (p.token.kind === "qualifier" || p.is("static")) p.next();
  let length: bigint | SourceError | undefined;
  if (p.is("*") && p.peek().text === "]") {
    length = p.error("an array of variable length has no fixed size");
    p.next();
  } else if (!p.is("]")) {
    length = parseInteger(p);
  }
  p.expect("]");
  return { kind: "array", length };
}

function parseParameters(p: Parser): Step {
  p.expect("(");
  const params: CParameter[] = [];
  if (p.accept(")")) return { kind: "function", params, variadic: false, isOld: !p.scope.isC23 };
  if (p.token.kind === "name" && !p.scope.typeNamed(p.token.text) && !startsType(p)) {
    const names = p.attempt(() => parseOldParameters(p));
    if (names) return { kind: "function", params: names, variadic: false, isOld: true };
  }

  let variadic = false;
  p.parameterLists.push(params);
  do {
    variadic = p.accept("...");
    if (!variadic) params.push(recallParameter(p) ?? parseParameter(p));
  } while (!variadic && p.accept(","));
  p.parameterLists.pop();
  if (!p.accept(")")) throw p.expected("',' or ')'");
  if (params.length === 1 && params[0].type.kind === "void" && !params[0].name && !variadic) params.pop();
  return { kind: "function", params, variadic, isOld: false };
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
  rememberParameter(p, param, p.index - start);
  return param;
}

/** Reads the attributes after a parameter's declarator, and gives the parameter. */
export function finishParameter(p: Parser, specifiers: Specifiers, declarator: Declarator): CParameter {
  const { name, steps } = declarator;
  // The outermost length of a parameter means nothing, and so need not be constant.
  if (steps.at(-1)?.kind === "array") steps[steps.length - 1] = { kind: "pointer", qualifiers: undefined };
  const { type, attributes } = declare(p, specifiers, declarator, parseAttributes(p));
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
    throw p.error(`a type cannot hold the name '${declarator.name}'`, declarator.offset);
  p.leave();
  return declare(p, specifiers, declarator, parseAttributes(p)).type;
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
