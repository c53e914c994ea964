/** The integer types that `size_t`, `wchar_t` and similar typedefs can be defined as. */
export type StandardInteger =
  "unsigned short" | "int" | "unsigned int" | "long" | "unsigned long" | "long long" | "unsigned long long";

/** How C's types are sized and laid out on a target. Sizes and alignments are in bytes. */
export interface DataModel {
  /** The size and alignment of a pointer. */
  readonly pointerSize: 4 | 8;
  /** The size and alignment of `long`. */
  readonly longSize: 4 | 8;
  /** The alignment of `long long` in a record. */
  readonly longLongAlign: number;
  /** The alignment of `double` in a record. */
  readonly doubleAlign: number;
  /** The IR type of `long double`. */
  readonly longDoubleFormat: "double" | "x86_fp80" | "fp128" | "ppc_fp128";
  /** The size of `long double`, with its padding. */
  readonly longDoubleSize: number;
  /** The alignment of `long double`. */
  readonly longDoubleAlign: number;
  /** The alignment of `__float128`. */
  readonly float128Align: number;
  /** The alignment of `__int128`. */
  readonly int128Align: number;
  /** Whether plain `char` is signed. */
  readonly charIsSigned: boolean;
  /** The type of `size_t` and `uintptr_t`. */
  readonly sizeType: StandardInteger;
  /** The type of `ptrdiff_t` and `intptr_t`. */
  readonly ptrdiffType: StandardInteger;
  /** The type of `int64_t`. */
  readonly int64Type: StandardInteger;
  /** The type of `intmax_t`. */
  readonly intmaxType: StandardInteger;
  /** The type of `wchar_t`. */
  readonly wcharType: StandardInteger;
  /** The type of `wint_t`. */
  readonly wintType: StandardInteger;
  /** The type of `int_fast8_t`, which each C library chooses for itself. */
  readonly fast8Type: "signed char" | "int";
  /** The type of `int_fast16_t`. */
  readonly fast16Type: "short" | "int" | "long";
  /** The type of `int_fast32_t`. */
  readonly fast32Type: "int" | "long";
  /** Whether `max_align_t` is a `long double`, or a struct of a `long long` and a `long double`. */
  readonly maxAlignType: "long double" | "struct";
  /**
   * The dialect of C. "mingw" adds Microsoft's keywords, such as `__declspec`. "msvc" also adds its other extensions,
   * and makes every enum an `int`.
   */
  readonly dialect: "gnu" | "mingw" | "msvc";
  /**
   * What `va_list` is: `char *`; `void *`; an array of one record (x86-64 System V, s390x); a record of five members
   * (AAPCS64); or a record of one pointer (AAPCS).
   */
  readonly vaList: "char-pointer" | "void-pointer" | "x86-64" | "s390x" | "aarch64" | "arm";
  /** The record layout rules: System V's, Microsoft's, or System V's with Microsoft's bit-fields (MinGW). */
  readonly recordLayout: "sysv" | "microsoft" | "ms-struct";
  /** Whether an unnamed bit-field, of zero width or not, raises its record's alignment under System V rules. */
  readonly unnamedBitFieldsAlign: boolean;
  /** The alignment that `__attribute__((aligned))` gives when it has no argument. */
  readonly defaultAttributeAlign: number;
  /** The value of `__BIGGEST_ALIGNMENT__`. */
  readonly biggestAlign: number;
  /** The maximum alignment of a vector. Up to this limit, a vector is aligned to its size. */
  readonly maxVectorAlign: number;
  /** An `_Atomic` type of up to this size is padded to a power of two, and aligned to that. */
  readonly maxAtomicPromoteSize: number;
  /** The maximum alignment of a `_BitInt`. Up to this limit, it is aligned to its size rounded up to a power of two. */
  readonly maxBitIntAlign: number;
  /** The widest `_BitInt`, or 0 where there is none. */
  readonly maxBitIntBits: number;
  /** Whether `__int128` exists. */
  readonly hasInt128: boolean;
  /** Whether `_Float16` exists. */
  readonly hasFloat16: boolean;
  /** Whether `__bf16` exists. */
  readonly hasBFloat16: boolean;
  /** Whether `__float128` exists. */
  readonly hasFloat128: boolean;
  /** Whether `__ibm128` exists. */
  readonly hasIbm128: boolean;
}

/** The 64-bit Unix model, from which the table of targets states each difference. */
export const LP64: DataModel = {
  pointerSize: 8,
  longSize: 8,
  longLongAlign: 8,
  doubleAlign: 8,
  longDoubleFormat: "fp128",
  longDoubleSize: 16,
  longDoubleAlign: 16,
  float128Align: 16,
  int128Align: 16,
  charIsSigned: true,
  sizeType: "unsigned long",
  ptrdiffType: "long",
  int64Type: "long",
  intmaxType: "long",
  wcharType: "int",
  wintType: "int",
  fast8Type: "signed char",
  fast16Type: "short",
  fast32Type: "int",
  maxAlignType: "struct",
  dialect: "gnu",
  vaList: "void-pointer",
  recordLayout: "sysv",
  unnamedBitFieldsAlign: false,
  defaultAttributeAlign: 16,
  biggestAlign: 16,
  maxVectorAlign: 2 ** 28,
  maxAtomicPromoteSize: 16,
  maxBitIntAlign: 8,
  maxBitIntBits: 128,
  hasInt128: true,
  hasFloat16: true,
  hasBFloat16: true,
  hasFloat128: false,
  hasIbm128: false,
};
