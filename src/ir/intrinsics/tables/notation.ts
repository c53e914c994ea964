// How the tables beside this file describe LLVM's target-independent intrinsics.
//
// A signature reads `result (parameters)`; any type in it may be followed by attributes. A capital letter is a type on
// which the intrinsic is overloaded. Its first appearance adds a suffix to the name, as in `llvm.ctpop.i32`.
//
//   I J     an integer, or a vector of them        mask(V)      i1, in as many lanes as V has
//   F G     a float, or a vector of them           element(V)   the type of V's lanes
//   V W X   a vector                               pointers(V)  pointers, in as many lanes as V has; adds a suffix
//   P Q     a pointer in any address space         partsN(V)    N vectors that together are as long as V
//   T U     any type                               {A B}        a literal struct
//
// Traits are function attributes, or the abbreviations below.

/** Names that share a signature and traits. Without traits, a row has those of its family. */
export type Row = readonly [names: string, signature: string, traits?: string];

export interface Family {
  /** What each name starts with, after `llvm.`. */
  readonly prefix?: string;
  readonly traits?: string;
  readonly rows: readonly Row[];
}

/** Attributes by name, each with `true` or the text between its parentheses. */
export type AttributeRecord = Readonly<Record<string, true | string>>;

const leaf = { nocallback: true, nofree: true, nosync: true, nounwind: true, willreturn: true } as const;
const pure = { ...leaf, speculatable: true, memory: "none" } as const;

export const ABBREVIATIONS: Readonly<Record<string, AttributeRecord>> = {
  leaf,
  pure,
  total: { ...pure, nocreateundeforpoison: true },
  nomem: { memory: "none" },
  reads: { memory: "read" },
  writes: { memory: "write" },
  args: { memory: "argmem: readwrite" },
  readsArgs: { memory: "argmem: read" },
  writesArgs: { memory: "argmem: write" },
  state: { memory: "inaccessiblemem: readwrite" },
  writesState: { memory: "inaccessiblemem: write" },
  argsAndState: { memory: "argmem: readwrite, inaccessiblemem: readwrite" },
  nocapture: { captures: "none" },
};
