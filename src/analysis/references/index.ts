import { describeArgument } from "../../ir/arguments.ts";
import { IRModule } from "../../ir/module.ts";
import { UsageError } from "../../support/errors.ts";
import { addGlobalReferences, matchingGlobals } from "./globals.ts";
import { addLocalReferences } from "./locals.ts";
import { type Reference, Search } from "./search.ts";
import { addTypeReferences } from "./types.ts";

export type { DefinitionKind, Reference, SourceLine } from "./search.ts";

export function checkQuery(name: string): void {
  if (typeof name === "string" && !["", "@", "%"].includes(name)) return;
  throw new UsageError(`The name to search for must be like total, @main or %3, not ${describeArgument(name)}.`);
}

/**
 * As {@link findReferences}, also taking the external globals in `symbols` to have the name. Gives the symbols that
 * have it here, since other modules may declare them with no debug info.
 */
export function searchModule(
  module: IRModule,
  name: string,
  symbols: ReadonlySet<string>,
): { references: Reference[]; symbols: string[] } {
  const search = new Search(module, name);
  const globals = matchingGlobals(search, symbols);
  addGlobalReferences(search, globals);
  addLocalReferences(search);
  addTypeReferences(search);
  return {
    references: search.found.sort((a, b) => (a.position?.line ?? 0) - (b.position?.line ?? 0)),
    symbols: globals.filter((global) => !global.isLocal).map((global) => global.name),
  };
}

/**
 * Finds every definition and use of the globals, functions, types and locals called `name`, either as a symbol or in
 * the debug info. With a leading `@` or `%`, it matches only symbols.
 * @example
 * for (const { source, definition } of findReferences(module, "total")) console.log(source?.line, definition);
 */
export function findReferences(module: IRModule, name: string): Reference[] {
  if (!(module instanceof IRModule))
    throw new UsageError(`findReferences takes a module, not ${describeArgument(module)}.`);
  checkQuery(name);
  return searchModule(module, name, new Set()).references;
}
