// The records of globals. Each starts with the offset and size of its name in the string table; these columns follow.

import { CODE_MODELS, DLL_STORAGES, type GlobalValue, TLS_MODELS, UNNAMED_ADDRS, VISIBILITIES } from "../ir/globals.ts";
import { MODULE } from "./codes.ts";

/** The columns that hold a property's place in a list. */
export const CHOICE_COLUMNS = {
  visibility: VISIBILITIES,
  threadLocal: [undefined, ...TLS_MODELS],
  unnamedAddr: [undefined, ...UNNAMED_ADDRS],
  dllStorage: [undefined, ...DLL_STORAGES],
  codeModel: [undefined, ...CODE_MODELS],
  externallyInitialized: [false, true],
  dsoLocal: [false, true],
} as const;

/** The columns that hold a constant's number + 1, with the place of that constant in `GlobalValue.held`. */
export const OPERAND_COLUMNS = { initializer: 0, personality: 0, prefix: 1, prologue: 2 } as const;

export type GlobalColumn =
  | keyof typeof CHOICE_COLUMNS
  | keyof typeof OPERAND_COLUMNS
  | "type"
  | "addressSpace"
  | "variableBits" // constant, then a bit that is always set, then the address space
  | "target" // the number of the aliasee or resolver
  | "linkage"
  | "align"
  | "preferredAlign"
  | "section"
  | "comdat"
  | "attributes"
  | "partitionOffset"
  | "partitionSize"
  | "sanitizers"
  | "callingConvention"
  | "isDeclaration"
  | "gc";

export interface GlobalLayout {
  readonly code: number;
  readonly columns: readonly GlobalColumn[];
  /** How many columns a record must have. Those that are left out hold 0. */
  readonly required: number;
}

// biome-ignore format: lists read better than columns
export const GLOBAL_LAYOUTS: Readonly<Record<GlobalValue["kind"], GlobalLayout>> = {
  variable: {
    code: MODULE.variable,
    required: 6,
    columns: [
      "type", "variableBits", "initializer", "linkage", "align", "section", "visibility", "threadLocal", "unnamedAddr",
      "externallyInitialized", "dllStorage", "comdat", "attributes", "dsoLocal", "partitionOffset", "partitionSize",
      "sanitizers", "codeModel",
    ],
  },
  function: {
    code: MODULE.function,
    required: 17,
    columns: [
      "type", "callingConvention", "isDeclaration", "linkage", "attributes", "align", "section", "visibility", "gc",
      "unnamedAddr", "prologue", "dllStorage", "comdat", "prefix", "personality", "dsoLocal", "addressSpace",
      "partitionOffset", "partitionSize", "preferredAlign",
    ],
  },
  alias: {
    code: MODULE.alias,
    required: 4,
    columns: [
      "type", "addressSpace", "target", "linkage", "visibility", "dllStorage", "threadLocal", "unnamedAddr", "dsoLocal",
      "partitionOffset", "partitionSize",
    ],
  },
  ifunc: {
    code: MODULE.ifunc,
    required: 4,
    columns: ["type", "addressSpace", "target", "linkage", "visibility", "dsoLocal", "partitionOffset", "partitionSize"],
  },
};
