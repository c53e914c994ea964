import { describeArgument } from "../../ir/arguments.ts";
import type { DebugNodeKind } from "../../ir/debug-nodes.ts";
import { DEBUG_VERSION } from "../../ir/debug-version.ts";
import { dwarfTags } from "../../ir/dwarf.ts";
import { MetadataNode } from "../../ir/metadata.ts";
import { UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import type { Module } from "../module.ts";
import { customNode, type DebugNodeField, expressionNode } from "./custom.ts";
import { checkLine, checkName, codeOf, debugNode, type NodeFields, tupleOf } from "./nodes.ts";

/** Describes a compile unit. */
export interface DebugInfoOptions {
  /** The path of the main source file. Defaults to the module's `sourceFilename`. */
  file?: string;
  /** The directory that relative paths start from. Without one, tools look in the directory where they run. */
  directory?: string;
  /** DWARF's name for the language whose syntax a debugger should use, such as `"Rust"`. Defaults to `"C"`. */
  language?: string;
  /** The compiler's name and version. */
  producer?: string;
  /** Says that the module will be optimised. */
  optimized?: boolean;
  /** The debug info format. As in Clang, the default is CodeView for Microsoft's toolchain, and otherwise DWARF. */
  format?: "dwarf" | "codeview";
  /** The DWARF version. Defaults to the one that Clang uses for the target. */
  dwarfVersion?: 2 | 3 | 4 | 5;
  /**
   * Reuses one of the module's compile units, such as that of a parsed file, instead of adding a new one. `true`
   * selects the module's only unit. It cannot be combined with other options.
   */
  adopt?: true | MetadataNode;
}

/** Where something is declared. */
export interface DebugDeclaration {
  /** The path of its file. Defaults to the main file. */
  file?: string;
  /** Its line, counted from 1. */
  line?: number;
  /** The namespace, type or function that it is declared in. Defaults to the compile unit. */
  scope?: DebugScope;
}

/** A scope that contains declarations: a namespace, type or function. */
export interface DebugScope {
  /** The node that describes it. */
  readonly node: MetadataNode;
}

type UnitList = "enums" | "globals" | "imports" | "macros" | "retainedTypes";

export const DECLARATION_KEYS = ["file", "line", "scope"];
const SCOPE_KINDS = ["DINamespace", "DIModule", "DICompositeType", "DISubprogram", "DILexicalBlock", "DICommonBlock"];
/** The lists made here. Any other may be shared, as a parsed `!{}` is, and so is copied before it grows. */
const ownLists = new WeakSet<MetadataNode>();

const UNIT_KEYS = ["file", "directory", "language", "producer", "optimized", "format", "dwarfVersion", "adopt"];
const LATEST_DWARF = 5;

function setModuleFlags(module: Module, options: DebugInfoOptions): void {
  const { target } = module;
  const { format = target?.platform.debugFormat ?? "dwarf", dwarfVersion } = options;
  if (checkChoice("debug info format", format, ["dwarf", "codeview"]) === "codeview") {
    if (target !== undefined && target.objectFormat !== "coff") {
      throw new UsageError(`CodeView is for Windows, but the module's target is ${target.name}.`);
    }
    module.setFlag("CodeView", 1, "warning");
  } else if (dwarfVersion !== undefined || module.getFlag("Dwarf Version") === undefined) {
    const version = dwarfVersion ?? target?.platform.dwarfVersion ?? LATEST_DWARF;
    checkChoice("DWARF version", String(version), ["2", "3", "4", "5"]);
    module.setFlag("Dwarf Version", Number(version), "max");
  }
  module.setFlag(DEBUG_VERSION.flag, DEBUG_VERSION.value, "warning");
}

export function scopeNode(scope: DebugScope | undefined): MetadataNode | undefined {
  if (scope === undefined) return undefined;
  const node = scope instanceof MetadataNode ? scope : scope?.node;
  if (SCOPE_KINDS.includes(node?.kind)) return node;
  throw new UsageError(`"scope" must be a namespace, a struct or a function, not ${describeArgument(scope)}.`);
}

export function declaredAt(debug: DebugUnit, { file, line, scope }: DebugDeclaration): NodeFields {
  return { file: debug.file(file), line: checkLine(line), scope: scopeNode(scope) };
}

/** Adds to a list of a node. Lists grow in place, which is why nothing is left to do at the end. */
export function addToList(owner: MetadataNode, list: UnitList | "elements", node: MetadataNode): void {
  const nodes = owner.get(list) as MetadataNode | null;
  if (nodes !== null && ownLists.has(nodes) && !Object.isFrozen(nodes.fields)) {
    nodes.fields.push(node);
    return;
  }
  const copy = tupleOf([...(nodes?.fields ?? []), node]);
  ownLists.add(copy);
  owner.set(list, copy);
}

/** The list of the compile unit through which LLVM finds a node that no code refers to. */
function listFor(node: MetadataNode): UnitList | undefined {
  if (node.kind === "DIMacro") return "macros";
  if (node.kind === "DIGlobalVariableExpression") return "globals";
  if (node.kind !== "DIImportedEntity" && node.kind !== "DICompositeType") return undefined;
  const scope = node.get("scope") as MetadataNode | null;
  if (scope?.kind === "DISubprogram" || scope?.kind === "DILexicalBlock") return undefined;
  if (node.kind === "DIImportedEntity") return "imports";
  return node.get("tag") === codeOf(dwarfTags, "enumeration_type") ? "enums" : undefined;
}

function adoptedUnit(module: Module, options: DebugInfoOptions): MetadataNode {
  const { adopt, ...others } = options;
  const [other] = Object.keys(others);
  if (other !== undefined)
    throw new UsageError(`An adopted compile unit keeps its settings, so "${other}" cannot be given.`);
  const units = module.namedMetadata.get("llvm.dbg.cu") ?? [];
  if (adopt === true && units.length === 1) return units[0];
  if (adopt instanceof MetadataNode && units.includes(adopt)) return adopt;
  if (units.length === 0) throw new UsageError("The module has no compile unit to adopt.");
  throw new UsageError(
    `"adopt" must be one of the module's ${units.length} compile units: see module.namedMetadata.get("llvm.dbg.cu").`,
  );
}

/** The part of `DebugInfo` that keeps the compile unit and its files, and makes single nodes. */
export abstract class DebugUnit {
  /** The module that it describes. */
  readonly module: Module;
  /** The `DICompileUnit`. */
  readonly unit: MetadataNode;
  readonly #directory: string;
  readonly #mainPath: string;
  readonly #files = new Map<string, MetadataNode>();

  /** Adds a compile unit to a module, and sets the module flags that debug info needs; or adopts one that it has. */
  constructor(module: Module, options: DebugInfoOptions = {}) {
    if (typeof module?.addNamedMetadata !== "function") {
      throw new UsageError(`DebugInfo needs a module, but was given ${describeArgument(module)}.`);
    }
    checkOptions("DebugInfo", options, UNIT_KEYS);
    this.module = module;
    if (options.adopt !== undefined) {
      this.unit = adoptedUnit(module, options);
      const main = this.unit.get("file") as MetadataNode;
      this.#directory = String(main.get("directory") ?? "");
      this.#mainPath = String(main.get("filename"));
      this.#files.set(this.#mainPath, main);
      return;
    }
    const { file = module.sourceFilename ?? module.name, language = "C", producer, optimized = false } = options;
    this.#directory = options.directory ?? "";
    this.#mainPath = file;
    const fields = { language, file: this.file(), producer, isOptimized: optimized, emissionKind: "FullDebug" };
    const nameTableKind = module.target?.platform.debugNameTables ?? "None";
    this.unit = debugNode("DICompileUnit", { ...fields, splitDebugInlining: false, nameTableKind }, true);
    setModuleFlags(module, options);
    module.addNamedMetadata("llvm.dbg.cu", this.unit);
  }

  /** The `DIFile` for a path, or for the main file. */
  file(path: string = this.#mainPath): MetadataNode {
    let file = this.#files.get(path);
    if (file === undefined) {
      if (typeof path !== "string" || path === "") {
        throw new UsageError(`A source file is given by its path, not by ${describeArgument(path)}.`);
      }
      file = debugNode("DIFile", { filename: path, directory: this.#directory });
      this.#files.set(path, file);
    }
    return file;
  }

  /**
   * A namespace or module of the source program, for the option `scope`.
   * @example debug.function(b, { name: "area", scope: debug.namespace("shapes") });
   */
  namespace(name: string, options: { scope?: DebugScope } = {}): DebugScope {
    checkOptions("namespace", options, ["scope"]);
    return {
      node: debugNode("DINamespace", { name: checkName("a namespace", name), scope: scopeNode(options.scope) }),
    };
  }

  /**
   * Makes any debug node, from the field names of LLVM's text. An enum, import, macro or global is also added to the
   * compile unit's lists. To use a node as a type, see `type`.
   * @example debug.node("DIDerivedType", { tag: "DW_TAG_reference_type", baseType: int, size: 64 })
   */
  node(
    kind: DebugNodeKind,
    fields: Readonly<Record<string, DebugNodeField | undefined>> = {},
    options: { distinct?: boolean } = {},
  ): MetadataNode {
    checkOptions("node", options, ["distinct"]);
    const node = customNode(kind, fields, options.distinct ?? false);
    const list = listFor(node);
    if (list !== undefined) addToList(this.unit, list, node);
    return node;
  }

  /**
   * A `DIExpression`, for a field of a node.
   * @example debug.expression(["DW_OP_push_object_address", "DW_OP_plus_uconst", 8, "DW_OP_deref"])
   */
  expression(operations: readonly (string | number | bigint)[] = []): MetadataNode {
    return expressionNode(operations);
  }
}
