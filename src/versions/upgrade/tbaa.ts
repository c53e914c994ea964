import { type Metadata, MetadataNode, metadataTuple } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { i64 } from "../../ir/types.ts";

/** Turns each `!tbaa` that names a scalar type alone into an access tag: base type, access type and offset. */
export function upgradeTbaa(module: IRModule): void {
  const tags = new Map<MetadataNode, MetadataNode>();
  for (const fn of module.functions) {
    for (let block = fn.firstBlock; block; block = block.next) {
      for (let instruction = block.first; instruction; instruction = instruction.next) {
        const node = instruction.extras === null ? undefined : instruction.getMetadata("tbaa");
        if (node === undefined || !isScalarTag(node)) continue;
        const tag = tags.get(node) ?? accessTag(node);
        tags.set(node, tag);
        instruction.setMetadata("tbaa", tag);
      }
    }
  }
}

export function isScalarTag({ schema, fields }: MetadataNode): boolean {
  return schema === null && fields.length > 0 && !(fields[0] instanceof MetadataNode && fields.length >= 3);
}

function accessTag(node: MetadataNode): MetadataNode {
  if (node.fields.length !== 3) return metadataTuple([node, node, i64.const(0)]);
  const [name, parent, isConstant] = node.fields as (Metadata | null)[];
  const type = metadataTuple([name, parent]);
  return metadataTuple([type, type, i64.const(0), isConstant]);
}
