// The inputs of the classifiers in targets/, and the helpers with which they build their results.
import { alignOf, naturalAlignOf } from "../c/layout.ts";
import { isSigned, type ResolvedType } from "../c/resolve.ts";
import type { CType } from "../c/types.ts";
import type { CallingConvention } from "../ir/calling-conventions.ts";
import type { StructType, Type } from "../ir/types.ts";
import type { Target } from "../target/target.ts";
import { losesData } from "./data-bytes.ts";
import { valueType } from "./ir-types.ts";
import type { DirectPassing, ExtendPassing, IgnorePassing, IndirectPassing, Passing } from "./passing.ts";
import { isNarrowInteger, transparentMember } from "./shapes.ts";

/** One call, with its types resolved and promoted, and hidden arguments made plain. */
export interface Call {
  readonly target: Target;
  readonly convention: CallingConvention;
  readonly regparm: number | undefined;
  readonly result: ResolvedType;
  readonly args: readonly ResolvedType[];
  /** How many of `args` come before the `...`. */
  readonly fixedCount: number;
  readonly variadic: boolean;
  isNonCopyable(type: CType): boolean;
}

export interface Classified {
  readonly result: Passing;
  readonly args: readonly Passing[];
  readonly inallocaFrame?: StructType;
}

export type Classifier = (call: Call) => Classified;

type DirectOptions = Partial<Pick<DirectPassing, "offset" | "flatten" | "inreg" | "noext" | "alignStack">>;
type IndirectOptions = Partial<Pick<IndirectPassing, "align" | "byval" | "realign" | "inreg" | "inPlace">>;

/** Most conventions look into a transparent union only among the arguments; the longer names are the exceptions. */
type Role = "result" | "argument" | "transparent result" | "opaque argument";

/** A value to classify. Its methods make the answers. */
export class Subject {
  readonly target: Target;
  /** The type that the rules look at: for a transparent union, where it counts, its first member. */
  readonly type: ResolvedType;
  /** The type that is passed. */
  readonly declared: ResolvedType;
  readonly isResult: boolean;

  constructor(declared: ResolvedType, target: Target, role: Role) {
    this.target = target;
    this.declared = declared;
    this.type = role === "argument" || role === "transparent result" ? transparentMember(declared, target) : declared;
    this.isResult = role.endsWith("result");
  }

  /** A typedef's alignment does not count in a call, except on the member of a transparent union. */
  get align(): number {
    return (this.type === this.declared ? naturalAlignOf : alignOf)(this.type, this.target);
  }

  ignore(reason: string): IgnorePassing {
    return { kind: "ignore", type: this.declared, reason };
  }

  coerce(irType: Type, reason: string, options: DirectOptions = {}): DirectPassing {
    const { offset = 0, inreg = false, noext = false, alignStack } = options;
    const flatten = (options.flatten ?? true) && irType.kind === "struct" && !this.isResult;
    return { kind: "direct", type: this.declared, irType, offset, flatten, inreg, noext, alignStack, reason };
  }

  /** As its own IR type. */
  direct(reason: string, options?: DirectOptions): DirectPassing {
    return this.coerce(valueType(this.declared, this.target), reason, options);
  }

  /** As its own IR type, unless that would lose bytes of a union: then as `whole`. */
  directOr(whole: () => Type, reason: string, options?: DirectOptions): DirectPassing {
    const passing = this.direct(reason, options);
    if (!losesData(this.declared, passing.irType, this.target)) return passing;
    return this.coerce(whole(), `${reason}, ${WHOLE_UNION}`, options);
  }

  extend(reason: string, options: { signed?: boolean; inreg?: boolean } = {}): ExtendPassing {
    const { signed = isSigned(this.type, this.target), inreg = false } = options;
    return { kind: "extend", type: this.declared, irType: valueType(this.type, this.target), signed, inreg, reason };
  }

  /** As itself, and extended if it is an integer narrower than `bits`. */
  scalar(bits = 32, inreg = false): Passing {
    if (isNarrowInteger(this.type, this.target, bits)) return this.extend(`integer under ${bits} bits`, { inreg });
    return this.direct(this.type.kind === "vector" ? "vector" : "scalar", { inreg });
  }

  indirect(reason: string, options: IndirectOptions = {}): IndirectPassing {
    const { align = this.align, realign = false, inreg = false, inPlace = false } = options;
    const byval = options.byval === true && !this.isResult;
    return { kind: "indirect", type: this.declared, align, byval, realign, inreg, inPlace, reason };
  }

  /** Itanium C++ ABI, 3.1.2.3 and 3.1.3.1. */
  nonCopyable(inreg = false): IndirectPassing {
    return this.indirect(NON_COPYABLE, { inreg, inPlace: true });
  }
}

/** The reason for a type other than Clang's, which would leave some of a union's bytes behind. */
export const WHOLE_UNION = "widened to carry every member of a union";

export const NON_COPYABLE = "cannot be copied bit by bit";

/** Applies a rule to the result, unless it is one that every target treats alike. */
export function classifyResult(call: Call, rule: (value: Subject) => Passing): Passing {
  const value = new Subject(call.result, call.target, "result");
  if (call.result.kind === "void") return value.ignore("no result");
  return call.isNonCopyable(call.result) ? value.nonCopyable() : rule(value);
}

/** Applies a rule to each argument that can be copied, for targets whose rules count no registers. */
export function classifyArguments(call: Call, rule: (value: Subject) => Passing): Passing[] {
  return call.args.map((type) => {
    const value = new Subject(type, call.target, "argument");
    return call.isNonCopyable(type) ? value.nonCopyable() : rule(value);
  });
}
