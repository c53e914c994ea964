// The source lines of instructions. Each line is one object, so that sets and `===` work on them.

import type { Instruction } from "../../ir/instruction.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import type { CoverageFormat, SourceLine } from "./format.ts";
import { joinPath, normalPath } from "./paths.ts";

/** Chooses source files by their full paths. */
export type FileFilter = (path: string) => boolean;

interface File {
  /** As the notes name it. */
  readonly name: string;
  readonly path: string;
  readonly isWanted: boolean;
  readonly lines: Map<number, SourceLine>;
}

export class LineTable {
  private readonly format: CoverageFormat;
  private readonly directory: string;
  private readonly filter: FileFilter;
  private readonly filesByNode = new Map<MetadataNode | null, File>();
  private readonly filesByPath = new Map<string, File>();

  constructor(format: CoverageFormat, directory: string, filter: FileFilter) {
    this.format = format;
    this.directory = directory;
    this.filter = filter;
  }

  fileOf(scope: MetadataNode): File {
    const node = scope.get("file") as MetadataNode | null;
    let file = this.filesByNode.get(node);
    if (file === undefined) {
      const [given, folder] = ["filename", "directory"].map((field) => String(node?.get(field) ?? ""));
      const name = folder === this.directory ? given : joinPath(folder, given);
      const path = normalPath(joinPath(this.directory, name));
      file = this.filesByPath.get(path) ?? { name, path, isWanted: name !== "" && this.filter(path), lines: new Map() };
      this.filesByPath.set(path, file);
      this.filesByNode.set(node, file);
    }
    return file;
  }

  /** The line of a scope's file, unless the file is left out. */
  lineIn(scope: MetadataNode, line: number): SourceLine | undefined {
    const { name, isWanted, lines } = this.fileOf(scope);
    if (!isWanted || line === 0) return undefined;
    const known = lines.get(line) ?? { file: name, line };
    lines.set(line, known);
    return known;
  }

  /** The line that an instruction counts for. As in LLVM's own pass, inlined code counts for none in its format. */
  lineOf({ location }: Instruction): SourceLine | undefined {
    if (location === undefined || location.get("isImplicitCode")) return undefined;
    if (this.format === "llvm" && location.get("inlinedAt") !== null) return undefined;
    return this.lineIn(location.get("scope") as MetadataNode, location.get("line") as number);
  }
}
