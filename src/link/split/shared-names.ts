// Names for the local symbols that more than one unit needs.

import { ConstantData } from "../../ir/constants.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { IRModule } from "../../ir/module.ts";
import { unmarkedName } from "../../ir/verbatim.ts";
import { stableHash } from "./hash.ts";

/** Whether other object files cannot refer to a global by the name that it has. */
export const needsSharedName = (global: GlobalValue): boolean => global.isLocal || global.name === "";

/**
 * What tells a module from the others in a program, and survives edits. No two modules define one strong symbol, and
 * the one with the least hash seldom changes.
 */
export function identityOf(module: IRModule): string {
  const { globals } = module;
  const strong = globals.filter((each) => each.linkage === "external" && !each.isDeclaration && each.name !== "");
  if (strong.length === 0) return `${module.name} ${globals.map(({ name }) => name)}`;
  const rank = ({ name }: GlobalValue) => (name === "main" ? -1 : stableHash(name));
  return `${module.name} ${strong.reduce((best, each) => (rank(each) < rank(best) ? each : best)).name}`;
}

/**
 * A name that means nothing special as a global symbol. An ELF linker reads a version after "@", and an assembler keeps
 * to itself a symbol that starts with ".L", "$" on MIPS, or a verbatim "L" on Apple's and Microsoft's systems.
 */
function harmless(name: string): string {
  return unmarkedName(name)
    .replaceAll("@", ".")
    .replace(/^(\.L|\$)/, "_$1");
}

/** Strings are numbered as they are made, so one that is added would rename the rest. Their content does not change. */
function stemOf(global: GlobalValue): string {
  const content = global.operand(0);
  const isAnonymous = global.linkage === "private" || global.name === "";
  return isAnonymous && content instanceof ConstantData
    ? `data.${stableHash(content.bytes)}`
    : harmless(global.name) || "unnamed";
}

export function sharedNames(module: IRModule, globals: readonly GlobalValue[], id: string): Map<GlobalValue, string> {
  const suffix = `split.${stableHash(id)}${stableHash(`${id}.`)}`;
  const names = new Map<GlobalValue, string>();
  const counts = new Map<string, number>();
  for (const global of globals) {
    const stem = stemOf(global);
    let name: string;
    do {
      const count = counts.get(stem) ?? 0;
      counts.set(stem, count + 1);
      name = count === 0 ? `${stem}.${suffix}` : `${stem}.${suffix}.${count}`;
    } while (module.getGlobal(name) !== undefined);
    names.set(global, name);
  }
  return names;
}
