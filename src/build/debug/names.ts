// Chooses linkage names and scopes so that gdb can find symbols. The rules depend on the compile unit's language.

import { dwarfLanguages } from "../../ir/dwarf.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { debugNode } from "./nodes.ts";

function languageOf(unit: MetadataNode): string {
  return dwarfLanguages.name(Number(unit.get("language")))?.slice(dwarfLanguages.prefix.length) ?? "";
}

/**
 * gdb lists a function or variable under its linkage name, if it has one, and no longer under its name in the source.
 * The exceptions are Rust, and a C++ symbol that it can demangle. The symbol table has the symbol in any case.
 */
export function linkageNameOf(unit: MetadataNode, name: string, symbol: string): string | undefined {
  if (name === symbol) return undefined;
  const language = languageOf(unit);
  const isUnderstood = language === "Rust" || (language.includes("C_plus_plus") && /^(_Z|\?)/.test(symbol));
  return isUnderstood ? symbol : undefined;
}

/** In Rust, gdb finds no global that is outside every namespace, so they go in one named after the main file. */
export function defaultGlobalScope(unit: MetadataNode): MetadataNode {
  if (languageOf(unit) !== "Rust") return unit;
  const path = String((unit.get("file") as MetadataNode).get("filename"));
  const stem = /([^/\\.]+)[^/\\]*$/.exec(path)?.[1] ?? "crate";
  return debugNode("DINamespace", { name: stem.replace(/\W|^(?=\d)/g, "_") });
}
