// Debug-info nodes. A node is given a schema that prints only what the version has, and the nearest older form of the
// rest. None of this changes what a program does.

import { debugNodes, type FieldSchema, type NodeSchema } from "../../ir/debug-nodes.ts";
import {
  debugFlags,
  dwarfLanguageNames,
  dwarfLanguages,
  dwarfOperations,
  dwarfTags,
  nameTableKinds,
} from "../../ir/dwarf.ts";
import { type MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { DEFAULT_LLVM, DERIVED_TAGS, LANGUAGES_BY_NAME, SINCE } from "../../ir/versions.ts";
import { areSameItems } from "../../support/lists.ts";
import { listInUnits } from "../local-entities.ts";
import type { Downgrade } from "./context.ts";
import { newerOperation } from "./debug-records.ts";

type Edit = (context: Downgrade, node: MetadataNode) => void;

/** Makes a node one of another kind, with the fields that both have. */
function convert(node: MetadataNode, schema: NodeSchema): void {
  const { indexOf } = node.schema as NodeSchema;
  node.fields = schema.fields.map((field) => (field.name in indexOf ? node.get(field.name) : field.default));
  node.schema = schema;
}

function elementsOf(list: MetadataField): MetadataNode[] {
  return list instanceof MetadataNode ? list.fields.filter((field) => field instanceof MetadataNode) : [];
}

const EDITS: Readonly<Record<string, Edit>> = {
  DICompileUnit(context, unit) {
    const name = dwarfLanguageNames
      .name(Number(unit.get("sourceLanguageName")))
      ?.slice(dwarfLanguageNames.prefix.length);
    if (context.lacks(SINCE.languageDialect)) unit.set("dialect", 0);
    if (unit.get("sourceLanguageName") !== 0 && context.lacks(SINCE.languageName)) {
      const language = name === undefined ? "C" : (LANGUAGES_BY_NAME[name] ?? name);
      unit.set("language", dwarfLanguages.code(dwarfLanguages.prefix + language) ?? 0);
      unit.set("sourceLanguageName", 0);
    }
    if (nameTableKinds.asOf(context.llvm).name(Number(unit.get("nameTableKind"))) === undefined)
      unit.set("nameTableKind", 0);
  },
  DIDerivedType(context, type) {
    const row = DERIVED_TAGS.find(({ tag }) => dwarfTags.code(tag) === type.get("tag"));
    if (row === undefined || !context.lacks(row.since)) return;
    type.set("tag", dwarfTags.code(row.older) as number);
    if (row.older === "DW_TAG_typedef") type.set("extraData", null);
  },
  DISubprogram(context, subprogram) {
    const retained = elementsOf(subprogram.get("retainedNodes"));
    const kept = retained.filter(({ kind }) => {
      if (kind === "DILocalVariable" || kind === "DILabel") return true;
      return !context.lacks(kind === "DIImportedEntity" ? SINCE.retainedImports : SINCE.retainedDeclarations);
    });
    if (kept.length < retained.length) subprogram.set("retainedNodes", new MetadataNode(null, kept, false));
  },
  DISubrange(context, range) {
    const isBoundless = range.get("count") === null && range.get("upperBound") === null;
    if (isBoundless && context.lacks(SINCE.boundlessSubrange)) range.set("count", -1);
  },
  DIFixedPointType(context, type) {
    if (context.lacks(type.schema?.since)) convert(type, debugNodes.DIBasicType);
  },
  DISubrangeType(context, type) {
    if (!context.lacks(type.schema?.since)) return;
    convert(type, debugNodes.DIDerivedType);
    type.set("tag", dwarfTags.code("DW_TAG_typedef") as number);
  },
};

/** The DISubrangeTypes that bound an array become plain ranges, where elsewhere they become typedefs. */
function useOlderBounds(type: MetadataNode): void {
  const elements = elementsOf(type.get("elements"));
  if (!elements.some(({ schema }) => schema === debugNodes.DISubrangeType)) return;
  const ranges = elements.map((element) => {
    if (element.schema !== debugNodes.DISubrangeType) return element;
    const range = new MetadataNode(element.schema, element.fields, false);
    convert(range, debugNodes.DISubrange);
    if (range.get("upperBound") === null) range.set("count", -1);
    return range;
  });
  type.set("elements", new MetadataNode(null, ranges, false));
}

function olderSchema(context: Downgrade, schema: NodeSchema): NodeSchema {
  const fields = schema.fields.map((field): FieldSchema => {
    if (context.lacks(field.since)) return { ...field, printed: "never" };
    // A number that has no name yet is printed as a number.
    const names = field.kind === "enum" ? field.names?.asOf(context.llvm) : field.names;
    return names === field.names ? field : { ...field, names };
  });
  return areSameItems(fields, schema.fields) ? schema : { ...schema, fields };
}

/** The printer prepares once for each schema, so these are kept. */
const olderSchemas = new Map<string, NodeSchema>();

export function downgradeDebugNodes(context: Downgrade, copied: Iterable<MetadataNode>): void {
  const nodes = [...copied].filter(({ schema }) => schema !== null && schema.rest === undefined);
  const ofKind = (schema: NodeSchema): MetadataNode[] => nodes.filter((node) => node.schema === schema);
  context.place = undefined;
  if (context.lacks(debugNodes.DISubrangeType.since)) ofKind(debugNodes.DICompositeType).forEach(useOlderBounds);
  if (context.lacks(SINCE.mixedEmbeddedSource)) {
    const files = ofKind(debugNodes.DIFile);
    if (files.some((file) => file.get("source") === null)) for (const file of files) file.set("source", null);
  }
  if (context.lacks(SINCE.retainedDeclarations)) listInUnits(ofKind(debugNodes.DISubprogram));
  const operations = dwarfOperations.asOf(context.llvm);
  const flags = [...debugFlags.asOf(context.llvm).members.values()].reduce((all, flag) => all | flag);
  for (const node of nodes) {
    EDITS[node.kind]?.(context, node);
    const schema = node.schema as NodeSchema;
    for (const [index, field] of schema.fields.entries()) {
      const value = node.fields[index];
      if (field.names === debugFlags) node.fields[index] = Number(value) & flags;
      if (!(value instanceof MetadataNode)) continue;
      if (field.kind === "size" && context.lacks(SINCE.computedSizes)) node.fields[index] = 0;
      const operation = newerOperation(value, operations);
      if (operation !== undefined) context.refuse(`it has no ${operation}, which a ${node.kind} uses`);
    }
    // Bitcode has a layout for each of the usual schemas alone, and is for versions that need no other.
    if (context.llvm >= DEFAULT_LLVM) continue;
    const key = `${schema.name} ${context.llvm}`;
    node.schema = olderSchemas.get(key) ?? olderSchema(context, schema);
    olderSchemas.set(key, node.schema);
  }
}
