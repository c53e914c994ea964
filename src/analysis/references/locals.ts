// References to arguments, local values and blocks, and to the source's variables that they hold.

import { Argument, IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { type DebugRecord, forEachHeldValue, type MetadataNode } from "../../ir/metadata.ts";
import type { Value } from "../../ir/value.ts";
import { localsOf } from "../labels.ts";
import type { Local } from "../local-names.ts";
import { isNode } from "../scopes.ts";
import { Mentions } from "./globals.ts";
import type { DefinitionKind, Search } from "./search.ts";

/** Calls that the compiler adds where a scope starts or ends. */
const MARKER = /^llvm\.(lifetime\.|fake\.use)/;
const ASSIGN_ADDRESS = 4;

function kindOf(variable: MetadataNode): DefinitionKind {
  return variable.get("arg") === 0 ? "local" : "argument";
}

function variableOf({ kind, operands }: DebugRecord): MetadataNode | undefined {
  return kind !== "label" && isNode(operands[1], "DILocalVariable") ? operands[1] : undefined;
}

/** The locals that a record says hold its variable, and the one that is the variable's storage. */
function holdersIn({ kind, operands }: DebugRecord): { holders: Local[]; storage: Local | undefined } {
  const holders: Local[] = [];
  forEachHeldValue(operands[kind === "assign" ? ASSIGN_ADDRESS : 0], ({ value }) => {
    if (value instanceof Instruction || value instanceof Argument) holders.push(value);
  });
  return { holders, storage: kind === "declare" || kind === "assign" ? holders[0] : undefined };
}

class LocalSearch {
  private readonly search: Search;
  private readonly owner: IRFunction;
  /** Each matching value, with the variable that it holds. */
  private readonly targets = new Map<Value, MetadataNode | undefined>();
  /** The values that the compiler made up, whose names only happen to match. */
  private readonly temporaries = new Set<Value>();

  constructor(search: Search, owner: IRFunction) {
    this.search = search;
    this.owner = owner;
  }

  /** `defined` holds the variables whose definitions have been added. */
  run(defined: Set<MetadataNode>): void {
    const { search, owner, targets } = this;
    const { instructions } = owner;
    const variables = new Map<Value, MetadataNode>();
    const sites = new Set<Local>();
    for (const record of instructions.flatMap((at) => at.debugRecords)) {
      const variable = variableOf(record);
      if (variable === undefined) continue;
      const { holders, storage } = holdersIn(record);
      for (const holder of holders) if (!variables.has(holder)) variables.set(holder, variable);
      if (!search.matchesNode(variable)) continue;
      for (const holder of holders) targets.set(holder, variable);
      if (storage !== undefined) sites.add(storage);
      const defines = storage === undefined && !defined.has(variable);
      search.add(record, defines ? variable : undefined, owner, defines ? kindOf(variable) : undefined);
      defined.add(variable);
    }
    for (const local of localsOf(owner)) {
      if (!search.matchesSymbol("%", local.name, () => search.labels.ofLocal(local))) continue;
      sites.add(local);
      if (targets.has(local)) continue;
      const variable = variables.get(local);
      targets.set(local, variable);
      const isVariable = local instanceof Argument || (local instanceof Instruction && local.opcode === "alloca");
      if (search.sigil === "" && (variable !== undefined || !isVariable)) this.temporaries.add(local);
    }
    for (const site of sites) this.addDefinition(site);
    if (targets.size > 0) this.addUses(instructions);
  }

  private addDefinition(site: Local): void {
    const variable = this.targets.get(site);
    const kind = variable !== undefined ? kindOf(variable) : site instanceof Argument ? "argument" : "local";
    const place =
      site instanceof Instruction
        ? site.location
        : site instanceof Argument
          ? this.owner.getMetadata("dbg")
          : undefined;
    this.search.add(site, this.temporaries.has(site) ? undefined : (variable ?? place), this.owner, kind);
  }

  private addUses(instructions: readonly Instruction[]): void {
    const { search, owner, targets } = this;
    const mentions = new Mentions((value) => targets.has(value));
    for (const at of instructions) {
      for (const record of at.debugRecords) {
        const variable = variableOf(record);
        const isAdded = variable !== undefined && search.matchesNode(variable);
        if (!isAdded && record.operands.some(mentions.inMetadata)) search.add(record, undefined, owner);
      }
      const used = at.operands.filter(mentions.inValue);
      if (used.length > 0)
        search.add(at, used.some((value) => this.isInSource(at, value)) ? at.location : undefined, owner);
    }
  }

  private isInSource({ first: callee, isCall, location }: Instruction, value: Value): boolean {
    if (this.temporaries.has(value) || (isCall && callee instanceof IRFunction && MARKER.test(callee.name)))
      return false;
    const variable = this.targets.get(value);
    if (variable === undefined || !isNode(location, "DILocation")) return true;
    // Code that was inlined knows the same value under another name.
    const { scopes } = this.search;
    return scopes.subprogramOf(variable.get("scope")) === scopes.subprogramOf(location.get("scope"));
  }
}

export function addLocalReferences(search: Search): void {
  if (search.sigil === "@") return;
  const defined = new Set<MetadataNode>();
  for (const owner of search.module.functions) {
    if (!owner.isDeclaration && !owner.released) new LocalSearch(search, owner).run(defined);
  }
  // The optimiser may have left nothing of a variable but its debug info.
  for (const node of search.nodes) {
    const isLeft = node.kind === "DILocalVariable" && !defined.has(node) && search.matchesNode(node);
    if (isLeft) search.add(node, node, undefined, kindOf(node));
  }
}
