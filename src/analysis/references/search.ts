import type { Block } from "../../ir/block.ts";
import type { Argument, IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type DebugRecord, MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import type { StructType } from "../../ir/types.ts";
import type { SourcePosition } from "../../support/errors.ts";
import { Labels } from "../labels.ts";
import { isNode, Scopes } from "../scopes.ts";

/** The kind of entity that a definition defines. */
export type DefinitionKind = "local" | "argument" | "global" | "function" | "type";

/** A line of the program that a module was compiled from, as its debug info gives it. */
export interface SourceLine {
  /** The file's name, which may be relative to `directory`. */
  readonly file: string;
  /** The folder in which the compiler ran. */
  readonly directory: string;
  /** Counted from 1. */
  readonly line: number;
  /** The name in the source of the function that holds the line. */
  readonly function: string | undefined;
  /** The whole text of the file, if the debug info embeds it. */
  readonly embeddedText: string | undefined;
}

/** A definition, a declaration or a use of a name. */
export interface Reference {
  /** The IR object that contains it; undefined if it exists only in the source, such as a call that was inlined. */
  readonly site: GlobalValue | Argument | Block | Instruction | DebugRecord | StructType | MetadataNode | undefined;
  /** The kind of entity that it defines; undefined for a use or a declaration. */
  readonly definition: DefinitionKind | undefined;
  /** The function whose parameters or body hold it. */
  readonly function: IRFunction | undefined;
  /** Its position in the text from which the module was parsed. */
  readonly position: SourcePosition | undefined;
  /** Its line in the original source; undefined for compiler-generated code. */
  readonly source: SourceLine | undefined;
}

/** A field that the node may lack. */
export function fieldOf(node: MetadataNode, name: string): ReturnType<MetadataNode["get"]> {
  return node.schema?.indexOf[name] === undefined ? null : node.get(name);
}

function nodesOf(module: IRModule): Set<MetadataNode> {
  const nodes = new Set([...module.namedMetadata.values()].flat());
  for (const global of module.globals) for (const { node } of global.attachments) nodes.add(node);
  for (const owner of module.functions) {
    for (const instruction of owner.released ? [] : owner.instructions) {
      if (instruction.location !== undefined) nodes.add(instruction.location);
      for (const { node } of instruction.attachments) nodes.add(node);
      for (const record of instruction.debugRecords) {
        for (const operand of record.operands) if (isNode(operand)) nodes.add(operand);
      }
    }
  }
  for (const node of nodes) for (const field of node.fields) if (field instanceof MetadataNode) nodes.add(field);
  return nodes;
}

/** One search of one module: what is asked for, and what has been found. */
export class Search {
  readonly module: IRModule;
  /** With a sigil, only symbols of its kind match. Without one, all do, and so do the names in debug info. */
  readonly sigil: "@" | "%" | "";
  readonly name: string;
  /** Every node that the module reaches. */
  readonly nodes: ReadonlySet<MetadataNode>;
  readonly scopes = new Scopes();
  readonly labels = new Labels();
  readonly found: Reference[] = [];

  constructor(module: IRModule, query: string) {
    this.module = module;
    this.sigil = query[0] === "@" || query[0] === "%" ? query[0] : "";
    this.name = query.slice(this.sigil.length);
    this.nodes = nodesOf(module);
  }

  /** Whether a symbol, of which `label` gives the spelling with its sigil, is the one asked for. */
  matchesSymbol(sigil: "@" | "%", name: string, label: () => string): boolean {
    if (this.sigil !== "" && this.sigil !== sigil) return false;
    // A number or a name in quotes is asked for as the text spells it.
    return name === this.name || (/^["\d]/.test(this.name) && label() === sigil + this.name);
  }

  /** Whether a node of the debug info has the name asked for. */
  matchesNode(node: MetadataNode): boolean {
    return this.sigil === "" && (fieldOf(node, "name") === this.name || fieldOf(node, "linkageName") === this.name);
  }

  /** The line of a location, or that on which a variable, function or type is declared. */
  sourceOf(node: MetadataNode | undefined): SourceLine | undefined {
    if (node === undefined) return undefined;
    const scope = fieldOf(node, "scope");
    const file = fieldOf(node, "file") ?? (isNode(scope) ? fieldOf(scope, "file") : null);
    const line = Number(fieldOf(node, "line"));
    if (!isNode(file, "DIFile") || line === 0) return undefined;
    const text = (field: unknown): string | undefined =>
      typeof field === "string" && field !== "" ? field : undefined;
    return {
      file: text(file.get("filename")) ?? "",
      directory: text(file.get("directory")) ?? "",
      line,
      function: text(this.scopes.subprogramOf(scope)?.get("name")),
      embeddedText: text(file.get("source")),
    };
  }

  add(
    site: Reference["site"],
    described: MetadataNode | undefined,
    owner?: IRFunction,
    definition?: DefinitionKind,
  ): void {
    const source = this.sourceOf(described);
    if (site === undefined && source === undefined) return;
    const position = site && this.module.positions?.positionOf(site);
    this.found.push({ site, definition, function: owner, position, source });
  }
}

/** The subprogram or variable that describes a global. */
export function descriptionsOf(global: GlobalValue): MetadataNode[] {
  return global.attachments.flatMap(({ kind, node }) => {
    const described = node.kind === "DIGlobalVariableExpression" ? node.get("var") : node;
    return kind === "dbg" && isNode(described) ? [described] : [];
  });
}
