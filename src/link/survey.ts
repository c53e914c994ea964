import { StructFinder } from "../analysis/named-structs.ts";
import type { IRFunction } from "../ir/function.ts";
import { GlobalObject, type GlobalValue } from "../ir/globals.ts";
import type { IRModule } from "../ir/module.ts";
import { MetadataSet } from "./same-metadata.ts";
import { TypeMap } from "./type-map.ts";

/** What a link looks up in its destination. It follows each source in, so that the destination is walked only once. */
export class Survey {
  readonly types = new TypeMap();
  private readonly destination: IRModule;
  private readonly structs = new StructFinder();
  /** By the comdat's name. Some may have left it since. */
  private readonly members = new Map<string, Set<GlobalObject>>();
  private readonly namedMetadata = new Map<string, MetadataSet>();

  constructor(destination: IRModule) {
    this.destination = destination;
    for (const struct of destination.structTypes) this.structs.addType(struct);
  }

  /** Takes in globals of the destination that are new or have changed. */
  add(globals: readonly GlobalValue[]): void {
    for (const global of globals) {
      this.structs.addGlobal(global);
      if (global.kind === "function") this.structs.addBody(global as IRFunction);
      if (!(global instanceof GlobalObject) || global.comdat === undefined) continue;
      const { name } = global.comdat;
      this.members.set(name, (this.members.get(name) ?? new Set()).add(global));
    }
    for (const struct of this.structs.take()) this.types.offer(struct);
  }

  /** The functions and variables in a comdat. */
  membersOf(name: string): GlobalObject[] {
    const members = [...(this.members.get(name) ?? [])];
    return members.filter((member) => this.destination.owns(member) && member.comdat?.name === name);
  }

  /** The nodes of named metadata. Whoever adds to the one adds to the other. */
  nodesOf(name: string): MetadataSet {
    const nodes = this.namedMetadata.get(name) ?? new MetadataSet(this.destination.namedMetadata.get(name));
    this.namedMetadata.set(name, nodes);
    return nodes;
  }
}
