// Every specialised metadata node, described once for the printer, the parser, bitcode and the verifier.

import {
  checksumKinds,
  debugFlags,
  dwarfConventions,
  dwarfDialects,
  dwarfEncodings,
  dwarfEnumKinds,
  dwarfLanguageNames,
  dwarfLanguages,
  dwarfMacroTypes,
  dwarfTags,
  emissionKinds,
  fixedPointKinds,
  nameTableKinds,
  subprogramFlags,
} from "./dwarf.ts";
import {
  ALWAYS,
  boolean,
  bound,
  ESSENTIAL,
  enumerated,
  expression,
  type FieldSchema,
  flagSet,
  NON_NULL,
  type NodeSchema,
  node,
  REQUIRED,
  schema,
  signed,
  size,
  string,
  type Traits,
  unsigned,
  wide,
} from "./node-schema.ts";
import { SINCE } from "./versions.ts";

export type { FieldKind, FieldSchema, NodeSchema } from "./node-schema.ts";

const tag = enumerated("tag", { ...ESSENTIAL, names: dwarfTags });
const tagOr = (code: number): FieldSchema => enumerated("tag", { default: code, names: dwarfTags });
const name = string("name");
const scope = node("scope");
const localScope = node("scope", NON_NULL);
const file = node("file");
const line = unsigned("line");
const column = unsigned("column", { bits: 16 });
const type = node("type");
const align = unsigned("align");
const flags = flagSet("flags", { names: debugFlags });
const encoding = enumerated("encoding", { names: dwarfEncodings, bits: 8 });
const annotations = node("annotations");
const extraInhabitants = unsigned("num_extra_inhabitants", { since: 20 });
const BOUNDS = ["count", "lowerBound", "upperBound", "stride"];

/** A condition for printing a field: that another field of the same node passes a test. */
function when(kind: () => NodeSchema, field: string, test: (value: unknown) => boolean): Traits {
  return { printed: (fields) => test(fields[kind().indexOf[field]]) };
}

const RATIONAL = 2;
const VIRTUALITY_FLAGS = 3;
const isPresent = (value: unknown): boolean => value !== null;
const withPointerAuth: Traits = {
  ...when(
    () => debugNodes.DIDerivedType,
    "ptrAuthKey",
    (key) => key !== 0,
  ),
  since: 19,
};

function isVirtual(fields: readonly unknown[]): boolean {
  const { spFlags, virtualIndex } = debugNodes.DISubprogram.indexOf;
  return fields[virtualIndex] !== 0 || (Number(fields[spFlags]) & VIRTUALITY_FLAGS) !== 0;
}

/** The name of a kind of debug node, as in LLVM's text. */
export type DebugNodeKind =
  | "DIArgList"
  | "DIAssignID"
  | "DIBasicType"
  | "DICommonBlock"
  | "DICompileUnit"
  | "DICompositeType"
  | "DIDerivedType"
  | "DIEnumerator"
  | "DIExpression"
  | "DIFile"
  | "DIFixedPointType"
  | "DIGenericSubrange"
  | "DIGlobalVariable"
  | "DIGlobalVariableExpression"
  | "DIImportedEntity"
  | "DILabel"
  | "DILexicalBlock"
  | "DILexicalBlockFile"
  | "DILocalVariable"
  | "DILocation"
  | "DIMacro"
  | "DIMacroFile"
  | "DIModule"
  | "DINamespace"
  | "DIObjCProperty"
  | "DIStringType"
  | "DISubprogram"
  | "DISubrange"
  | "DISubrangeType"
  | "DISubroutineType"
  | "DITemplateTypeParameter"
  | "DITemplateValueParameter"
  | "GenericDINode";

export const debugNodes: Readonly<Record<DebugNodeKind, NodeSchema>> = {
  DILocation: schema("DILocation", "scope inlinedAt", [
    unsigned("line", ALWAYS),
    column,
    localScope,
    node("inlinedAt"),
    boolean("isImplicitCode"),
    unsigned("atomGroup", { bits: 64, since: 21 }),
    unsigned("atomRank", { bits: 8, since: 21 }),
  ]),
  DIExpression: schema("DIExpression", "", [], { rest: "numbers" }),
  DIArgList: schema("DIArgList", "", [], { rest: "values" }),
  DIAssignID: schema("DIAssignID", "", []),
  GenericDINode: schema("GenericDINode", "", [tag, string("header")], { rest: "operands" }),
  DISubrange: schema(
    "DISubrange",
    BOUNDS.join(" "),
    BOUNDS.map((field) => bound(field)),
  ),
  DIGenericSubrange: schema(
    "DIGenericSubrange",
    BOUNDS.join(" "),
    BOUNDS.map((field) => expression(field)),
  ),
  DIEnumerator: schema("DIEnumerator", "", [
    string("name", ESSENTIAL),
    wide("value", ESSENTIAL),
    boolean("isUnsigned"),
  ]),
  DIBasicType: schema("DIBasicType", "size", [
    tagOr(0x24),
    name,
    size("size"),
    align,
    unsigned("dataSize", { since: 22 }),
    encoding,
    extraInhabitants,
    flags,
  ]),
  DIFixedPointType: schema(
    "DIFixedPointType",
    "size",
    [
      tagOr(0x24),
      name,
      size("size"),
      align,
      encoding,
      flags,
      enumerated("kind", { ...ALWAYS, names: fixedPointKinds }),
      signed("factor"),
      wide(
        "numerator",
        when(
          () => debugNodes.DIFixedPointType,
          "kind",
          (kind) => kind === RATIONAL,
        ),
      ),
      wide(
        "denominator",
        when(
          () => debugNodes.DIFixedPointType,
          "kind",
          (kind) => kind === RATIONAL,
        ),
      ),
    ],
    { since: 21 },
  ),
  DIStringType: schema("DIStringType", "size stringLength stringLengthExpression stringLocationExpression", [
    tagOr(0x12),
    name,
    node("stringLength"),
    node("stringLengthExpression"),
    node("stringLocationExpression"),
    size("size"),
    align,
    encoding,
  ]),
  DIDerivedType: schema("DIDerivedType", "file scope size offset baseType extraData annotations", [
    tag,
    name,
    scope,
    file,
    line,
    node("baseType", ESSENTIAL),
    size("size"),
    align,
    size("offset"),
    flags,
    node("extraData"),
    unsigned("dwarfAddressSpace", { default: null }),
    annotations,
    unsigned("ptrAuthKey", { bits: 3, since: 19 }),
    boolean("ptrAuthIsAddressDiscriminated", withPointerAuth),
    unsigned("ptrAuthExtraDiscriminator", { bits: 16, since: 19 }),
    boolean("ptrAuthIsaPointer", withPointerAuth),
    boolean("ptrAuthAuthenticatesNullValues", withPointerAuth),
  ]),
  DISubrangeType: schema(
    "DISubrangeType",
    "file scope size baseType lowerBound upperBound stride bias",
    [
      name,
      scope,
      file,
      line,
      size("size"),
      align,
      flags,
      node("baseType", ALWAYS),
      bound("lowerBound"),
      bound("upperBound"),
      bound("stride"),
      bound("bias"),
    ],
    { since: 21 },
  ),
  DICompositeType: schema(
    "DICompositeType",
    "file scope size offset baseType elements vtableHolder templateParams discriminator dataLocation associated " +
      "allocated rank annotations specification bitStride",
    [
      tag,
      name,
      scope,
      file,
      line,
      node("baseType"),
      size("size"),
      align,
      size("offset"),
      extraInhabitants,
      flags,
      node("elements"),
      enumerated("runtimeLang", { names: dwarfLanguages }),
      node("vtableHolder"),
      node("templateParams"),
      string("identifier"),
      node("discriminator"),
      node("dataLocation"),
      node("associated"),
      node("allocated"),
      bound("rank"),
      annotations,
      node("specification", { since: 20 }),
      enumerated("enumKind", { default: null, names: dwarfEnumKinds, since: 21 }),
      node("bitStride", { since: 21 }),
    ],
  ),
  DISubroutineType: schema("DISubroutineType", "types", [
    flags,
    enumerated("cc", { names: dwarfConventions, bits: 8 }),
    node("types", ESSENTIAL),
  ]),
  DIFile: schema("DIFile", "", [
    string("filename", ESSENTIAL),
    string("directory", ESSENTIAL),
    enumerated("checksumkind", { names: checksumKinds }),
    string(
      "checksum",
      when(
        () => debugNodes.DIFile,
        "checksumkind",
        (kind) => kind !== 0,
      ),
    ),
    string(
      "source",
      when(() => debugNodes.DIFile, "source", isPresent),
    ),
  ]),
  DICompileUnit: schema("DICompileUnit", "file enums retainedTypes globals imports macros", [
    enumerated("language", {
      names: dwarfLanguages,
      ...when(
        () => debugNodes.DICompileUnit,
        "sourceLanguageName",
        (code) => code === 0,
      ),
    }),
    enumerated("sourceLanguageName", { names: dwarfLanguageNames, since: SINCE.languageName }),
    unsigned("sourceLanguageVersion", { since: 22 }),
    node("file", NON_NULL),
    string("producer"),
    boolean("isOptimized", ALWAYS),
    string("flags"),
    unsigned("runtimeVersion", ALWAYS),
    string("splitDebugFilename"),
    enumerated("emissionKind", { ...ALWAYS, names: emissionKinds }),
    node("enums"),
    node("retainedTypes"),
    node("globals"),
    node("imports"),
    node("macros"),
    unsigned("dwoId", { bits: 64 }),
    boolean("splitDebugInlining", { default: true }),
    boolean("debugInfoForProfiling"),
    enumerated("nameTableKind", { names: nameTableKinds }),
    boolean("rangesBaseAddress"),
    string("sysroot"),
    string("sdk"),
    enumerated("dialect", { names: dwarfDialects, since: SINCE.languageDialect }),
    // Not one of LLVM's fields: see versions/local-entities.ts.
    boolean("retainsDeclarations", { printed: "never" }),
  ]),
  DISubprogram: schema(
    "DISubprogram",
    "file scope type unit declaration retainedNodes containingType templateParams thrownTypes annotations",
    [
      name,
      string("linkageName"),
      node("scope", ALWAYS),
      file,
      line,
      type,
      unsigned("scopeLine"),
      node("containingType"),
      unsigned("virtualIndex", { printed: isVirtual }),
      signed("thisAdjustment"),
      flags,
      flagSet("spFlags", { ...ALWAYS, names: subprogramFlags }),
      node("unit"),
      node("templateParams"),
      node("declaration"),
      node("retainedNodes"),
      node("thrownTypes"),
      annotations,
      string("targetFuncName"),
      boolean("keyInstructions", { since: 21 }),
    ],
  ),
  DILexicalBlock: schema("DILexicalBlock", "file scope", [localScope, file, line, column]),
  DILexicalBlockFile: schema("DILexicalBlockFile", "file scope", [
    localScope,
    file,
    unsigned("discriminator", ESSENTIAL),
  ]),
  DINamespace: schema("DINamespace", "scope", [name, node("scope", ESSENTIAL), boolean("exportSymbols")]),
  DICommonBlock: schema("DICommonBlock", "scope declaration file", [
    node("scope", ESSENTIAL),
    node("declaration", ALWAYS),
    name,
    file,
    line,
  ]),
  DIMacro: schema("DIMacro", "", [
    enumerated("type", { ...ESSENTIAL, names: dwarfMacroTypes, bits: 8 }),
    line,
    string("name", REQUIRED),
    string("value"),
  ]),
  DIMacroFile: schema("DIMacroFile", "file nodes", [
    enumerated("type", { default: 3, printed: "never", names: dwarfMacroTypes, bits: 8 }),
    line,
    node("file", ESSENTIAL),
    node("nodes"),
  ]),
  DIModule: schema("DIModule", "file scope", [
    node("scope", ESSENTIAL),
    string("name", REQUIRED),
    string("configMacros"),
    string("includePath"),
    string("apinotes"),
    file,
    line,
    boolean("isDecl"),
  ]),
  DITemplateTypeParameter: schema("DITemplateTypeParameter", "type", [
    name,
    node("type", ESSENTIAL),
    boolean("defaulted"),
  ]),
  DITemplateValueParameter: schema("DITemplateValueParameter", "type value", [
    tagOr(0x30),
    name,
    type,
    boolean("defaulted"),
    node("value", ESSENTIAL),
  ]),
  DIGlobalVariable: schema("DIGlobalVariable", "scope file type declaration templateParams annotations", [
    string("name", { nonNull: true }),
    string("linkageName"),
    node("scope", ALWAYS),
    file,
    line,
    type,
    boolean("isLocal", ALWAYS),
    boolean("isDefinition", { ...ALWAYS, default: true }),
    node("declaration"),
    node("templateParams"),
    align,
    annotations,
  ]),
  DILocalVariable: schema("DILocalVariable", "scope file type annotations", [
    name,
    unsigned("arg", { bits: 16 }),
    localScope,
    file,
    line,
    type,
    flags,
    align,
    annotations,
  ]),
  DILabel: schema("DILabel", "scope file", [
    localScope,
    string("name", REQUIRED),
    node("file", REQUIRED),
    unsigned("line", REQUIRED),
    unsigned("column", { bits: 16, since: 21 }),
    boolean("isArtificial", { since: 21 }),
    unsigned("coroSuspendIdx", { default: null, since: 21 }),
  ]),
  DIGlobalVariableExpression: schema("DIGlobalVariableExpression", "var expr", [
    node("var", REQUIRED),
    node("expr", REQUIRED),
  ]),
  DIObjCProperty: schema("DIObjCProperty", "file type", [
    name,
    file,
    line,
    string("setter"),
    string("getter"),
    unsigned("attributes"),
    type,
  ]),
  DIImportedEntity: schema("DIImportedEntity", "scope entity file elements", [
    tag,
    name,
    node("scope", ESSENTIAL),
    node("entity"),
    file,
    line,
    node("elements"),
  ]),
};

export function findNodeSchema(kind: string): NodeSchema | undefined {
  return Object.hasOwn(debugNodes, kind) ? debugNodes[kind as DebugNodeKind] : undefined;
}
