// Turns a module into one that a version after the default reads with the same meaning. Such a version upgrades most
// older spellings as it reads them. These are the ones that it ignores, refuses or moves.

import { AttributeList } from "../ir/attributes.ts";
import { copyModule } from "../ir/copy-module.ts";
import { DataLayout } from "../ir/data-layout.ts";
import { debugNodes } from "../ir/debug-nodes.ts";
import type { IRFunction } from "../ir/function.ts";
import { findIntrinsic } from "../ir/intrinsics/index.ts";
import { POINTER_SUFFIX_SINCE } from "../ir/intrinsics/tables/history.ts";
import { MetadataNode } from "../ir/metadata.ts";
import { IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import type { Type } from "../ir/types.ts";
import { SINCE } from "../ir/versions.ts";
import { UnsupportedError } from "../support/errors.ts";
import { findTarget } from "../target/target.ts";
import { laterDataLayout } from "./layouts.ts";
import { compileUnitsOf, moveIntoSubprograms } from "./local-entities.ts";
import { withKeywords } from "./string-attributes.ts";

/** The module itself if it needs no change, and otherwise an edited copy. */
export function advanceModule(original: IRModule, llvm: number, toolTriple: string): IRModule {
  const triple = original.triple || toolTriple;
  if (llvm >= SINCE.wasmReferenceTypes && triple !== "" && findTarget(triple)?.family === "wasm") {
    refuseReferencePointers(original, llvm);
  }
  const layout = laterDataLayout(triple, original.statedLayout, llvm);
  const changes = (fn: IRFunction): boolean =>
    gainsSuffix(fn, llvm) || withKeywords(fn.attributes.function) !== fn.attributes.function;
  const hasDebugInfo = compileUnitsOf(original).length > 0;
  if (layout === original.statedLayout && !hasDebugInfo && !original.functions.some(changes)) return original;

  const module = new IRModule(original.name);
  const nodes = copyModule(original, module);
  if (layout !== original.statedLayout) module.dataLayout = new DataLayout(layout);
  for (const fn of module.functions.filter(changes)) {
    const { function: ofFunction, result, params } = fn.attributes;
    fn.attributes = new AttributeList(withKeywords(ofFunction), result, params);
    if (gainsSuffix(fn, llvm)) fn.name = module.uniqueName(`${fn.name}.p0`);
  }
  if (llvm >= SINCE.subprogramType) addSubprogramTypes(nodes);
  if (llvm >= SINCE.retainedDeclarations) {
    for (const list of ["globals", "enums", "imports"] as const) moveIntoSubprograms(module, list);
  }
  return module;
}

function gainsSuffix({ name }: IRFunction, llvm: number): boolean {
  const since = POINTER_SUFFIX_SINCE.get(findIntrinsic(name)?.name ?? "");
  return since !== undefined && since <= llvm && !name.endsWith(".p0");
}

/** Gives each subprogram that has no type the empty one, as Clang does when it writes only line tables. */
function addSubprogramTypes(nodes: Iterable<MetadataNode>): void {
  const schema = debugNodes.DISubroutineType;
  const empty = new MetadataNode(schema, schema.defaults.slice(), false);
  empty.set("types", new MetadataNode(null, [], false));
  for (const node of nodes) {
    if (node.schema === debugNodes.DISubprogram && node.get("type") === null) node.set("type", empty);
  }
}

const REFERENCE_TYPES: ReadonlyMap<number, string> = new Map([
  [10, "wasm.externref"],
  [20, "wasm.funcref"],
]);

/** A pointer that stood for a WebAssembly reference would now be taken for a plain one. */
function refuseReferencePointers(module: IRModule, llvm: number): void {
  for (const global of module.globals) {
    const types: readonly Type[] = [global.valueType, ...global.valueType.parts];
    for (const type of types) {
      const name = type.kind === "pointer" ? REFERENCE_TYPES.get(type.addressSpace) : undefined;
      if (name === undefined) continue;
      const place = `in ${global.kind} @${spellName(global.name)}`;
      throw new UnsupportedError(
        `Cannot print for LLVM ${llvm}: ${type} is no longer a reference (${place}). Use target("${name}").`,
      );
    }
  }
}
