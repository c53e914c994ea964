// Which C calling convention a target follows, and where it departs from the convention's document.

/** Each has its own entry in the tables of classifiers, `va_arg` emitters and register models. */
export type AbiVariant =
  | "sysv-x86-64"
  | "win64"
  | "sysv-i386"
  | "win32"
  | "aapcs64"
  | "apple-arm64"
  | "windows-arm64"
  | "arm64ec"
  | "aapcs"
  | "riscv"
  | "loongarch"
  | "elfv2"
  | "s390x"
  | "wasm"
  | "bpf"
  | "nvptx"
  | "spir";

export interface Abi {
  readonly variant: AbiVariant;
  /** Whether Microsoft's convention is the default, so that `ms_abi` changes nothing and `va_list` is a `char *`. */
  readonly isWindows: boolean;
  /** Whether the names of `stdcall`, `fastcall` and `vectorcall` functions carry the size of their parameters. */
  readonly decoratesNames: boolean;
  /** Whether `vectorcall` is ignored, though the processor has it. */
  readonly ignoresVectorcall: boolean;
  /** Whether records that cannot be copied follow Microsoft's C++ ABI, and not the Itanium one. */
  readonly usesMicrosoftCxx: boolean;
  /** Whether a caller may count on a narrow result having been extended. */
  readonly countsOnExtendedResults: boolean;
  /** Whether GCC is in use there, so that it matters where GCC and Clang disagree. */
  readonly hasGcc: boolean;
  /** Whether an `__fp16` is an `i16` in IR. */
  readonly holdsFp16AsInteger: boolean;
  /** Whether the IR integer that holds bit-fields has to be aligned. It is set only where that shows in prototypes. */
  readonly alignsBitFieldUnits: boolean;

  /** x86-64 System V: a vector of `__int128` wider than 16 bytes goes in memory, as GCC has it. */
  readonly int128VectorsInMemory: boolean;
  /** x86-64 System V: a vector of one 64-bit integer is of class INTEGER and not SSE, as in older compilers. */
  readonly loneLongVectorIsInteger: boolean;
  /** x86-64 System V: revision 0.98 of the ABI holds, which sends X87UP without X87 to memory. */
  readonly loneX87UpInMemory: boolean;
  /** AAPCS64: a vector of up to 2 bytes is passed as an `i16` and not an `i32`, as in Android's first compilers. */
  readonly tinyVectorIsI16: boolean;
  /** AAPCS: a vector of 3 lanes, or of any power of two, is passed as it is, as in Android's first compilers. */
  readonly passesOddVectors: boolean;
  /** i386: a record of 1, 2, 4 or 8 bytes returns in registers. */
  readonly returnsSmallRecords: boolean;
}

const PLAIN: Omit<Abi, "variant"> = {
  isWindows: false,
  decoratesNames: false,
  ignoresVectorcall: false,
  usesMicrosoftCxx: false,
  countsOnExtendedResults: true,
  hasGcc: true,
  holdsFp16AsInteger: false,
  alignsBitFieldUnits: false,
  int128VectorsInMemory: false,
  loneLongVectorIsInteger: false,
  loneX87UpInMemory: true,
  tinyVectorIsI16: false,
  passesOddVectors: false,
  returnsSmallRecords: false,
};

/** A convention as its document has it, with the departures given. */
export function abi(variant: AbiVariant, quirks: Partial<Abi> = {}): Abi {
  return { ...PLAIN, variant, ...quirks };
}
