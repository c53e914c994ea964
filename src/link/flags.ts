// Merges module flags by their behaviours (LangRef, "Module Flags Metadata").

import { ConstantInt } from "../ir/constants.ts";
import { isSameMetadata } from "../ir/equality.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { FLAG_BEHAVIORS, FLAGS, type FlagBehavior } from "../ir/module.ts";
import { clash, contrast, type Sides, spellConstant } from "./errors.ts";
import { MetadataSet } from "./same-metadata.ts";

function integerOf(field: MetadataField): bigint | undefined {
  return field instanceof ValueMetadata && field.value instanceof ConstantInt ? field.value.unsigned : undefined;
}

function behaviorOf(flag: MetadataNode): FlagBehavior | undefined {
  return FLAG_BEHAVIORS[Number(integerOf(flag.fields[0])) - 1];
}

function spell(field: MetadataField | undefined, depth = 0): string {
  if (field instanceof ValueMetadata) return spellConstant(field.value);
  if (!(field instanceof MetadataNode)) return field === undefined ? "absent" : JSON.stringify(String(field));
  return depth > 1 ? "!{…}" : `!{${field.fields.map((each) => spell(each, depth + 1)).join(", ")}}`;
}

function elementsOf(field: MetadataField): readonly MetadataField[] {
  return field instanceof MetadataNode ? field.fields : [];
}

function withoutRepeats(fields: readonly MetadataField[]): MetadataField[] {
  const seen = new MetadataSet();
  return fields.filter((field) => {
    if (seen.has(field)) return false;
    seen.add(field);
    return true;
  });
}

/**
 * The flags of the linked module, with any warnings. Neither module is changed. `adopt` is applied to whatever is taken
 * from the source, so a first run without it finds the clashes.
 */
export function mergeFlags(
  sides: Sides,
  adopt = (node: MetadataNode): MetadataNode => node,
): { flags: MetadataNode[]; warnings: string[] } {
  const flags = [...(sides.destination.namedMetadata.get(FLAGS) ?? [])];
  const theirs = (sides.source.namedMetadata.get(FLAGS) ?? []).map(adopt);
  const warnings: string[] = [];
  if (flags.length === 0 || theirs.length === 0) return { flags: flags.concat(theirs), warnings };

  const isRequirement = (flag: MetadataNode): boolean => behaviorOf(flag) === "require";
  const places = new Map(
    flags.flatMap((flag, index) => (isRequirement(flag) ? [] : [[flag.fields[1], index] as const])),
  );
  const shared = new Set<MetadataField>();
  for (const flag of theirs) {
    const key = flag.fields[1];
    const place = places.get(key);
    if (isRequirement(flag)) {
      if (!flags.some((other) => isRequirement(other) && isSameMetadata(other.fields[2], flag.fields[2])))
        flags.push(flag);
    } else if (place === undefined) places.set(key, flags.push(flag) - 1);
    else {
      shared.add(key);
      flags[place] = mergeFlag(sides, flags[place], flag, warnings);
    }
  }
  for (const [key, place] of places) {
    const [behavior, , value] = flags[place].fields;
    // A module that lacks such a flag counts as having 0.
    if (shared.has(key) || behaviorOf(flags[place]) !== "min" || !(value instanceof ValueMetadata)) continue;
    flags[place] = new MetadataNode(null, [behavior, key, new ValueMetadata(value.value.type.zero())], false);
  }
  for (const requirement of flags.filter(isRequirement)) {
    const [key, wanted] = elementsOf(requirement.fields[2]);
    const value = flags[places.get(key) ?? -1]?.fields[2];
    if (isSameMetadata(value, wanted)) continue;
    throw clash(
      sides,
      `the module flag ${spell(key)} is required to be ${spell(wanted)}, but would be ${spell(value)}.`,
    );
  }
  return { flags, warnings };
}

function mergeFlag(sides: Sides, ours: MetadataNode, theirs: MetadataNode, warnings: string[]): MetadataNode {
  const [, key, ourValue] = ours.fields;
  const theirValue = theirs.fields[2];
  const behaviors = [behaviorOf(ours), behaviorOf(theirs)];
  const [ourBehavior, theirBehavior] = behaviors;
  const isSame = isSameMetadata(ourValue, theirValue);
  const difference = `the module flag ${spell(key)} is ${contrast(sides, spell(ourValue), spell(theirValue))}`;
  if (ourBehavior !== theirBehavior && behaviors.includes("override"))
    return ourBehavior === "override" ? ours : theirs;

  // "warning" gives way to "min" and "max".
  const ruling = ourBehavior === "warning" ? theirs : ours;
  const behavior = behaviorOf(ruling);
  if (ourBehavior !== theirBehavior && !(behaviors.includes("warning") && (behavior === "min" || behavior === "max"))) {
    throw clash(
      sides,
      `the module flag ${spell(key)} has the behaviour ${contrast(sides, `${ourBehavior}`, `${theirBehavior}`)}.`,
    );
  }
  if (behaviors.includes("warning") && !isSame) warnings.push(difference);
  switch (behavior) {
    case "warning":
      return ours;
    case "min":
    case "max": {
      const theirsIsLess = (integerOf(theirValue) ?? 0n) < (integerOf(ourValue) ?? 0n);
      const value = theirsIsLess === (behavior === "min") ? theirValue : ourValue;
      return new MetadataNode(null, [ruling.fields[0], key, value], false);
    }
    case "append":
    case "appendUnique": {
      const joined = [...elementsOf(ourValue), ...elementsOf(theirValue)];
      const elements = behavior === "append" ? joined : withoutRepeats(joined);
      return new MetadataNode(null, [ruling.fields[0], key, new MetadataNode(null, elements, true)], true);
    }
    default:
      if (isSame) return ours;
      throw clash(sides, `${difference}.`);
  }
}
