// Equal metadata need not be one object here, so a link compares it by content.

import { ConstantInt } from "../ir/constants.ts";
import { isSameMetadata } from "../ir/equality.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { spellConstant } from "./errors.ts";

/** How many levels of nodes an outline tells of. Nodes can form cycles, so it must stop. */
const OUTLINE_DEPTH = 2;

/** Text that equal metadata shares and little else does. */
function outlineOf(field: MetadataField, depth = OUTLINE_DEPTH): string {
  if (field instanceof ValueMetadata) {
    return field.value instanceof ConstantInt ? String(field.value.unsigned) : spellConstant(field.value);
  }
  if (!(field instanceof MetadataNode)) return String(field);
  if (depth === 0 || field.distinct) return "{}";
  return `{${field.fields.map((each) => outlineOf(each, depth - 1))}}`;
}

/** A set of metadata by content, in which not every two members need comparing. */
export class MetadataSet {
  private readonly distinct = new Set<MetadataNode>();
  private readonly byOutline = new Map<string, MetadataField[]>();

  constructor(members: readonly MetadataField[] = []) {
    for (const member of members) this.add(member);
  }

  has(field: MetadataField): boolean {
    if (field instanceof MetadataNode && field.distinct) return this.distinct.has(field);
    return this.byOutline.get(outlineOf(field))?.some((other) => isSameMetadata(other, field)) ?? false;
  }

  add(field: MetadataField): void {
    if (field instanceof MetadataNode && field.distinct) {
      this.distinct.add(field);
      return;
    }
    const outline = outlineOf(field);
    const alike = this.byOutline.get(outline) ?? [];
    alike.push(field);
    this.byOutline.set(outline, alike);
  }
}
