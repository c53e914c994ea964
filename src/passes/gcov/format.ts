// What the writers and the reader of .gcno (notes) and .gcda (data) files share.

/** The layout of the files: LLVM's, which is that of GCC 11, or that of GCC 12. */
export type CoverageFormat = "llvm" | "gcc";

export const NOTES_MAGIC = 0x67636e6f; // "gcno"
export const DATA_MAGIC = 0x67636461; // "gcda"

/** The version of GCC that LLVM's files claim. */
export const LLVM_VERSION = "11.1";
export const DEFAULT_GCC_VERSION = "12.2";
export const OLDEST_GCC = 9;

/** The word for a version such as "12.2", which is "B22*": the major version's tens as a letter, then two digits. */
export function versionWord(version: string): number {
  const [major, minor = 1] = version.split(".").map(Number);
  const characters = [65 + Math.floor(major / 10), 48 + (major % 10), 48 + minor, "*".charCodeAt(0)];
  return characters.reduce((word, character) => word * 256 + character);
}

/** GCC 12 added a word to the header, and began to count lengths in bytes. */
export function formatOf(version: number): CoverageFormat {
  return version < versionWord("12.0") ? "llvm" : "gcc";
}

/** How many bytes one unit of a record's or a string's length stands for. */
export const LENGTH_UNITS: Record<CoverageFormat, number> = { llvm: 4, gcc: 1 };

export const TAG_FUNCTION = 0x01000000;
export const TAG_BLOCKS = 0x01410000;
export const TAG_ARCS = 0x01430000;
export const TAG_LINES = 0x01450000;
export const TAG_COUNTERS = 0x01a10000;
export const TAG_SUMMARY = 0xa1000000;

/** The arc has no counter: its count follows from the others. */
export const ARC_ON_TREE = 1;
/** The arc stands for a call that does not return. */
export const ARC_FAKE = 2;
export const ARC_FALLTHROUGH = 4;

export const ENTRY_BLOCK = 0;
export const EXIT_BLOCK = 1;

export interface SourceLine {
  readonly file: string;
  readonly line: number;
}

export interface Arc {
  readonly from: number;
  readonly to: number;
  readonly flags: number;
}

/** A function's graph. The arcs that are off the tree have counters, in the order in which they stand here. */
export interface FunctionNotes {
  readonly ident: number;
  readonly checksum: number;
  readonly graphChecksum: number;
  readonly name: string;
  readonly artificial: boolean;
  readonly file: string;
  readonly line: number;
  readonly endLine: number;
  /** Each block's lines, in runs of one file. */
  readonly blocks: readonly (readonly (readonly SourceLine[])[])[];
  readonly arcs: readonly Arc[];
}

export interface Notes {
  readonly format: CoverageFormat;
  readonly version: number;
  /** Ties a data file to its notes. */
  readonly stamp: number;
  /** Where relative source paths start. */
  readonly directory: string;
  readonly functions: readonly FunctionNotes[];
}

export function isCounted(arc: Arc): boolean {
  return (arc.flags & ARC_ON_TREE) === 0;
}
