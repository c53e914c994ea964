// What each debug-info node may hold.

import { isNode, LOCAL_SCOPES } from "../analysis/scopes.ts";
import { DW_OP_LLVM_fragment, isValidExpression, operationLength } from "../ir/debug-expression.ts";
import type { DebugNodeKind, NodeSchema } from "../ir/debug-nodes.ts";
import { debugFlags, dwarfEncodings, dwarfTags, subprogramFlags } from "../ir/dwarf.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { lazy } from "../support/lazy.ts";
import type { Checker } from "./checker.ts";
import { mayBeSameMetadata } from "./queries/metadata.ts";
import type { Violation } from "./violation.ts";

/** What a field may hold when it is not null. */
interface Demand {
  readonly wanted: string;
  accepts(field: MetadataField): boolean;
}

function nodeOf(wanted: string, kinds: readonly string[]): Demand {
  const set = new Set(kinds);
  return { wanted, accepts: (field) => field instanceof MetadataNode && set.has(field.kind) };
}

const exactly = (...kinds: string[]): Demand => nodeOf(`a ${kinds.join(" or a ")}`, kinds);
const isNumber = (field: MetadataField): boolean =>
  typeof field === "number" || typeof field === "bigint" || field instanceof ValueMetadata;

function numberOr(demand: Demand): Demand {
  return { wanted: `a number or ${demand.wanted}`, accepts: (field) => isNumber(field) || demand.accepts(field) };
}

function listOf(demand: Demand, allowsNull = false): Demand {
  const accepts = (element: MetadataField): boolean => (element === null ? allowsNull : demand.accepts(element));
  return {
    wanted: `a tuple in which each is ${demand.wanted}`,
    accepts: (field) => field instanceof MetadataNode && field.schema === null && field.fields.every(accepts),
  };
}

const TYPES = ["Basic", "FixedPoint", "String", "Subrange", "Derived", "Composite", "Subroutine"].map(
  (it) => `DI${it}Type`,
);

const SCOPES = [...TYPES, ...LOCAL_SCOPES, "DIFile", "DICompileUnit", "DINamespace", "DIModule", "DICommonBlock"];
const COMPUTED = ["DILocalVariable", "DIGlobalVariable", "DIExpression"];
const UNTAGGED = ["tuple", "DIExpression", "DILocation", "DIGlobalVariableExpression", "DIMacro", "DIMacroFile"];
const RETAINED_TYPES = ["DICompositeType", "DIDerivedType", "DISubrangeType"];
const LOCALS = ["DILocalVariable", "DILabel", "DIImportedEntity"];

const type = nodeOf("a type", TYPES);
const scope = nodeOf("a scope", SCOPES);
const localScope = nodeOf("a subprogram or a lexical block", LOCAL_SCOPES);
const file = exactly("DIFile");
const number: Demand = { wanted: "a number", accepts: isNumber };
const computed = nodeOf("a variable or an expression", COMPUTED);
const bound = numberOr(computed);
const memberBound = numberOr(nodeOf("a variable, a member or an expression", [...COMPUTED, "DIDerivedType"]));
const templateParams = listOf(exactly("DITemplateTypeParameter", "DITemplateValueParameter"));
const macros = listOf(exactly("DIMacro", "DIMacroFile"));
const bounds = { count: bound, lowerBound: bound, upperBound: bound, stride: bound };
const anything: Demand = { wanted: "not null", accepts: () => true };

interface NodeRule {
  readonly fields?: Readonly<Record<string, Demand>>;
  /** The fields that cannot be null. */
  readonly needs?: readonly string[];
  /** The tags that it may have, without `DW_TAG_`. */
  readonly tags?: string;
  readonly violation?: (node: MetadataNode, checker: Checker) => Violation;
}

const rows = (): Partial<Record<DebugNodeKind, NodeRule>> => ({
  DILocation: {
    fields: { scope: localScope, inlinedAt: exactly("DILocation") },
    needs: ["scope"],
    violation: placeViolation,
  },
  DIExpression: {
    violation: (node) => !isValidExpression(node.fields) && "its operations are malformed or out of order",
  },
  DIAssignID: { violation: (node) => !node.distinct && "it must be distinct" },
  GenericDINode: { violation: (node) => node.get("tag") === 0 && "it needs a tag" },
  DISubrange: { fields: bounds, violation: subrangeViolation },
  DIGenericSubrange: { fields: bounds, needs: ["lowerBound", "stride"], violation: extentViolation },
  DIBasicType: {
    fields: { size: number },
    tags: "base_type unspecified_type string_type",
  },
  DIFixedPointType: { fields: { size: number }, tags: "base_type", violation: fixedPointViolation },
  DIStringType: { tags: "string_type" },
  DISubrangeType: {
    fields: {
      baseType: type,
      size: number,
      lowerBound: memberBound,
      upperBound: memberBound,
      stride: bound,
      bias: bound,
    },
  },
  DIDerivedType: {
    fields: { scope, file, baseType: type, size: bound },
    tags: `typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type const_type immutable_type
      volatile_type restrict_type atomic_type LLVM_ptrauth_type member variable inheritance friend set_type
      template_alias`,
    violation: derivedTypeViolation,
  },
  DICompositeType: {
    fields: {
      scope,
      file,
      baseType: type,
      elements: listOf(anything),
      vtableHolder: type,
      templateParams,
      size: bound,
    },
    tags: "array_type structure_type union_type enumeration_type class_type variant_part variant namelist",
    violation: compositeTypeViolation,
  },
  DISubroutineType: { fields: { types: listOf(type, true) }, violation: referenceViolation },
  DIFile: { violation: checksumViolation },
  DICompileUnit: {
    fields: {
      file,
      enums: listOf({
        wanted: "an enumeration",
        accepts: (it) => isNode(it, "DICompositeType") && hasTag(it, "DW_TAG_enumeration_type"),
      }),
      retainedTypes: listOf({
        wanted: "a type or a declaration",
        accepts: (it) => type.accepts(it) || (isNode(it, "DISubprogram") && !isDefinition(it)),
      }),
      globals: listOf(exactly("DIGlobalVariableExpression")),
      imports: listOf(exactly("DIImportedEntity")),
      macros,
    },
    needs: ["file"],
    violation: (unit) =>
      unit.distinct
        ? !(unit.get("file") as MetadataNode).get("filename") && "its file needs a name"
        : "it must be distinct",
  },
  DISubprogram: {
    fields: {
      scope,
      file,
      type: exactly("DISubroutineType"),
      containingType: type,
      templateParams,
      unit: exactly("DICompileUnit"),
      declaration: { wanted: "a declaration", accepts: (it) => isNode(it, "DISubprogram") && !isDefinition(it) },
      retainedNodes: listOf(exactly(...LOCALS, ...RETAINED_TYPES, "DIGlobalVariableExpression")),
      thrownTypes: listOf(type),
    },
    violation: subprogramViolation,
  },
  DILexicalBlock: {
    fields: { scope: localScope },
    needs: ["scope"],
    violation: (node) =>
      placeViolation(node) || (node.get("line") === 0 && node.get("column") !== 0 && "a column needs a line"),
  },
  DILexicalBlockFile: { fields: { scope: localScope }, needs: ["scope"], violation: placeViolation },
  DINamespace: { fields: { scope } },
  DICommonBlock: { fields: { scope, declaration: exactly("DIGlobalVariable") } },
  DIMacro: {
    needs: ["name"],
    violation: (node) =>
      ![1, 2].includes(Number(node.get("type"))) && "its type must be DW_MACINFO_define or DW_MACINFO_undef",
  },
  DIMacroFile: { fields: { file, nodes: macros } },
  DIModule: { needs: ["name"] },
  DITemplateTypeParameter: { fields: { type } },
  DITemplateValueParameter: {
    fields: { type },
    tags: "template_value_parameter GNU_template_template_param GNU_template_parameter_pack",
  },
  DIGlobalVariable: {
    fields: { scope, file, type, declaration: exactly("DIDerivedType") },
    violation: (node) => node.get("isDefinition") === true && node.get("type") === null && "a definition needs a type",
  },
  DILocalVariable: {
    fields: { scope: localScope, file, type: nodeOf("the type of a value", TYPES.slice(0, -1)) },
    needs: ["scope"],
  },
  DILabel: { fields: { scope: localScope, file }, needs: ["scope"] },
  DIGlobalVariableExpression: {
    fields: { var: exactly("DIGlobalVariable"), expr: exactly("DIExpression") },
    needs: ["var"],
    violation: (node) => fragmentViolation(node.get("var") as MetadataNode, node.get("expr")),
  },
  DIObjCProperty: { fields: { type, file } },
  DIImportedEntity: {
    fields: {
      scope,
      entity: { wanted: "a debug-info node", accepts: (it) => isNode(it) && !UNTAGGED.includes(it.kind) },
    },
    tags: "imported_module imported_declaration",
  },
});

/** A rule with its fields found by number, since a large program has millions of nodes. */
interface PreparedRule {
  readonly fields: readonly { readonly index: number; readonly name: string; readonly demand: Demand }[];
  readonly needs: readonly number[];
  readonly tags: ReadonlySet<unknown> | undefined;
  readonly violation: NodeRule["violation"];
}

const rules = lazy(rows);
const prepared = new Map<NodeSchema, PreparedRule>();

function prepare(schema: NodeSchema): PreparedRule {
  const { fields = {}, needs = [], tags, violation } = rules()[schema.name as DebugNodeKind] ?? {};
  const rule = {
    fields: Object.entries(fields).map(([name, demand]) => ({ index: schema.indexOf[name], name, demand })),
    needs: needs.map((name) => schema.indexOf[name]),
    tags: tags === undefined ? undefined : new Set(tags.split(/\s+/).map((tag) => dwarfTags.code(`DW_TAG_${tag}`))),
    violation,
  };
  prepared.set(schema, rule);
  return rule;
}

export function debugNodeViolation(checker: Checker, node: MetadataNode): Violation {
  const schema = node.schema as NodeSchema;
  const rule = prepared.get(schema) ?? prepare(schema);
  const { fields } = node;
  for (let at = 0; at < rule.needs.length; at++) {
    const index = rule.needs[at];
    if (!fields[index] && fields[index] !== 0) return `it needs a ${schema.fields[index].name}`;
  }
  for (let at = 0; at < rule.fields.length; at++) {
    const { index, name, demand } = rule.fields[at];
    if (fields[index] !== null && !demand.accepts(fields[index])) return `its ${name} must be ${demand.wanted}`;
  }
  if (rule.tags?.has(node.get("tag")) === false) return `it cannot have the tag ${tagOf(node)}`;
  return rule.violation?.(node, checker);
}

/** Names a node for a message, such as `DILocalVariable "x"`. */
export function describeNode(node: MetadataNode): string {
  const name = node.schema?.indexOf.name === undefined ? null : node.get("name");
  return typeof name === "string" ? `${node.kind} ${JSON.stringify(name)}` : node.kind;
}

/** Whether a node belongs to one function, and is not shared as types and units are. */
export function isLocalNode(node: MetadataNode): boolean {
  return isNode(node, "DILocation", "DIExpression", "DIAssignID", ...LOCALS, ...LOCAL_SCOPES);
}

function tagOf(node: MetadataNode): string {
  return dwarfTags.name(Number(node.get("tag"))) ?? String(node.get("tag"));
}

function hasTag(node: MetadataNode, tag: string): boolean {
  return node.get("tag") === dwarfTags.code(tag);
}

function hasFlag(node: MetadataNode, flag: string): boolean {
  return (Number(node.get("flags")) & (debugFlags.code(flag) ?? 0)) !== 0;
}

function isDefinition(subprogram: MetadataNode): boolean {
  return (Number(subprogram.get("spFlags")) & (subprogramFlags.code("DISPFlagDefinition") ?? 0)) !== 0;
}

function encodingOf(node: MetadataNode): string {
  return dwarfEncodings.name(Number(node.get("encoding"))) ?? "";
}

function placeViolation(node: MetadataNode): Violation {
  const parent = node.get("scope") as MetadataNode;
  return parent.kind === "DISubprogram" && !isDefinition(parent) && "its scope must be a definition, not a declaration";
}

function referenceViolation(node: MetadataNode): Violation {
  return (
    hasFlag(node, "DIFlagLValueReference") &&
    hasFlag(node, "DIFlagRValueReference") &&
    "it cannot be both kinds of reference"
  );
}

function extentViolation(node: MetadataNode): Violation {
  return node.get("count") !== null && node.get("upperBound") !== null && "it cannot have both count and upperBound";
}

function subrangeViolation(node: MetadataNode): Violation {
  return extentViolation(node) || (Number(node.get("count")) < -1 && "its count cannot be below -1");
}

function fixedPointViolation(node: MetadataNode): Violation {
  if (!encodingOf(node).endsWith("signed_fixed")) return "its encoding must be signed_fixed or unsigned_fixed";
  const isRational = node.get("kind") === 2;
  const unused = (isRational ? ["factor"] : ["numerator", "denominator"]).find((name) => Number(node.get(name)) !== 0);
  return unused && `this kind has no ${unused}`;
}

function derivedTypeViolation(node: MetadataNode): Violation {
  const extra = node.get("extraData");
  if (node.get("dwarfAddressSpace") !== null && !/_(pointer|reference)_type$/.test(tagOf(node))) {
    return "only pointers and references have a dwarfAddressSpace";
  }
  switch (tagOf(node)) {
    case "DW_TAG_variable":
      return !hasFlag(node, "DIFlagStaticMember") && "with the tag DW_TAG_variable it must be a static member";
    case "DW_TAG_ptr_to_member_type":
      return extra !== null && !type.accepts(extra) && "its extraData must be the type of the class";
    case "DW_TAG_template_alias":
      return extra !== null && !isNode(extra, "tuple") && "its extraData must be a tuple of template parameters";
    case "DW_TAG_member":
    case "DW_TAG_inheritance": {
      if (!isNode(extra) || extra.kind === "DIObjCProperty") return undefined;
      const isValid = extra.kind === "tuple" && extra.fields.length === 1 && isNumber(extra.fields[0]);
      return !isValid && "its extraData must be a constant, a string, a property or a tuple of one constant";
    }
    case "DW_TAG_set_type": {
      const base = node.get("baseType");
      const isEnumeration = isNode(base, "DICompositeType") && hasTag(base, "DW_TAG_enumeration_type");
      const isDiscrete = isNode(base, "DIBasicType") && /_((un)?signed(_char)?|boolean)$/.test(encodingOf(base));
      const isValid = base === null || isEnumeration || isDiscrete || isNode(base, "DISubrangeType");
      return !isValid && "the baseType of a set must be an enumeration, a subrange or an integer";
    }
    default:
      return undefined;
  }
}

function compositeTypeViolation(node: MetadataNode): Violation {
  if (hasFlag(node, "DIFlagReservedBit4")) return "the flag of block-by-reference structs is no longer supported";
  if (hasFlag(node, "DIFlagVector")) {
    const elements = (node.get("elements") as MetadataNode | null)?.fields ?? [];
    if (elements.length !== 1 || !isNode(elements[0], "DISubrange", "DISubrangeType"))
      return "a vector needs one subrange";
  }
  const discriminator = node.get("discriminator");
  if (discriminator !== null && !(isNode(discriminator, "DIDerivedType") && hasTag(node, "DW_TAG_variant_part"))) {
    return "only a variant part has a discriminator, which must be a member";
  }
  if (hasTag(node, "DW_TAG_array_type"))
    return node.get("baseType") === null ? "an array needs a baseType" : referenceViolation(node);
  const misplaced = ["dataLocation", "associated", "allocated", "rank"].find((name) => node.get(name) !== null);
  return misplaced === undefined ? referenceViolation(node) : `only an array can have ${misplaced}`;
}

/** By the number of the checksum's kind: MD5, SHA1, SHA256. */
const CHECKSUM_DIGITS = [0, 32, 40, 64];

function checksumViolation(node: MetadataNode): Violation {
  const digits = CHECKSUM_DIGITS[Number(node.get("checksumkind"))];
  const checksum = String(node.get("checksum") ?? "");
  const isValid = digits === 0 || (checksum.length === digits && /^[0-9a-f]*$/i.test(checksum));
  return !isValid && `its checksum must be ${digits} hexadecimal digits`;
}

function subprogramViolation(node: MetadataNode, checker: Checker): Violation {
  if (node.get("file") === null && node.get("line") !== 0) return "a line needs a file";
  for (const local of (node.get("retainedNodes") as MetadataNode | null)?.fields ?? []) {
    const unit = node.get("unit");
    if (
      !LOCALS.includes((local as MetadataNode).kind) &&
      !(isNode(unit, "DICompileUnit") && unit.get("retainsDeclarations"))
    ) {
      return `it retains ${describeNode(local as MetadataNode)}, which is allowed only in IR read from LLVM 23`;
    }
    const declared = isNode(local, "DIGlobalVariableExpression") ? local.get("var") : local;
    const owner = declared instanceof MetadataNode ? checker.scopes.subprogramOf(declared.get("scope")) : undefined;
    if (!mayBeSameMetadata(owner, node))
      return `it retains ${describeNode(local as MetadataNode)}, whose scope is not in it`;
  }
  if (isDefinition(node)) {
    if (!node.distinct) return "a definition must be distinct";
    return node.get("unit") === null ? "a definition needs a unit" : referenceViolation(node);
  }
  const misplaced = node.get("unit") !== null ? "unit" : node.get("declaration") !== null && "declaration";
  if (misplaced) return `only a definition, with DISPFlagDefinition, has a ${misplaced}`;
  return hasFlag(node, "DIFlagAllCallsDescribed")
    ? "only a definition has DIFlagAllCallsDescribed"
    : referenceViolation(node);
}

/** The size in bits of a variable, found through any typedefs and qualifiers; 0 if it is unknown. */
function sizeOf(variable: MetadataNode): number {
  const seen = new Set<MetadataNode>();
  for (let at = variable.get("type"); isNode(at, ...TYPES.slice(0, -1)) && !seen.has(at); at = at.get("baseType")) {
    seen.add(at);
    const size = Number(at.get("size")) || 0;
    if (size !== 0 || at.kind !== "DIDerivedType") return size;
  }
  return 0;
}

/** What is wrong with an expression that describes a part of a variable. */
export function fragmentViolation(variable: MetadataNode, expression: MetadataField): Violation {
  if (!isNode(expression, "DIExpression") || expression.fields.length === 0) return undefined;
  const { fields } = expression;
  let index = 0;
  while (index < fields.length && fields[index] !== DW_OP_LLVM_fragment) index += operationLength(fields[index]);
  const size = index + 3 === fields.length ? sizeOf(variable) : 0;
  if (size === 0) return undefined;
  const [offset, length] = [Number(fields[index + 1]), Number(fields[index + 2])];
  if (offset + length > size) return `the fragment lies outside the ${size} bits of ${describeNode(variable)}`;
  return length === size && `the fragment covers all of ${describeNode(variable)}, so it must be left out`;
}
