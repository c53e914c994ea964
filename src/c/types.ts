// C types as plain data that no target has been applied to. Qualifiers and typedef names are properties of a type, not
// wrappers around it, so a `switch` on `kind` never has anything to strip. Sizes and offsets are in layout.ts.
import type { SourceError } from "../support/errors.ts";
import type { VariableLength } from "./syntax/tree.ts";

/** Any C type. Distinguish them by `kind`. */
export type CType =
  | CVoidType
  | CBoolType
  | CIntegerType
  | CBitIntType
  | CEnumType
  | CFloatType
  | CComplexType
  | CPointerType
  | CArrayType
  | CVectorType
  | CAtomicType
  | CRecordType
  | CFunctionType
  | CVaListType
  | CUnsupportedType;

/** The properties common to all C types. */
export interface CTypeBase {
  /** Whether it is qualified `const`. */
  readonly const?: boolean;
  /** Whether it is qualified `volatile`. */
  readonly volatile?: boolean;
  /** Whether it is qualified `restrict`. */
  readonly restrict?: boolean;
  /** The typedef name by which the type was written. */
  readonly typedefName?: string;
  /**
   * The alignment that a typedef gave it, which may be lower than its own. It affects the layout of members, but not
   * how arguments are passed.
   */
  readonly typedefAlign?: number;
}

/** `void`. */
export interface CVoidType extends CTypeBase {
  readonly kind: "void";
}

/** `_Bool`. */
export interface CBoolType extends CTypeBase {
  readonly kind: "bool";
}

/** The width of an integer. "intptr" is that of a pointer, and "wchar" that of the target's `wchar_t`. */
export type CIntegerRank = "char" | "short" | "int" | "long" | "long long" | "__int128" | "intptr" | "wchar";

/** An integer type other than `_Bool`, an enum or a `_BitInt`. */
export interface CIntegerType extends CTypeBase {
  readonly kind: "integer";
  /** Its rank, which determines its width. */
  readonly rank: CIntegerRank;
  /** Whether it is signed. Absent for plain `char` and `wchar_t`, where the target decides. */
  readonly signed: boolean | undefined;
}

/** `_BitInt(bits)`. */
export interface CBitIntType extends CTypeBase {
  readonly kind: "bitint";
  /** The width, with the sign bit. */
  readonly bits: number;
  /** False for `unsigned _BitInt`. */
  readonly signed: boolean;
}

/** An enum. Its qualified and typedef'd forms share one `definition`. */
export interface CEnumType extends CTypeBase {
  readonly kind: "enum";
  /** The definition, shared by every reference to this enum. */
  readonly definition: CEnumDefinition;
}

/** The body of an enum. */
export interface CEnumDefinition {
  /** The name after `enum`. */
  readonly tag: string | undefined;
  /** The constants in order; absent while the enum is only declared. */
  readonly constants: ReadonlyMap<string, bigint> | undefined;
  /** The type fixed by `enum e : type`. */
  readonly underlying?: CType;
  /** Whether it takes the smallest type that holds its constants. */
  readonly packed?: boolean;
  /** The alignment from an `aligned` attribute. */
  readonly align?: number;
  /** The error that explains why a header's enum has no known size. It is thrown where the size is needed. */
  readonly error?: SourceError;
}

/** The C spelling of a floating type. `__fp16` is the half type that is promoted to `float` for arithmetic. */
export type CFloatName = "_Float16" | "__fp16" | "__bf16" | "float" | "double" | "long double" | "__float128";

/** A real floating type. */
export interface CFloatType extends CTypeBase {
  readonly kind: "float";
  /** Which one it is. */
  readonly name: CFloatName;
}

/** `_Complex element`, for a floating or (as in GNU C) an integer element. */
export interface CComplexType extends CTypeBase {
  readonly kind: "complex";
  /** The type of each part. */
  readonly element: CType;
}

/** A pointer to an object or a function. */
export interface CPointerType extends CTypeBase {
  readonly kind: "pointer";
  /** What it points to. */
  readonly pointee: CType;
}

/** An array. */
export interface CArrayType extends CTypeBase {
  readonly kind: "array";
  /** The type of each element. */
  readonly element: CType;
  /** The number of elements. Absent for `[]`, as in a flexible array member, and for a variable-length array. */
  readonly length: number | undefined;
  /** @internal Set for a variable-length array, which only a function's parameters and body can have. */
  readonly variableLength?: VariableLength;
}

/** A vector, as `vector_size` or `ext_vector_type` makes it. Its size is rounded up to a power of two. */
export interface CVectorType extends CTypeBase {
  readonly kind: "vector";
  /** The type of each lane. */
  readonly element: CType;
  /** The number of elements. */
  readonly length: number;
  /** @internal Whether `ext_vector_type` made it, so that a scalar converts to it by filling every lane. */
  readonly isExtended?: boolean;
}

/** `_Atomic(value)`, which may be larger and more aligned than `value`. */
export interface CAtomicType extends CTypeBase {
  readonly kind: "atomic";
  /** The type without `_Atomic`. */
  readonly value: CType;
}

/** A struct or union. Its qualified and typedef'd forms share one `definition`, which is its identity. */
export interface CRecordType extends CTypeBase {
  readonly kind: "struct" | "union";
  /** The definition, shared by every reference to this struct or union. */
  readonly definition: CRecordDefinition;
}

/** The body of a struct or union. */
export interface CRecordDefinition {
  /** The name after `struct` or `union`. */
  readonly tag: string | undefined;
  /** The members in order; absent while the record is incomplete. */
  readonly fields: readonly CField[] | undefined;
  /** Whether it has the `packed` attribute. */
  readonly packed?: boolean;
  /** The minimum alignment, from an `aligned` attribute. */
  readonly align?: number;
  /** The `#pragma pack` value in force at its definition. */
  readonly pack?: number;
  /** The bit-field rules asked for by `ms_struct` or `gcc_struct`, in place of the target's. */
  readonly rules?: "ms" | "gcc";
  /** Whether it is a `transparent_union`, which is passed as its first member. */
  readonly transparent?: boolean;
  /** The error that explains why a header's record cannot be laid out. It is thrown where the layout is needed. */
  readonly error?: SourceError;
}

/** A member of a struct or union. */
export interface CField {
  /** Its name. Absent for an unnamed bit-field, and for an anonymous struct or union. */
  readonly name: string | undefined;
  readonly type: CType;
  /** The width, if it is a bit-field. */
  readonly bits?: number;
  /** The minimum alignment, from `aligned` or `_Alignas`. */
  readonly align?: number;
  /** Whether the member itself has the `packed` attribute. */
  readonly packed?: boolean;
}

/** The calling conventions, named as their attributes. A target ignores those that Clang ignores there. */
export const C_CALLING_CONVENTIONS = [
  "cdecl",
  "stdcall",
  "fastcall",
  "thiscall",
  "vectorcall",
  "ms_abi",
  "sysv_abi",
] as const;

/** A calling convention, named as its attribute. */
export type CCallingConvention = (typeof C_CALLING_CONVENTIONS)[number];

/** A function's signature. */
export interface CFunctionType extends CTypeBase {
  readonly kind: "function";
  /** The type of the result. */
  readonly returns: CType;
  /** The parameters. Array and function parameters have already decayed to pointers. */
  readonly params: readonly CParameter[];
  /** Whether the parameters end in `...`. */
  readonly variadic: boolean;
  /** Whether it has no prototype, as `int f()` before C23. Any `params` are then those of a K&R definition. */
  readonly noPrototype?: boolean;
  /** The calling convention. Absent for the target's default. */
  readonly callingConvention?: CCallingConvention;
  /** How many integer registers carry arguments on 32-bit x86. */
  readonly regparm?: number;
  /** Whether it never returns. */
  readonly noreturn?: boolean;
  /** Whether it may return more than once, as `setjmp` does. */
  readonly returnsTwice?: boolean;
  /** Whether its definition has no prologue or epilogue. */
  readonly naked?: boolean;
  /** Whether the pointer it returns is never null. */
  readonly returnsNonnull?: boolean;
}

/** A parameter of a function. */
export interface CParameter {
  readonly name: string | undefined;
  readonly type: CType;
  /** Whether the pointer must not be null. */
  readonly nonnull?: boolean;
  /** The `__builtin_object_size` mode (0 to 3) of a hidden size argument that follows this one. */
  readonly passObjectSize?: number;
  /** Whether that size comes from `__builtin_dynamic_object_size`. */
  readonly dynamicObjectSize?: boolean;
}

/** `va_list`, which each target defines in its own way. */
export interface CVaListType extends CTypeBase {
  readonly kind: "va_list";
}

/** A type in a header that irsmith cannot describe. Pointers to it work; anything else throws `error`. */
export interface CUnsupportedType extends CTypeBase {
  readonly kind: "unsupported";
  /** How it was written. */
  readonly spelling: string;
  /** What is wrong with it, and where. */
  readonly error: SourceError;
}

/** Whether `type` is a struct or a union. */
export function isRecord(type: CType): type is CRecordType {
  return type.kind === "struct" || type.kind === "union";
}

/** Whether `type` is one of C's integer types, which include `_Bool`, enums and `_BitInt`. */
export function isInteger(type: CType): type is CBoolType | CIntegerType | CBitIntType | CEnumType {
  return type.kind === "integer" || type.kind === "bool" || type.kind === "enum" || type.kind === "bitint";
}

/** The type that a parameter or argument of `type` really has (C17 6.7.6.3). A `va_list` is left to the target. */
export function decay(type: CType): CType {
  if (type.kind === "array") return { kind: "pointer", pointee: type.element };
  if (type.kind === "function") return { kind: "pointer", pointee: type };
  return type;
}
