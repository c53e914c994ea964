// References to functions and global variables.

import { CompoundConstant } from "../../ir/constants.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { forEachHeldValue, type Metadata, type MetadataNode, MetadataValue, ValueMetadata } from "../../ir/metadata.ts";
import type { Value } from "../../ir/value.ts";
import { callerLocation, isNode } from "../scopes.ts";
import { descriptionsOf, type Search } from "./search.ts";

/** Tells which operands hold one of some values, alone or inside a constant or metadata. */
export class Mentions {
  private readonly test: (value: Value) => boolean;
  private readonly constants = new Map<Value, boolean>();

  constructor(test: (value: Value) => boolean) {
    this.test = test;
  }

  readonly inValue = (value: Value | undefined): boolean => {
    if (value === undefined) return false;
    if (value instanceof MetadataValue) return this.inMetadata(value.metadata);
    if (!(value instanceof CompoundConstant)) return this.test(value);
    const found = this.constants.get(value) ?? (this.test(value) || value.operands.some(this.inValue));
    this.constants.set(value, found);
    return found;
  };

  readonly inMetadata = (metadata: Metadata): boolean => {
    let found = false;
    forEachHeldValue(metadata, ({ value }) => {
      found ||= this.inValue(value);
    });
    return found;
  };
}

/** Adds the globals, instructions, records and nodes that mention something. */
export function addUses(
  search: Search,
  mentions: Mentions,
  alsoUses?: (user: GlobalValue | Instruction) => boolean,
): void {
  for (const global of search.module.globals) {
    if (global.held.some(mentions.inValue) || alsoUses?.(global)) search.add(global, descriptionsOf(global)[0]);
  }
  for (const owner of search.module.functions) {
    for (const at of owner.released ? [] : owner.instructions) {
      for (const record of at.debugRecords)
        if (record.operands.some(mentions.inMetadata)) search.add(record, undefined, owner);
      if (at.operands.some(mentions.inValue) || alsoUses?.(at)) search.add(at, at.location, owner);
    }
  }
  for (const node of search.nodes) {
    const holdsIt = node.fields.some((field) => field instanceof ValueMetadata && mentions.inValue(field.value));
    if (holdsIt && node.kind !== "DIArgList") search.add(node, undefined);
  }
}

/** The globals that have the name, as a symbol or in their debug info. */
export function matchingGlobals(search: Search, symbols: ReadonlySet<string>): GlobalValue[] {
  return search.module.globals.filter(
    (global) =>
      search.matchesSymbol("@", global.name, () => search.labels.ofGlobal(global)) ||
      descriptionsOf(global).some((node) => search.matchesNode(node)) ||
      (!global.isLocal && symbols.has(global.name)),
  );
}

export function addGlobalReferences(search: Search, globals: readonly GlobalValue[]): void {
  const described = new Set<MetadataNode>();
  for (const global of globals) {
    const descriptions = descriptionsOf(global);
    for (const node of descriptions) described.add(node);
    const kind = global.valueType.kind === "function" ? "function" : "global";
    const description = descriptions.find((node) => search.matchesNode(node)) ?? descriptions[0];
    search.add(global, description, undefined, global.isDeclaration ? undefined : kind);
  }
  const targets = new Set<Value>(globals);
  if (targets.size > 0) addUses(search, new Mentions((value) => targets.has(value)));

  // The optimiser may have left nothing of a function or variable but its debug info.
  for (const node of search.nodes) {
    if (!isNode(node, "DISubprogram", "DIGlobalVariable") || described.has(node) || !search.matchesNode(node)) continue;
    described.add(node);
    const isFunction = node.kind === "DISubprogram";
    const isDefinition = isFunction ? node.get("unit") !== null : node.get("isDefinition");
    search.add(node, node, undefined, isDefinition ? (isFunction ? "function" : "global") : undefined);
  }
  const inlinedCalls = new Set<MetadataNode>();
  for (const node of described.size === 0 ? [] : search.nodes) {
    const call = node.kind === "DILocation" ? callerLocation(node) : undefined;
    const callee = call && search.scopes.subprogramOf(node.get("scope"));
    if (call && callee && described.has(callee)) inlinedCalls.add(call);
  }
  for (const call of inlinedCalls) search.add(undefined, call);
}
