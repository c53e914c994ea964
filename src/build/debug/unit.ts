import { describeArgument } from "../../ir/arguments.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import { UsageError } from "../../support/errors.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import type { Target } from "../../target/target.ts";
import type { Module } from "../module.ts";
import { checkLine, debugNode, type NodeFields, tupleOf } from "./nodes.ts";

/** Describes a compile unit. */
export interface DebugInfoOptions {
  /** The path of the main source file; the module's `sourceFilename` unless given. */
  file?: string;
  /** The directory that relative paths start from. Without one, tools look in the directory where they run. */
  directory?: string;
  /** DWARF's name for the language whose syntax a debugger should use, such as `"Rust"`; `"C"` unless given. */
  language?: string;
  /** The compiler's name and version. */
  producer?: string;
  /** Says that the module will be optimised. */
  optimized?: boolean;
  /** As Clang chooses unless given: CodeView for Microsoft's tool chain, and otherwise DWARF. */
  format?: "dwarf" | "codeview";
  /** As Clang chooses for the target unless given. */
  dwarfVersion?: 2 | 3 | 4 | 5;
}

/** Where something is declared. */
export interface DebugDeclaration {
  /** The path of its file; the main file unless given. */
  file?: string;
  /** Its line, counted from 1. */
  line?: number;
}

const UNIT_KEYS = ["file", "directory", "language", "producer", "optimized", "format", "dwarfVersion"];
const METADATA_VERSION = 3;

function defaultDwarfVersion(target: Target | undefined): number {
  return target?.os === "macos" || target?.os === "windows" || target?.os === "wasi" ? 4 : 5;
}

function setModuleFlags(module: Module, options: DebugInfoOptions): void {
  const { target } = module;
  const { format = target?.environment === "msvc" ? "codeview" : "dwarf", dwarfVersion } = options;
  if (checkChoice("debug info format", format, ["dwarf", "codeview"]) === "codeview") {
    if (target !== undefined && target.objectFormat !== "coff") {
      throw new UsageError(`CodeView is for Windows, but the module's target is ${target.name}.`);
    }
    module.setFlag("CodeView", 1, "warning");
  } else if (dwarfVersion !== undefined || module.getFlag("Dwarf Version") === undefined) {
    const version = dwarfVersion ?? defaultDwarfVersion(target);
    checkChoice("DWARF version", String(version), ["2", "3", "4", "5"]);
    module.setFlag("Dwarf Version", Number(version), "max");
  }
  module.setFlag("Debug Info Version", METADATA_VERSION, "warning");
}

/** The part of `DebugInfo` that keeps the compile unit and its files. */
export class DebugUnit {
  /** The module that it describes. */
  readonly module: Module;
  /** The `DICompileUnit`. */
  readonly unit: MetadataNode;
  private readonly directory: string;
  private readonly mainPath: string;
  private readonly files = new Map<string, MetadataNode>();

  /** Adds a compile unit to a module, and sets the module flags that debug info needs. */
  constructor(module: Module, options: DebugInfoOptions = {}) {
    if (typeof module?.addNamedMetadata !== "function") {
      throw new UsageError(`DebugInfo needs a module, but was given ${describeArgument(module)}.`);
    }
    checkOptions("DebugInfo", options, UNIT_KEYS);
    const { file = module.sourceFilename ?? module.name, language = "C", producer, optimized = false } = options;
    this.module = module;
    this.directory = options.directory ?? "";
    this.mainPath = file;
    const fields = { language, file: this.file(), producer, isOptimized: optimized, emissionKind: "FullDebug" };
    const nameTableKind = module.target?.os === "macos" ? "Apple" : "None";
    this.unit = debugNode("DICompileUnit", { ...fields, splitDebugInlining: false, nameTableKind }, true);
    setModuleFlags(module, options);
    module.addNamedMetadata("llvm.dbg.cu", this.unit);
  }

  /** The `DIFile` for a path, or for the main file. */
  file(path: string = this.mainPath): MetadataNode {
    let file = this.files.get(path);
    if (file === undefined) {
      if (typeof path !== "string" || path === "") {
        throw new UsageError(`A source file is given by its path, not by ${describeArgument(path)}.`);
      }
      file = debugNode("DIFile", { filename: path, directory: this.directory });
      this.files.set(path, file);
    }
    return file;
  }

  /** @internal */
  protected declaredAt({ file, line }: DebugDeclaration): NodeFields {
    return { file: this.file(file), line: checkLine(line) };
  }

  /** @internal The unit's lists grow in place, which is why nothing is left to do at the end. */
  protected addToUnit(list: "enums" | "globals", node: MetadataNode): void {
    const nodes = this.unit.get(list) as MetadataNode | null;
    if (nodes === null) this.unit.set(list, tupleOf([node]));
    else nodes.fields.push(node);
  }
}
