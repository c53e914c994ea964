import { ConstantInt } from "../../ir/constants.ts";
import { type Metadata, metadataTuple, ValueMetadata } from "../../ir/metadata.ts";
import { FLAG_BEHAVIORS, FLAGS, type FlagBehavior, type IRModule } from "../../ir/module.ts";
import { i8, i32 } from "../../ir/types.ts";

/** Flags that once made linking fail when they differed, and now merge. */
const RELAXED: readonly (readonly [key: RegExp, from: readonly FlagBehavior[], to: FlagBehavior])[] = [
  [/^PIC Level$/, ["error", "max"], "min"],
  [/^PIE Level$/, ["error"], "max"],
  [/^(branch-target-enforcement$|sign-return-address)/, ["error"], "min"],
];

const RENAMED: ReadonlyMap<string, string> = new Map([["amdgpu_code_object_version", "amdhsa_code_object_version"]]);

function integerIn(field: unknown): ConstantInt | undefined {
  return field instanceof ValueMetadata && field.value instanceof ConstantInt ? field.value : undefined;
}

export function upgradeModuleFlags(module: IRModule): void {
  const flags = module.namedMetadata.get(FLAGS) ?? [];
  let garbageCollection: ConstantInt | undefined;
  for (const [index, { fields }] of flags.entries()) {
    const [code, key, value] = fields as (Metadata | null)[];
    const behavior = FLAG_BEHAVIORS[Number(integerIn(code)?.raw) - 1];
    if (fields.length !== 3 || typeof key !== "string" || behavior === undefined) continue;
    if (key === "Objective-C Garbage Collection") garbageCollection = integerIn(value);
    const relaxed = RELAXED.find(([pattern, from]) => pattern.test(key) && from.includes(behavior))?.[2];
    const hasSpaces = key === "Objective-C Image Info Section" && typeof value === "string" && value.includes(" ");
    if (relaxed === undefined && !hasSpaces && !RENAMED.has(key)) continue;
    flags[index] = metadataTuple([
      i32.const(FLAG_BEHAVIORS.indexOf(relaxed ?? behavior) + 1),
      RENAMED.get(key) ?? key,
      hasSpaces ? value.replaceAll(" ", "") : value,
    ]);
  }
  const isObjectiveC = module.getFlag("Objective-C Image Info Version") !== undefined;
  if (isObjectiveC && module.getFlag("Objective-C Class Properties") === undefined) {
    module.setFlag("Objective-C Class Properties", 0, "override");
  }
  if (garbageCollection !== undefined && garbageCollection.type !== i8) splitSwiftVersion(module, garbageCollection);
}

/** Swift once kept its version in the upper three bytes of the flag for garbage collection. */
function splitSwiftVersion(module: IRModule, { unsigned }: ConstantInt): void {
  const [collection, abi, minor, major] = [0n, 8n, 16n, 24n].map((shift) => Number((unsigned >> shift) & 0xffn));
  module.setFlag("Objective-C Garbage Collection", i8.const(collection));
  if (unsigned <= 0xffn) return;
  module.setFlag("Swift ABI Version", abi);
  module.setFlag("Swift Major Version", i8.const(major));
  module.setFlag("Swift Minor Version", i8.const(minor));
}
