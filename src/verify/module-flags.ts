// Module flags, and the other named metadata that LLVM reads.

import { stripPointerCasts } from "../analysis/operands.ts";
import { isNode } from "../analysis/scopes.ts";
import { type MetadataField, type MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { FLAG_BEHAVIORS, FLAGS, type FlagBehavior } from "../ir/module.ts";
import type { Checker } from "./checker.ts";
import { integerIn, mayBeSameMetadata } from "./queries/metadata.ts";
import { accessTagViolation } from "./tbaa.ts";
import type { Violation } from "./violation.ts";

type ValueRule = readonly [wanted: string, accepts: (value: MetadataField) => unknown];

const INTEGER: ValueRule = ["an integer", (value) => integerIn(value)];
const NODE: ValueRule = ["a node", (value) => isNode(value)];

const BY_BEHAVIOR: Partial<Record<FlagBehavior, ValueRule>> = {
  max: INTEGER,
  min: ["an integer that is not negative", (value) => (integerIn(value)?.signed ?? -1n) >= 0n],
  append: NODE,
  appendUnique: NODE,
  require: [
    "a key and a value",
    (value) => isNode(value) && value.fields.length === 2 && typeof value.fields[0] === "string",
  ],
};

function isProfiledCall(edge: MetadataField): boolean {
  const isFunction = (field: MetadataField): boolean =>
    field === null || (field instanceof ValueMetadata && stripPointerCasts(field.value).kind === "function");
  const fields = isNode(edge) ? edge.fields : [];
  return fields.length === 3 && isFunction(fields[0]) && isFunction(fields[1]) && integerIn(fields[2]) !== undefined;
}

const BY_KEY = new Map<string, ValueRule>([
  ["wchar_size", INTEGER],
  ["SemanticInterposition", INTEGER],
  [
    "CG Profile",
    ["a list of caller, callee and count", (value) => isNode(value) && value.fields.every(isProfiledCall)],
  ],
]);

function behaviorOf(flag: MetadataNode): FlagBehavior | undefined {
  return FLAG_BEHAVIORS[Number(integerIn(flag.fields[0])?.unsigned) - 1];
}

function flagViolation(flag: MetadataNode, values: Map<string, MetadataField>): Violation {
  const [, key, value] = flag.fields;
  const behavior = behaviorOf(flag);
  if (flag.fields.length !== 3 || behavior === undefined || typeof key !== "string") {
    return `a module flag must hold a behaviour from 1 to ${FLAG_BEHAVIORS.length}, a key and a value`;
  }
  const broken = [BY_BEHAVIOR[behavior], BY_KEY.get(key)].find((rule) => rule !== undefined && !rule[1](value));
  if (broken !== undefined) return `the module flag ${JSON.stringify(key)} takes ${broken[0]}`;
  if (behavior === "require") return undefined;
  if (values.has(key)) return `the module flag ${JSON.stringify(key)} is set twice`;
  values.set(key, value);
  return undefined;
}

function checkFlags(checker: Checker, flags: readonly MetadataNode[]): void {
  const values = new Map<string, MetadataField>();
  const requirements: MetadataNode[] = [];
  for (const flag of flags) {
    const violation = flagViolation(flag, values);
    checker.error(flag, violation);
    if (!violation && behaviorOf(flag) === "require") requirements.push(flag);
  }
  for (const flag of requirements) {
    const [key, wanted] = (flag.fields[2] as MetadataNode).fields;
    const isMet = mayBeSameMetadata(values.get(key as string), wanted);
    checker.error(
      flag,
      !isMet && `this flag requires a value that the module flag ${JSON.stringify(key)} does not have`,
    );
  }
  if (values.has("aarch64-elf-pauthabi-platform") !== values.has("aarch64-elf-pauthabi-version")) {
    checker.error(flags[0], "the module flags aarch64-elf-pauthabi-platform and -version must be set together");
  }
  if (values.has("Linker Options") && !checker.module.namedMetadata.has("llvm.linker.options")) {
    checker.error(flags[0], 'the module flag "Linker Options" is no longer read; use !llvm.linker.options');
  }
}

export function checkNamedMetadata(checker: Checker): void {
  for (const [name, nodes] of checker.module.namedMetadata) {
    if (name === FLAGS) checkFlags(checker, nodes);
    else if (name === "llvm.ident" || name === "llvm.commandline") {
      for (const node of nodes) {
        const isValid = node.fields.length === 1 && typeof node.fields[0] === "string";
        checker.error(node, !isValid && `each node of !${name} must hold one string`);
      }
    } else if (name === "llvm.errno.tbaa") {
      checker.error(undefined, nodes.length === 0 && `!${name} cannot be empty`);
      for (const node of nodes) {
        const violation = accessTagViolation(node);
        checker.error(node, violation && `a node of !${name} ${violation}`);
      }
    }
  }
}
