import { ConstantInt } from "../../ir/constants.ts";
import { type Metadata, MetadataNode, metadataTuple, ValueMetadata } from "../../ir/metadata.ts";
import { FLAG_BEHAVIORS, type FlagBehavior, type IRModule } from "../../ir/module.ts";
import { i32, i64 } from "../../ir/types.ts";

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

/** Flags that once made linking fail when they differed, and now merge. */
const RELAXED_FLAGS: readonly (readonly [key: RegExp, from: readonly FlagBehavior[], to: FlagBehavior])[] = [
  [/^PIC Level$/, ["error", "max"], "min"],
  [/^PIE Level$/, ["error"], "max"],
  [/^(branch-target-enforcement$|sign-return-address)/, ["error"], "min"],
];

export function upgradeModuleFlags(module: IRModule): void {
  const flags = module.namedMetadata.get("llvm.module.flags") ?? [];
  for (const [index, { fields }] of flags.entries()) {
    const [behavior, key, value] = fields as (Metadata | null)[];
    const code = behavior instanceof ValueMetadata ? behavior.value : undefined;
    if (fields.length !== 3 || typeof key !== "string" || !(code instanceof ConstantInt)) continue;
    const current = FLAG_BEHAVIORS[Number(code.raw) - 1];
    const relaxed = RELAXED_FLAGS.find(([pattern, from]) => pattern.test(key) && from.includes(current))?.[2];
    if (relaxed !== undefined)
      flags[index] = metadataTuple([i32.const(FLAG_BEHAVIORS.indexOf(relaxed) + 1), key, value]);
  }
}
