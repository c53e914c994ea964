// How a C function is called on a target, as plain data. The kinds are Clang's, which compiler engineers know.
import type { CFunctionType, CType } from "../c/types.ts";
import type { CallingConvention } from "../ir/calling-conventions.ts";
import type { StructType, Type } from "../ir/types.ts";

/** How the result and each argument of a C function are passed. `classify` returns one. */
export interface Classification {
  /** The signature that was classified. */
  readonly type: CFunctionType;
  /** LLVM's calling convention; "ccc" where the signature names none, or one that the target ignores. */
  readonly callingConvention: CallingConvention;
  /** The result. An indirect one is written through a first, `sret` parameter. */
  readonly result: Passing;
  /** The parameters, followed by the variadic arguments of one call. */
  readonly args: readonly Passing[];
  /** How many of `args` belong to the IR function type. */
  readonly fixedCount: number;
  /** Whether the IR function type ends in `...`. */
  readonly variadic: boolean;
  /** The packed struct that holds the "inalloca" values, if any. Its address is the last IR argument. */
  readonly inallocaFrame?: StructType;
}

/** How one argument or result is passed. Distinguish the cases by `kind`. */
export type Passing =
  | IgnorePassing
  | DirectPassing
  | ExtendPassing
  | IndirectPassing
  | ExpandPassing
  | CoerceAndExpandPassing
  | InallocaPassing;

/** The properties common to all kinds of `Passing`. */
export interface PassingBase {
  /** The C type that is passed: after decay and any default promotion, and with an enum replaced by its integer. */
  readonly type: CType;
  /** The rule that applied, in a few words. */
  readonly reason: string;
  /** The hidden `size_t` that follows a `pass_object_size` parameter. */
  readonly objectSize?: Passing;
}

/** Nothing is passed: `void`, or an empty record. */
export interface IgnorePassing extends PassingBase {
  readonly kind: "ignore";
}

/**
 * The value is passed as `irType`. If that differs from its own IR type, it is coerced: its bytes from `offset` on are
 * read as `irType`, which may be larger or smaller than the object.
 */
export interface DirectPassing extends PassingBase {
  readonly kind: "direct";
  /** The type in the IR signature. */
  readonly irType: Type;
  /** Where in the object `irType` starts; not 0 only when the bytes before it are padding. */
  readonly offset: number;
  /** Whether `irType` is a struct whose fields are separate IR arguments. Always false for a result. */
  readonly flatten: boolean;
  /** Whether the IR arguments are marked `inreg`. */
  readonly inreg: boolean;
  /** Whether the IR argument is marked `noext`: on s390x, an integer that holds a record. */
  readonly noext: boolean;
  /** The `alignstack` of the IR argument. */
  readonly alignStack: number | undefined;
}

/** A narrow integer, marked `signext` or `zeroext` so that it fills its register. */
export interface ExtendPassing extends PassingBase {
  readonly kind: "extend";
  /** The type in the IR signature, which is still narrow. */
  readonly irType: Type;
  /** Whether the attribute is `signext` rather than `zeroext`. This does not always match the C type's signedness. */
  readonly signed: boolean;
  /** Whether the IR argument is marked `inreg`. */
  readonly inreg: boolean;
}

/** The IR value is the address of the object. */
export interface IndirectPassing extends PassingBase {
  readonly kind: "indirect";
  /** The alignment that the callee may assume. */
  readonly align: number;
  /** Whether LLVM copies the object into the argument area. If not, the caller makes a copy and passes its address. */
  readonly byval: boolean;
  /** Whether the callee must copy the object again, because its type is more aligned than `align`. */
  readonly realign: boolean;
  /** Whether the address is marked `inreg`. */
  readonly inreg: boolean;
  /** Whether the object must be built at this address, because it must not be copied bitwise. */
  readonly inPlace: boolean;
}

/** One scalar of an object. */
export interface PassingPart {
  /** Its type in the IR signature. A `_Bool` is an `i8`. */
  readonly irType: Type;
  /** The byte at which it starts. The type of a bit-field may reach past the end of the object. */
  readonly offset: number;
}

/** Each scalar member is an IR argument of its own (32-bit x86). */
export interface ExpandPassing extends PassingBase {
  readonly kind: "expand";
  /** The members, in order. */
  readonly parts: readonly PassingPart[];
  /** The type of an unused `inreg` argument that comes first, to use up a register. */
  readonly padding: Type | undefined;
}

/** Scalars at known offsets are passed separately, without the padding between them (RISC-V). */
export interface CoerceAndExpandPassing extends PassingBase {
  readonly kind: "coerce-and-expand";
  /** The scalars. For an argument, each becomes a separate IR argument. */
  readonly parts: readonly PassingPart[];
  /** The IR type of a result: the one part, or a struct of the parts. */
  readonly irType: Type;
}

/** The value is built in place in the call's `inallocaFrame` (32-bit Windows). */
export interface InallocaPassing extends PassingBase {
  readonly kind: "inalloca";
  /** The index of its field in the frame. */
  readonly field: number;
  /** The offset of that field. */
  readonly offset: number;
  /** Whether the field holds the object's address. Always true for a result, and the function returns that address. */
  readonly indirect: boolean;
}
