import { Copier, type Correspondence } from "./copier.ts";
import type { GlobalValue } from "./globals.ts";
import type { MetadataNode } from "./metadata.ts";
import type { IRModule } from "./module.ts";

interface CopyHooks extends Pick<Correspondence, "constant"> {
  /** Hears of each global before it is filled in. */
  onGlobal?(copy: GlobalValue): void;
}

/** Copies all of a module into an empty one. Gives the copy's metadata nodes. */
export function copyModule(module: IRModule, clone: IRModule, hooks: CopyHooks = {}): Iterable<MetadataNode> {
  clone.sourceFilename = module.sourceFilename;
  clone.assembly = module.assembly;
  clone.assemblyTargets = module.assemblyTargets;
  clone.copyTargetOf(module);
  for (const struct of module.structTypes) clone.structTypes.push(struct);
  for (const { name, selection } of module.comdats.values()) clone.comdat(name, selection);

  const copies = new Map<GlobalValue, GlobalValue>();
  const copier = new Copier(clone, {
    type: (type) => type,
    global: (global) => copies.get(global),
    constant: hooks.constant,
  });
  for (const global of module.globals) copies.set(global, clone.adopt(copier.blank(global, global.name)));
  for (const [original, copy] of copies) {
    hooks.onGlobal?.(copy);
    copier.copyProperties(original, copy);
    copier.copyContents(original, copy);
  }
  for (const [name, nodes] of module.namedMetadata) {
    clone.namedMetadata.set(
      name,
      nodes.map((node) => copier.node(node)),
    );
  }
  return copier.copiedNodes;
}
