// The size and alignment of a type that is known only by its node, such as one from a parsed module.

import type { DataLayout } from "../../ir/data-layout.ts";
import { dwarfTags } from "../../ir/dwarf.ts";
import { type MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { intType } from "../../ir/types.ts";
import { codeOf, debugFlag } from "./nodes.ts";

/** The elements of a struct that take room in it. */
const STORED_ELEMENTS = ["member", "inheritance", "variant_part"];
const MAX_SCALAR_ALIGN = 16;

function fieldOf(node: MetadataNode, name: string): MetadataField | undefined {
  return node.schema?.indexOf[name] === undefined ? undefined : node.get(name);
}

function hasFlag(node: MetadataNode, flag: string): boolean {
  return (Number(fieldOf(node, "flags") ?? 0) & debugFlag(flag)) !== 0;
}

function isStored(element: MetadataField): element is MetadataNode {
  if (!(element instanceof MetadataNode) || hasFlag(element, "StaticMember")) return false;
  return STORED_ELEMENTS.some((tag) => fieldOf(element, "tag") === codeOf(dwarfTags, tag));
}

/** A typedef or a qualified type has no size of its own, and takes that of its base. */
export function sizeOfNode(type: MetadataNode): number | undefined {
  const chain = new Set([type]);
  for (const node of chain) {
    const bits = fieldOf(node, "size");
    if (typeof bits !== "number" || hasFlag(node, "FwdDecl")) return undefined;
    if (bits > 0 || node.kind !== "DIDerivedType") return Math.ceil(bits / 8);
    const base = node.get("baseType");
    if (base instanceof MetadataNode) chain.add(base);
  }
  return undefined;
}

/** A node seldom states its alignment, so it is worked out as C would. */
export function alignOfNode(type: MetadataNode, dataLayout: DataLayout): number {
  let align = 1;
  const parts = new Set([type]);
  for (const node of parts) {
    const stated = Number(fieldOf(node, "align") ?? 0) / 8;
    const base = fieldOf(node, "baseType");
    const elements = fieldOf(node, "elements");
    const size = sizeOfNode(node) || 1;
    const isLikeBase = node.kind === "DICompositeType" || isStored(node) || fieldOf(node, "size") === 0;
    if (stated > 0) align = Math.max(align, stated);
    else if (hasFlag(node, "Vector")) align = Math.max(align, size);
    else if (base instanceof MetadataNode && isLikeBase) parts.add(base);
    else if (elements instanceof MetadataNode) for (const field of elements.fields.filter(isStored)) parts.add(field);
    else if (node.kind !== "DIStringType") align = Math.max(align, scalarAlign(size, dataLayout));
  }
  return align;
}

function scalarAlign(size: number, dataLayout: DataLayout): number {
  const largestPowerOfTwo = size & -size;
  return Math.min(largestPowerOfTwo, dataLayout.alignOf(intType(Math.min(size, MAX_SCALAR_ALIGN) * 8)));
}
