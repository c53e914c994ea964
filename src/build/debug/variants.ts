// Tagged unions, as a struct with a variant part (DWARF 5, 5.7.10). Each variant is a struct as large as the whole, and
// unnamed fields are called __0, __1 and so on: that is how rustc describes an enum, and so what debuggers expect.

import type { DataLayout } from "../../ir/data-layout.ts";
import { type MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { UsageError } from "../../support/errors.ts";
import type { TaggedUnion, UnionVariant } from "../tagged-union.ts";
import { debugFlag, debugNode, tupleOf } from "./nodes.ts";
import { type DebugType, namedEntries, requireSize } from "./type.ts";

/**
 * The fields of each variant of a tagged union: a list of types, or types by name. A variant with no fields may be
 * omitted.
 */
export type DebugVariants = Readonly<Record<string, readonly DebugType[] | Readonly<Record<string, DebugType>>>>;

function variantStruct(
  owner: MetadataNode,
  union: TaggedUnion,
  { name, payload }: UnionVariant,
  given: DebugVariants[string],
  dataLayout: DataLayout,
): MetadataNode {
  const fields = Array.isArray(given)
    ? given.map((type, index) => ({ name: `__${index}`, type }))
    : namedEntries("field", given as Record<string, DebugType>);
  if (fields.length !== payload.fields.length)
    throw new UsageError(
      `The variant ${name} has ${payload.fields.length} fields, but ${fields.length} are described.`,
    );
  const file = owner.get("file");
  const size = dataLayout.sizeOf(union.type) * 8;
  const struct = debugNode("DICompositeType", { tag: "structure_type", name, scope: owner, file, size }, true);
  const members = fields.map((field, index) => {
    const what = `Field ${index} of the variant ${name}`;
    const [described, held] = [requireSize(what, field.type), dataLayout.sizeOf(payload.fields[index])];
    if (described !== held) throw new UsageError(`${what} has ${held} bytes, but its debug type has ${described}.`);
    const offset = (union.payloadOffset + dataLayout.offsetOf(payload, index)) * 8;
    const member = { name: field.name, scope: struct, file, baseType: field.type.node, size: held * 8, offset };
    return debugNode("DIDerivedType", { tag: "member", ...member });
  });
  struct.set("elements", tupleOf(members));
  return struct;
}

/** The one element of the struct `owner`, which describes `union`. */
export function variantPart(
  owner: MetadataNode,
  union: TaggedUnion,
  variants: DebugVariants,
  tagType: DebugType,
  dataLayout: DataLayout,
): MetadataNode {
  const file = owner.get("file");
  const size = dataLayout.sizeOf(union.type) * 8;
  const tag = { tag: "member", scope: owner, file, baseType: tagType.node, size: union.tagType.bits };
  const discriminator = debugNode("DIDerivedType", { ...tag, flags: debugFlag("Artificial") });
  const part = debugNode("DICompositeType", { tag: "variant_part", scope: owner, file, size, discriminator }, true);
  const members = structsOf(owner, union, variants, dataLayout).map((baseType, index) => {
    const { name, tag } = union.variants[index];
    const extraData = new ValueMetadata(union.tagType.const(tag));
    return debugNode("DIDerivedType", { tag: "member", name, scope: part, file, baseType, size, extraData });
  });
  part.set("elements", tupleOf(members));
  return part;
}

/** CodeView has no variant parts, so there the struct has the tag and every variant as overlapping fields. */
export function overlappingMembers(
  owner: MetadataNode,
  union: TaggedUnion,
  variants: DebugVariants,
  tagType: DebugType,
  dataLayout: DataLayout,
): MetadataNode[] {
  const member = (name: string, baseType: MetadataNode): MetadataNode =>
    debugNode("DIDerivedType", { tag: "member", name, scope: owner, baseType, size: baseType.get("size") });
  const structs = structsOf(owner, union, variants, dataLayout);
  return [member("__tag", tagType.node), ...structs.map((struct, index) => member(union.variants[index].name, struct))];
}

function structsOf(
  owner: MetadataNode,
  union: TaggedUnion,
  variants: DebugVariants,
  dataLayout: DataLayout,
): MetadataNode[] {
  for (const name of Object.keys(variants)) union.variant(name);
  return union.variants.map((variant) => {
    const fields = Object.hasOwn(variants, variant.name) ? variants[variant.name] : [];
    return variantStruct(owner, union, variant, fields, dataLayout);
  });
}
