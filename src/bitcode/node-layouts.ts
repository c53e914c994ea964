// The records of debug-info nodes. What each field holds comes from ir/debug-nodes.ts; this adds where it stands.

import { type DebugNodeKind, debugNodes, type FieldKind, type NodeSchema } from "../ir/debug-nodes.ts";
import { lazy } from "../support/lazy.ts";

/** How a field is stored. */
export const STORED = {
  /** A node's number + 1, or 0. */
  node: 0,
  /** The same for a string; the empty one is none. */
  string: 1,
  unsigned: 2,
  boolean: 3,
  /** An integer, or a `node` if the header has the layout's `sizeBit`. */
  size: 4,
  /** A `node`, which for an integer is an `i64` constant. */
  bound: 5,
  signed: 6,
  /** A node's number. */
  requiredNode: 7,
  /** A `node` that may be an empty string, left out if it is none and last. */
  exactString: 8,
  plusOne: 9,
  /** All ones, in 32 or 64 bits, for none. */
  orOnes32: 10,
  orOnes64: 11,
  /** `language`, or `sourceLanguageName` with the top bit set. */
  language: 12,
  /** The five `ptrAuth` fields, packed as `POINTER_AUTH_WIDTHS` says. */
  pointerAuth: 13,
  /** The width of the enumerator's value, whose words end the record. */
  width: 14,
  words: 15,
  /** The width and the number of words in one operand, then the words. */
  wide: 16,
  unused: 17,
  /** An `unsigned` that ends the record, left out if it is 0 since older versions refuse a longer record. */
  unlessZero: 18,
} as const;

export const POINTER_AUTH_WIDTHS: readonly number[] = [4, 1, 16, 1, 1];

interface Row {
  readonly code: number;
  /** The fields in order. `name:how` overrides how the field's kind is stored. */
  readonly fields: string;
  /** Set in the header, above the bit for `distinct`, to say which version of the record this is. */
  readonly version?: number;
  /** The field that is bit 1 of the header. */
  readonly flag?: string;
  readonly sizeBit?: number;
}

const BOUNDS = "count lowerBound upperBound stride";

/** DIArgList is apart: it belongs to a function, and has no header. */
const rows = (): Readonly<Record<Exclude<DebugNodeKind, "DIArgList">, Row>> => ({
  DILocation: { code: 7, fields: "line column scope:requiredNode inlinedAt isImplicitCode atomGroup atomRank" },
  GenericDINode: { code: 12, fields: "tag :unused header" },
  DISubrange: { code: 13, version: 4, fields: BOUNDS },
  DIEnumerator: { code: 14, version: 4, flag: "isUnsigned", fields: "value:width name value:words" },
  DIBasicType: { code: 15, sizeBit: 2, fields: "tag name size align encoding flags num_extra_inhabitants dataSize" },
  DIFile: { code: 16, fields: "filename directory checksumkind checksum:exactString source:exactString" },
  DIDerivedType: {
    code: 17,
    sizeBit: 2,
    fields: `tag name file line scope baseType size align offset flags extraData dwarfAddressSpace:plusOne annotations
      ptrAuthKey:pointerAuth`,
  },
  DICompositeType: {
    code: 18,
    version: 2,
    sizeBit: 4,
    fields: `tag name file line scope baseType size align offset flags elements runtimeLang vtableHolder templateParams
      identifier discriminator dataLocation associated allocated rank annotations num_extra_inhabitants specification
      enumKind:orOnes32 bitStride`,
  },
  DISubroutineType: { code: 19, version: 2, fields: "flags types cc" },
  DICompileUnit: {
    code: 20,
    fields: `language:language file producer isOptimized flags runtimeVersion splitDebugFilename emissionKind enums
      retainedTypes :unused globals imports dwoId macros splitDebugInlining debugInfoForProfiling nameTableKind
      rangesBaseAddress sysroot sdk sourceLanguageVersion dialect:unlessZero`,
  },
  DISubprogram: {
    code: 21,
    version: 6,
    fields: `scope name linkageName file line type scopeLine containingType spFlags virtualIndex flags unit
      templateParams declaration retainedNodes thisAdjustment thrownTypes annotations targetFuncName keyInstructions`,
  },
  DILexicalBlock: { code: 22, fields: "scope file line column" },
  DILexicalBlockFile: { code: 23, fields: "scope file discriminator" },
  DINamespace: { code: 24, flag: "exportSymbols", fields: "scope name" },
  DITemplateTypeParameter: { code: 25, fields: "name type defaulted" },
  DITemplateValueParameter: { code: 26, fields: "tag name type defaulted value" },
  DIGlobalVariable: {
    code: 27,
    version: 4,
    fields: "scope name linkageName file line type isLocal isDefinition declaration templateParams align annotations",
  },
  DILocalVariable: { code: 28, version: 2, fields: "scope name file line type arg flags align annotations" },
  DIExpression: { code: 29, version: 6, fields: "" },
  DIObjCProperty: { code: 30, fields: "name file line setter getter attributes type" },
  DIImportedEntity: { code: 31, fields: "tag scope entity line name file elements" },
  DIModule: { code: 32, fields: "file scope name configMacros includePath apinotes line isDecl" },
  DIMacro: { code: 33, fields: "type line name value" },
  DIMacroFile: { code: 34, fields: "type line file nodes" },
  DIGlobalVariableExpression: { code: 37, fields: "var expr" },
  DILabel: { code: 40, flag: "isArtificial", fields: "scope name file line column coroSuspendIdx:orOnes64" },
  DIStringType: {
    code: 41,
    sizeBit: 2,
    fields: "tag name stringLength stringLengthExpression stringLocationExpression size align encoding",
  },
  DICommonBlock: { code: 44, fields: "scope declaration name file line" },
  DIGenericSubrange: { code: 45, fields: BOUNDS },
  DIAssignID: { code: 47, fields: "" },
  DISubrangeType: {
    code: 48,
    sizeBit: 2,
    fields: "name file line scope size align flags baseType lowerBound upperBound stride bias",
  },
  DIFixedPointType: {
    code: 49,
    sizeBit: 2,
    fields: "tag name size align encoding flags kind factor numerator denominator",
  },
});

const STORED_BY_KIND: Readonly<Record<FieldKind, number>> = {
  node: STORED.node,
  expression: STORED.node,
  string: STORED.string,
  unsigned: STORED.unsigned,
  enum: STORED.unsigned,
  flags: STORED.unsigned,
  boolean: STORED.boolean,
  size: STORED.size,
  bound: STORED.bound,
  signed: STORED.signed,
  wide: STORED.wide,
};

export interface Column {
  /** The place in `MetadataNode.fields`. */
  readonly index: number;
  readonly stored: number;
}

export interface NodeLayout {
  readonly schema: NodeSchema;
  readonly code: number;
  readonly version: number;
  /** The place of the field that is bit 1 of the header, or -1. */
  readonly flag: number;
  readonly sizeBit: number;
  /** Older versions of LLVM leave out the last ones. */
  readonly columns: readonly Column[];
  /** How many of them no record can do without. */
  readonly required: number;
  /** The places of the fields that are stored as sizes, and as bounds. */
  readonly sizes: readonly number[];
  readonly bounds: readonly number[];
}

function layOut(schema: NodeSchema, { code, fields, version = 0, flag, sizeBit = 0 }: Row): NodeLayout {
  const columns = (fields.match(/\S+/g) ?? []).map((word): Column => {
    const [name, how] = word.split(":");
    const index = schema.indexOf[name] ?? 0;
    return { index, stored: how ? STORED[how as keyof typeof STORED] : STORED_BY_KIND[schema.fields[index].kind] };
  });
  const storedAs = (how: number): number[] => columns.filter(({ stored }) => stored === how).map(({ index }) => index);
  return {
    schema,
    code,
    version,
    flag: flag === undefined ? -1 : schema.indexOf[flag],
    sizeBit,
    columns,
    required: 1 + columns.findLastIndex(({ stored }) => stored === STORED.requiredNode || stored === STORED.words),
    sizes: storedAs(STORED.size),
    bounds: storedAs(STORED.bound),
  };
}

export const nodeLayouts = lazy((): readonly NodeLayout[] =>
  Object.entries(rows()).map(([kind, row]) => layOut(debugNodes[kind as DebugNodeKind], row)),
);
