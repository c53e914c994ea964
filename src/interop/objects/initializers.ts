// Gives an object its first value, from another object, from members by name or in order, or from a user's code.

import {
  copyBytes,
  type Place,
  refuse,
  storeScalar,
  storeValue,
  targetOf,
  temporary,
  withoutAtomic,
  zeroBytes,
} from "../../abi/emit/memory.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import { sharedTemporary } from "../../abi/emit/temporaries.ts";
import { fieldsOf } from "../../abi/shapes.ts";
import type { Builder } from "../../build/builder.ts";
import { NEVER, refuseAsync } from "../../build/core.ts";
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { namedMembers } from "../../c/members.ts";
import { isSigned } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import { type CType, isRecord } from "../../c/types.ts";
import { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import type { Target } from "../../target/target.ts";
import {
  CInitializer,
  type CInput,
  CTypedValue,
  isObjectType,
  mismatch,
  named,
  type Subject,
  toScalar,
  usedBy,
} from "./inputs.ts";
import { layoutDifference } from "./ir-structs.ts";
import { macroNamesOf } from "./macro-names.ts";
import { CObject } from "./object.ts";
import { leavesObject, type Route, routeTo } from "./paths.ts";
import { characterBits, codeUnits } from "./strings.ts";

/** A member that an initialiser sets. */
export interface GivenMember {
  readonly route: Route;
  readonly input: CInput;
  readonly subject: Subject;
}

/** Whether an input emits the code that fills an object. */
export function buildsInPlace(input: CInput): input is CInitializer | ((object: CObject) => unknown) {
  return typeof input === "function" || input instanceof CInitializer;
}

function isPlainObject(input: CInput): input is Readonly<Record<string, CInput>> {
  if (typeof input !== "object" || input === null) return false;
  // An object from another realm, as under Jest, has another Object.prototype.
  const prototype = Object.getPrototypeOf(input);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Whether some part of an input passes a test. */
export function hasPart(input: CInput, test: (part: CInput) => boolean): boolean {
  if (input instanceof Value) return false;
  if (input instanceof CTypedValue) return hasPart(input.input, test);
  const parts: readonly CInput[] | undefined =
    Array.isArray(input) || isPlainObject(input) ? Object.values(input) : undefined;
  return parts ? parts.some((part) => hasPart(part, test)) : test(input);
}

/** Whether using an input runs code of the user's. */
export function hasCustomCode(input: CInput): boolean {
  return hasPart(input, buildsInPlace);
}

/** The initialiser macro that a string names, for a type that has no other use for a string. */
export function initializerNamed(b: Builder, input: CInput, type: CType): CInitializer | undefined {
  if (typeof input !== "string" || type.kind === "pointer") return undefined;
  if (type.kind === "array" && characterBits(type.element, targetOf(b))) return undefined;
  if (type.kind === "union" && type.definition.transparent) return undefined;
  for (const names of macroNamesOf(b.module)) {
    const found = names.initializer(input);
    if (found) return found;
  }
  return undefined;
}

/** The object that an input is already, if it is one of this type. */
export function existingPlace(b: Builder, input: CInput, type: CType, subject: Subject): Place | undefined {
  const target = targetOf(b);
  if (input instanceof CTypedValue && isSameType(input.type, type, target)) {
    return existingPlace(b, input.input, type, subject);
  }
  const isUsable = input instanceof CObject && type.kind !== "atomic" && !input.bitRange;
  return isUsable && isSameType(input.type, type, target) ? usedBy(b, input, subject).place : undefined;
}

/** Memory that holds the input, which must not be written to. */
export function toPlace(b: Builder, input: CInput, type: CType, subject: Subject): Place {
  const existing = existingPlace(b, input, type, subject);
  if (existing) return existing;
  const place = (hasCustomCode(input) ? temporary : sharedTemporary)(b, type);
  initialize(b, place, type, input, subject);
  return place;
}

/** Gives fresh memory its first value. */
export function initialize(b: Builder, place: Place, written: CType, given: CInput, subject: Subject): void {
  const target = targetOf(b);
  const type = withoutAtomic(written);
  const size = sizeOf(type, target);
  if (given === NEVER) return;
  const input = initializerNamed(b, given, type) ?? given;
  // Atomic comparisons see the padding that `_Atomic` adds.
  if (written !== type && sizeOf(written, target) > size) zeroBytes(b, place, sizeOf(written, target));

  if (typeof input === "function") {
    refuseAsync(b, input(new CObject(b, type, place)));
  } else if (input instanceof CInitializer) {
    input.emit(new CObject(b, type, place));
  } else if (!isObjectType(type)) {
    storeScalar(b, place, type, toScalar(b, input, type, subject));
  } else if (input instanceof CTypedValue && isSameType(withoutAtomic(input.type), type, target)) {
    initialize(b, place, type, input.input, subject);
  } else if (input instanceof CObject && isSameType(withoutAtomic(input.type), type, target)) {
    copyBytes(b, place, (usedBy(b, input, subject).read() as CObject).place, size);
  } else if (isAggregateValue(input) && type.kind !== "va_list") {
    checkSameLayout(b, input, type, subject);
    storeValue(b, input, place);
  } else {
    const members = membersGiven(b, input, type, subject);
    zeroBytes(b, place, size);
    const object = new CObject(b, type, place);
    for (const member of members) initializeMember(object, member);
  }
}

export function isAggregateValue(input: CInput): input is Value {
  return input instanceof Value && (input.type.kind === "struct" || input.type.kind === "array");
}

export function checkSameLayout(b: Builder, value: Value, type: CType, subject: Subject): void {
  const difference = layoutDifference(value.type, type, targetOf(b));
  if (difference) mismatch(b, value, type, subject, `Their layouts differ: ${difference}`);
}

function initializeMember(object: CObject, { route, input, subject }: GivenMember): void {
  const member = route.steps.reduce((outer, step) => outer.follow(step), object);
  if (member.bitRange) member.write(input, subject);
  else initialize(member.builder, member.place, member.type, input, subject);
}

/** The members that a string, a list or a plain object sets. */
export function membersGiven(b: Builder, input: CInput, type: CType, subject: Subject): GivenMember[] {
  return pathsGiven(b, input, type, subject).map(([path, value]) => ({
    route: routeWithin(b, type, path, subject),
    input: value,
    subject: () => `${named(subject)}, at '${path}',`,
  }));
}

/** The elements that a string stands for in an array of characters. */
export function charactersOf(input: CInput, type: CType, target: Target): number[] | undefined {
  if (typeof input !== "string" || type.kind !== "array") return undefined;
  const bits = characterBits(type.element, target);
  if (bits === undefined) return undefined;
  const spare = isSigned(type.element, target) ? 32 - bits : 0;
  return codeUnits(input, bits).map((unit) => (unit << spare) >> spare);
}

function pathsGiven(b: Builder, given: CInput, type: CType, subject: Subject): [string, CInput][] {
  const target = targetOf(b);
  const input = charactersOf(given, type, target) ?? given;
  if (Array.isArray(input) && type.kind !== "va_list") {
    const paths = pathsInOrder(type, input.length, target);
    if (paths.length < input.length) {
      refuse(b, `${named(subject)} has ${input.length} values, but '${spell(type)}' takes ${paths.length} in a list`);
    }
    return Array.from(input, (value, index) => [paths[index], value]);
  }
  if (isPlainObject(input) && type.kind !== "va_list") return Object.entries(input);
  const first = type.kind === "union" && type.definition.transparent ? fieldsOf(type)[0]?.name : undefined;
  if (first !== undefined) return [[first, input]];
  const isPointer = input instanceof Value && input.type.kind === "pointer";
  return mismatch(b, input, type, subject, isPointer ? "For the object at an address, use object" : undefined);
}

function routeWithin(b: Builder, type: CType, path: string, subject: Subject): Route {
  let route: Route;
  try {
    route = routeTo(type, path, b.module);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const [name] = path.split(/[.[]|->/);
    const known = isRecord(type) ? namedMembers(type, targetOf(b)) : undefined;
    if (!known || known.has(name)) refuse(b, error.message.replace(/\.$/, ""));
    const hint = didYouMean(name, known.keys()).replace(" ", ". ");
    refuse(b, `${named(subject)} sets '${name}', which '${spell(type)}' does not have${hint}`);
  }
  if (route.steps.some((step) => step.kind === "dereference")) {
    refuse(b, `${named(subject)} sets '${path}', which is behind a pointer, and so not part of '${spell(type)}'`);
  }
  const [first] = route.steps;
  if (first.type.kind !== "array" && leavesObject(type, first, targetOf(b))) {
    refuse(b, `${named(subject)} sets '${path}', which lies past the end of '${spell(type)}'`);
  }
  return route;
}

/** What a list initialises: elements, or members up to the first anonymous one. */
function pathsInOrder(type: CType, count: number, target: Target): string[] {
  if (type.kind === "array") return Array.from({ length: Math.min(count, type.length ?? 0) }, (_, at) => `[${at}]`);
  if (!isRecord(type)) return ["real", "imag"];
  const paths: string[] = [];
  for (const { name, bits } of recordLayout(type, target).fields) {
    if (name !== undefined) paths.push(name);
    else if (bits === undefined) break;
  }
  return type.kind === "union" ? paths.slice(0, 1) : paths;
}
