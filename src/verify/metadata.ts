// Walks the metadata that a module reaches. When LLVM finds broken debug info it drops all of it with a warning, and
// then refuses the module only for what is still there. So a problem in a node is an error if something other than debug
// info reaches the node, and a warning otherwise.

import { callsIntrinsic } from "../analysis/calls.ts";
import { NONE, Numbering } from "../analysis/numbering.ts";
import { isNode } from "../analysis/scopes.ts";
import { Block } from "../ir/block.ts";
import { debugNodes } from "../ir/debug-nodes.ts";
import { DEBUG_VERSION, hasCurrentDebugInfo } from "../ir/debug-version.ts";
import { Argument } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import { type Metadata, type MetadataField, MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import { Constant } from "../ir/value.ts";
import type { Checker } from "./checker.ts";
import { debugNodeViolation, describeNode, isLocalNode } from "./debug-nodes.ts";
import { integerIn } from "./queries/metadata.ts";
import type { Violation } from "./violation.ts";

const TRIP_COUNT = "llvm.loop.estimated_trip_count";

/** What is wrong with metadata that `user` holds, if that refers to a value of another function. */
export function foreignValueViolation(checker: Checker, user: Instruction, metadata: MetadataField): Violation {
  if (metadata instanceof MetadataNode) {
    if (metadata.schema !== debugNodes.DIArgList) return undefined;
    return metadata.fields.map((field) => foreignValueViolation(checker, user, field)).find(Boolean);
  }
  if (!(metadata instanceof ValueMetadata)) return undefined;
  const { value } = metadata;
  if (!(value instanceof Instruction || value instanceof Argument || value instanceof Block)) return undefined;
  const owner = value instanceof Instruction ? value.block?.function : value.function;
  return owner !== user.block?.function && `metadata refers to ${checker.name(value)}, which is not in this function`;
}

export function checkMetadataArgument(checker: Checker, user: Instruction, metadata: Metadata): void {
  checker.error(user, foreignValueViolation(checker, user, metadata));
  if (!isNode(metadata) || metadata.kind === "DIArgList") return;
  (callsIntrinsic(user, "dbg") ? checker.roots.debug : checker.roots.attached).push(metadata);
}

interface Reach {
  readonly severity: "error" | "warn";
  readonly allowsLocations: boolean;
}

class MetadataWalk {
  private readonly checker: Checker;
  private readonly isWholeModule: boolean;
  private readonly seen = new Numbering("node");
  /** The compile units found, each with how it was reached. */
  readonly units = new Map<MetadataNode, Reach>();

  constructor(checker: Checker, isWholeModule: boolean) {
    this.checker = checker;
    this.isWholeModule = isWholeModule;
  }

  visitAll(roots: readonly MetadataNode[], reach: Reach): void {
    const { seen } = this;
    const pending: MetadataNode[] = [];
    for (let index = 0; index < roots.length; index++) {
      const root = roots[index];
      if (seen.indexOf(root) !== NONE) continue;
      seen.add(root);
      for (let node: MetadataNode | undefined = root; node !== undefined; node = pending.pop()) {
        this.visit(node, reach, pending);
      }
    }
  }

  private visit(node: MetadataNode, reach: Reach, pending: MetadataNode[]): void {
    const { checker, seen } = this;
    if (node.schema !== null) {
      if (reach === UNVERSIONED) return;
      // Types and units are shared, so following them from each function in turn would take quadratic time.
      if (!this.isWholeModule && !isLocalNode(node)) return;
      const violation = debugNodeViolation(checker, node);
      if (violation) checker[reach.severity](node, `${describeNode(node)}: ${violation}`);
      if (node.schema === debugNodes.DICompileUnit) this.units.set(node, reach);
    } else if (node.fields[0] === TRIP_COUNT) {
      const isValid = node.fields.length === 2 && (integerIn(node.fields[1])?.type.bits ?? 64) <= 32;
      checker.error(node, !isValid && `"${TRIP_COUNT}" takes one integer of at most 32 bits`);
    }
    const { fields } = node;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      if (typeof field !== "object" || field === null) continue;
      if (field instanceof ValueMetadata) {
        const isLocal = !(field.value instanceof Constant) && node.kind !== "DIArgList";
        checker.error(node, isLocal && "a node can hold constants, but not function-local values");
        continue;
      }
      if (!reach.allowsLocations && field.kind === "DILocation") {
        checker[reach.severity](node, "a DILocation is allowed only in !dbg and !llvm.loop");
      }
      if (seen.indexOf(field) !== NONE) continue;
      seen.add(field);
      pending.push(field);
    }
  }
}

const ATTACHED: Reach = { severity: "error", allowsLocations: false };
const NAMED: Reach = { severity: "error", allowsLocations: true };
const DEBUG: Reach = { severity: "warn", allowsLocations: true };
/** LLVM drops debug info of another version unread, but keeps the other nodes of `!llvm.loop`. */
const UNVERSIONED: Reach = { ...DEBUG };

/** Checks the metadata of a function that is verified alone. */
export function checkFunctionMetadata(checker: Checker): void {
  const walk = new MetadataWalk(checker, false);
  walk.visitAll(checker.roots.attached, ATTACHED);
  walk.visitAll(checker.roots.debug, DEBUG);
}

const isDebugList = (name: string): boolean => name.startsWith("llvm.dbg.") || name === "llvm.gcov";

export function checkModuleMetadata(checker: Checker): void {
  const { module, roots } = checker;
  const lists = [...module.namedMetadata];
  const walk = new MetadataWalk(checker, true);
  walk.visitAll(roots.attached, ATTACHED);
  for (const [name, nodes] of lists) if (!isDebugList(name)) walk.visitAll(nodes, NAMED);

  const debugLists = lists.filter(([name]) => isDebugList(name));
  const listed = new Set(module.namedMetadata.get("llvm.dbg.cu"));
  if (hasCurrentDebugInfo(module)) {
    walk.visitAll(roots.debug, DEBUG);
    for (const [name, nodes] of debugLists) {
      walk.visitAll(nodes, DEBUG);
      checker.warn(nodes[0], name !== "llvm.dbg.cu" && name !== "llvm.gcov" && `LLVM does not recognise !${name}`);
    }
    for (const unit of listed)
      checker.warn(unit, unit.kind !== "DICompileUnit" && "!llvm.dbg.cu must list compile units");
    for (const unit of walk.units.keys())
      checker.warn(unit, !listed.has(unit) && "the unit is not listed in !llvm.dbg.cu");
  } else {
    walk.visitAll(roots.debug, UNVERSIONED);
    const hasDebugInfo = debugLists.length > 0 || roots.debug.some((node) => node.schema !== null);
    checker.warn(
      undefined,
      hasDebugInfo && `debug info needs the module flag "${DEBUG_VERSION.flag}" to be ${DEBUG_VERSION.value}`,
    );
  }

  for (const [unit, reach] of walk.units) {
    const isOrphan = reach !== DEBUG && (checker.dropsDebugInfo || !listed.has(unit));
    checker.error(
      unit,
      isOrphan && "the unit outlives !llvm.dbg.cu, since metadata that is not debug info refers to it",
    );
  }
}
