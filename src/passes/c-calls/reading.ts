// Reads a function or a call as C: from a header's declaration if there is one, and otherwise from its IR types.
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import { type KnownTypes, obviousCType } from "../../abi/from-ir.ts";
import type { Passing } from "../../abi/passing.ts";
import type { IrRange } from "../../abi/prototype.ts";
import { fieldsOf, transparentMember } from "../../abi/shapes.ts";
import { c } from "../../c/constructors.ts";
import type { CHeader } from "../../c/header.ts";
import { isSigned, resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import { type CCallingConvention, type CFunctionType, type CType, isInteger } from "../../c/types.ts";
import { haveSameShape } from "../../interop/functions/declare.ts";
import type { CallingConvention } from "../../ir/calling-conventions.ts";
import type { Type } from "../../ir/types.ts";
import { IrsmithError, UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { type Arrangement, isIrAggregate, TypeMatcher } from "./matching.ts";
import type { Site, WrittenValue } from "./site.ts";

/** An argument or result with its C type. */
export interface ReadValue extends WrittenValue {
  /** Before any default promotion. */
  readonly cType: CType;
  readonly arrangement: Arrangement;
  /** False for an integer that is only taken to be signed. */
  readonly isSignKnown: boolean;
}

export interface Reading {
  readonly site: Site;
  readonly result: ReadValue;
  readonly args: readonly ReadValue[];
  readonly lowered: Lowered;
}

/** The conventions that C functions can have. */
export const C_CONVENTIONS: Partial<Record<CallingConvention, CCallingConvention | "default">> = {
  ccc: "default",
  x86_stdcallcc: "stdcall",
  x86_fastcallcc: "fastcall",
  x86_thiscallcc: "thiscall",
  x86_vectorcallcc: "vectorcall",
  win64cc: "ms_abi",
  x86_64_sysvcc: "sysv_abi",
};

/** With one of these on a parameter, a function is lowered already or follows another language's convention. */
const FOREIGN_ATTRIBUTES = "inreg inalloca preallocated byref nest swiftself swifterror swiftasync sret".split(" ");
const NO_RECORDS: readonly CType[] = [];

export class SiteReader {
  private readonly target: Target;
  private readonly header: CHeader | undefined;
  private readonly matcher: TypeMatcher;
  private readonly known: KnownTypes = new Map();
  /** For each type that is or holds one, a struct named as Clang names unions, of which the header says nothing. */
  private readonly unknownUnions = new Map<Type, Type>();

  constructor(target: Target, header: CHeader | undefined) {
    this.target = target;
    this.header = header;
    this.matcher = new TypeMatcher(target);
  }

  /** Undefined for a site that is lowered already. Throws if it contradicts `declared`. */
  readAs(site: Site, declared: CFunctionType): Reading | undefined {
    const isMatch = site.fixedCount === declared.params.length && site.functionType.variadic === declared.variadic;
    const result = this.fromC(site.result, declared.returns);
    const fixed = isMatch ? declared.params.map(({ type }, index) => this.fromC(site.args[index], type)) : [];
    if (isMatch && result && fixed.every((value) => value !== undefined)) {
      const extras = site.args.slice(site.fixedCount).map((value) => this.fromIr(value));
      const types = fixed.map((value) => value.cType);
      const { variadic, callingConvention, regparm } = declared;
      const type = c.function(result.cType, types, { variadic, callingConvention, regparm });
      const reading = this.complete(site, type, result, [...fixed, ...extras]);
      if (site.convention === "ccc" || site.convention === reading.lowered.prototype.callingConvention) return reading;
      throw new UsageError(`it has the convention ${site.convention}, which the header does not give it`);
    }
    if (isLoweredAs(site, lower(declared, this.target, NO_RECORDS))) return undefined;
    throw new UsageError(
      `it contradicts the header's '${spell(declared)}': ${describeClash(site, declared, result, fixed)}`,
    );
  }

  /** Undefined for a site that is no C function's, or is lowered already. */
  read(site: Site): Reading | undefined {
    const convention = C_CONVENTIONS[site.convention];
    if (convention === undefined) return undefined;
    const values = [site.result, ...site.args];
    const hasAggregate = values.some(({ type, inMemory }) => isIrAggregate(type) && !inMemory);
    const foreign = FOREIGN_ATTRIBUTES.find((name) => site.args.some(({ attributes }) => attributes.has(name)));
    if (foreign === "inreg" || (foreign && !hasAggregate) || site.result.attributes.has("inreg")) return undefined;
    if (foreign) throw new UsageError(`it passes a struct beside a parameter marked ${foreign}, which C does not have`);

    try {
      const [result, ...args] = values.map((value) => this.fromIr(value));
      const types = args.slice(0, site.fixedCount).map((value) => value.cType);
      const callingConvention = convention === "default" ? undefined : convention;
      const type = c.function(result.cType, types, { variadic: site.functionType.variadic, callingConvention });
      return this.checkMemoryForms(this.complete(site, type, result, args));
    } catch (error) {
      // With a type that C lacks and no struct, it is some other language's function, and needs nothing.
      const isUnlikeC = !hasAggregate && !values.some(({ inMemory }) => inMemory);
      if (error instanceof IrsmithError && isUnlikeC) return undefined;
      throw error;
    }
  }

  private complete(site: Site, type: CFunctionType, result: ReadValue, args: readonly ReadValue[]): Reading {
    const extras = args.slice(site.fixedCount).map((value) => value.cType);
    return {
      site,
      result,
      args,
      lowered: lower(type, this.target, NO_RECORDS, extras.length > 0 ? extras : undefined),
    };
  }

  /** A `byval` or `sret` where C has none may be a mistake, or a C++ class that has to stay in memory. */
  private checkMemoryForms(reading: Reading): Reading {
    const { result, args } = reading.lowered.classification;
    const isDoubtful = (value: ReadValue, passing: Passing) =>
      value.inMemory && !staysInMemory(passing, value === reading.result);
    const isOnStack = this.target.arch === "i686";
    const doubtful = isDoubtful(reading.result, result)
      ? reading.result
      : reading.args.find((value, index) => !isOnStack && isDoubtful(value, args[index]));
    if (doubtful === undefined) return reading;
    const form = doubtful === reading.result ? "sret" : "byval";
    throw new UsageError(
      `it has ${form}(${doubtful.type}), but C does not pass such a struct that way. Declare it in a header`,
    );
  }

  private fromC(value: WrittenValue, declared: CType): ReadValue | undefined {
    const member = transparentMember(resolveType(declared, this.target), this.target);
    const cType = isIrAggregate(value.type) ? declared : member;
    const arrangement = this.matcher.match(value.type, cType);
    if (arrangement === undefined || (value.inMemory && arrangement !== "same")) return undefined;
    // Some targets sign-extend an `unsigned int`, so only narrower integers show their sign.
    if (value.type.kind === "integer" && value.type.bits < 32 && isInteger(cType)) {
      const opposite = isSigned(cType, this.target) ? "zeroext" : "signext";
      if (value.attributes.has(opposite)) {
        throw new UsageError(`it contradicts the header: it has ${opposite} on a '${spell(cType)}'`);
      }
    }
    return { ...value, cType, arrangement, isSignKnown: true };
  }

  private fromIr(value: WrittenValue): ReadValue {
    const { type, attributes } = value;
    this.learnStructsIn(type);
    const union = this.unknownUnions.get(type);
    if (union && !value.inMemory) {
      throw new UsageError(`${union} is a union, whose other members its IR type does not show. Define it in a header`);
    }
    const obvious = obviousCType(type, this.target, this.known);
    if (obvious === undefined) throw new UsageError(`C has no type like ${type}. Declare the function in a header`);
    if (obvious.kind === "integer") {
      const isSignKnown = attributes.has("signext") || attributes.has("zeroext");
      const cType = { ...obvious, signed: !attributes.has("zeroext") };
      return { ...value, cType, arrangement: "same", isSignKnown };
    }
    // An IR array is passed by value, where C's would become a pointer.
    const cType = obvious.kind === "array" ? c.struct(undefined, { elements: obvious }) : obvious;
    const arrangement = this.matcher.match(type, obvious);
    if (arrangement === undefined) throw new UsageError(`C has no type that is laid out like ${type}`);
    return { ...value, cType, arrangement, isSignKnown: true };
  }

  /** Gives each named struct within a type the C type that the header has for it. */
  private learnStructsIn(type: Type): void {
    if (!isIrAggregate(type) || this.known.has(type)) return;
    const name = type.kind === "struct" ? type.name : undefined;
    const meaning = name === undefined ? undefined : this.meaningOf(type, name);
    if (meaning) {
      this.known.set(type, meaning);
      return;
    }
    for (const part of type.parts) this.learnStructsIn(part);
    const union = name?.startsWith("union.")
      ? type
      : type.parts.map((part) => this.unknownUnions.get(part)).find(Boolean);
    if (union) this.unknownUnions.set(type, union);
    obviousCType(type, this.target, this.known);
  }

  private meaningOf(type: Type, name: string): CType | undefined {
    const tag = name.replace(/^(struct|union)\./, "");
    const namesake = this.header?.tags.get(tag) ?? this.header?.typedefs.get(tag);
    if (namesake && fieldsOf(namesake).length > 0 && this.matcher.match(type, namesake)) return namesake;
    const meanings = this.matcher.meanings.get(type) ?? [];
    if (meanings.length > 1 && meanings.some((other) => other.kind !== meanings[0].kind)) {
      throw new UsageError(`${type} matches both '${spell(meanings[0])}' and '${spell(meanings[1])}' in the header`);
    }
    return meanings[0];
  }
}

function staysInMemory(passing: Passing, isResult: boolean): boolean {
  return passing.kind === "indirect" && (isResult || passing.byval);
}

/** Whether a site has a lowered prototype's types, with objects in memory where that has them. */
function isLoweredAs({ functionType, attributes }: Site, { prototype }: Lowered): boolean {
  const inMemoryAlike = prototype.params.every(({ attributes: wanted }, index) => {
    const set = attributes.param(index);
    return set.has("byval") === (wanted.byval !== undefined) && set.has("sret") === (wanted.sret !== undefined);
  });
  return inMemoryAlike && haveSameShape(functionType, prototype.type);
}

function describeClash(
  site: Site,
  declared: CFunctionType,
  result: ReadValue | undefined,
  fixed: readonly (ReadValue | undefined)[],
): string {
  const { params, returns, variadic } = declared;
  if (site.functionType.variadic !== variadic) return `it is ${variadic ? "not " : ""}variadic`;
  if (site.fixedCount !== params.length)
    return `it has ${site.fixedCount} parameter${site.fixedCount === 1 ? "" : "s"}, and not ${params.length}`;
  if (result === undefined) return `its result is ${site.result.type}, and not '${spell(returns)}'`;
  const index = fixed.indexOf(undefined);
  return `parameter ${index + 1} is ${site.args[index].type}, and not '${spell(params[index].type)}'`;
}

/** Whether a value is already written as the convention passes it, but for attributes such as `signext`. */
export function isAsWritten({ lowered }: Reading, value: ReadValue, passing: Passing, range?: IrRange): boolean {
  if (value.arrangement !== "same") return false;
  if (value.inMemory) return staysInMemory(passing, range === undefined);
  if (passing.kind === "indirect" || passing.kind === "inalloca" || (passing.kind === "direct" && passing.offset > 0))
    return false;
  if (range === undefined) return haveSameShape(lowered.prototype.result.type, value.type);
  const isSingle = range.count === 1 && range.padding === undefined;
  return isSingle && haveSameShape(lowered.prototype.params[range.first].type, value.type);
}

/** Whether only attributes have to be added. */
export function keepsItsTypes(reading: Reading): boolean {
  const { classification, prototype } = reading.lowered;
  return (
    isAsWritten(reading, reading.result, classification.result) &&
    reading.args.every((value, index) =>
      isAsWritten(reading, value, classification.args[index], prototype.ranges[index]),
    )
  );
}
