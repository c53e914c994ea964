import { Module } from "../build/module.ts";
import { describeArgument } from "../ir/describe.ts";
import type { GlobalValue } from "../ir/globals.ts";
import { IRModule } from "../ir/module.ts";
import { UsageError } from "../support/errors.ts";
import { Copier } from "./copier.ts";

/**
 * A copy of a module, metadata included. Editing either leaves the other as it is; they share only their types.
 * @example const instrumented = cloneModule(module);
 */
export function cloneModule(module: IRModule): Module {
  if (!(module instanceof IRModule))
    throw new UsageError(`cloneModule takes a module, not ${describeArgument(module)}.`);
  const clone = new Module(module.name);
  const { sourceFilename, triple, dataLayout, assembly, chosenTarget } = module;
  Object.assign(clone, { sourceFilename, triple, dataLayout, assembly, chosenTarget });
  for (const struct of module.structTypes) clone.structTypes.push(struct);
  for (const { name, selection } of module.comdats.values()) clone.comdat(name, selection);

  const copies = new Map<GlobalValue, GlobalValue>();
  const copier = new Copier(clone, { type: (type) => type, global: (global) => copies.get(global) });
  for (const global of module.globals) copies.set(global, clone.adopt(copier.blank(global, global.name)));
  for (const [original, copy] of copies) {
    copier.copyProperties(original, copy);
    copier.copyContents(original, copy);
  }
  for (const [name, nodes] of module.namedMetadata) {
    clone.namedMetadata.set(
      name,
      nodes.map((node) => copier.node(node)),
    );
  }
  return clone;
}
