// Finds references across files and folders, and turns them into lines.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import {
  checkQuery,
  type DefinitionKind,
  type Reference,
  type SourceLine,
  searchModule,
} from "../analysis/references/index.ts";
import { isBitcode } from "../bitcode/magic.ts";
import { parseModule } from "../io/parse.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { IRModule } from "../ir/module.ts";
import { IrsmithError, UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { concatBytes } from "../support/text.ts";
import { printModule } from "../text/print/print.ts";
import { fileError } from "./system-error.ts";

/** A line that refers to a name. */
export interface ReferenceLine {
  /** Counted from 1. */
  readonly line: number;
  /** The line itself; undefined if the source file cannot be read. */
  readonly text: string | undefined;
  /** The name of the function that holds it. */
  readonly function: string | undefined;
  /** What it defines; undefined for a use or a declaration. */
  readonly definition: DefinitionKind | undefined;
}

/** The lines of one file that refer to a name, each once and in order. */
export interface FileReferences {
  /** The path of the IR file, or of the source file. */
  readonly file: string;
  /** The lines. */
  readonly hits: readonly ReferenceLine[];
}

/** Options of {@link findReferencesInFiles}. */
export interface ReferenceOptions {
  /** Reports lines of the original source files, found through the debug info, instead of lines of IR. */
  source?: boolean;
  /** Called for a file that cannot be read or parsed, after which the search goes on. Without it the error is thrown. */
  onError?: (error: IrsmithError) => void;
}

/** A file of IR, which may have to be read twice. */
export interface IRInput {
  readonly name: string;
  read(): Uint8Array;
}

function attempt<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw fileError(path, "read", error);
  }
}

/** A file itself, or the .ll and .bc files under a folder. Links to folders are not followed, since they can loop. */
function filesAt(path: string): string[] {
  if (!attempt(path, () => statSync(path)).isDirectory()) return [path];
  const entries = attempt(path, () => readdirSync(path, { withFileTypes: true }));
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const inner = join(path, entry.name);
      if (entry.isDirectory()) return filesAt(inner);
      return /\.(ll|bc)$/.test(entry.name) && isFile(inner) ? [inner] : [];
    });
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Bitcode has no lines, so it gets those of the text that `irsmith fmt` prints for it. */
function load({ name, read }: IRInput, needsLines: boolean): IRModule {
  const bytes = read();
  const module = parseModule(bytes, { file: name, positions: needsLines });
  if (!needsLines || !isBitcode(bytes)) return module;
  const chunks: Uint8Array[] = [];
  printModule(module, (chunk) => chunks.push(chunk.slice()));
  return parseModule(concatBytes(chunks), { file: name, positions: true });
}

/** Gathers hits by file, keeping one for each line. */
class Lines {
  private readonly files = new Map<string, Map<number, ReferenceLine>>();
  private readonly sources = new Map<string, { file: string; lines: string[] | undefined }>();

  addIR(file: string, { position, definition, function: owner }: Reference): void {
    if (position?.line === undefined) return;
    this.add(file, { line: position.line, text: position.lineText ?? "…", function: owner?.name, definition });
  }

  addSource(irFile: string, { source, definition }: Reference): void {
    if (source === undefined) return;
    const { file, lines } = this.findSource(irFile, source);
    this.add(file, { line: source.line, text: lines?.[source.line - 1], function: source.function, definition });
  }

  /** A project may have moved since it was compiled, so the source is also sought beside the IR. */
  private findSource(irFile: string, source: SourceLine): { file: string; lines: string[] | undefined } {
    const recorded = resolve(source.directory, source.file);
    let found = this.sources.get(recorded);
    if (found === undefined) {
      const beside = [source.file, basename(source.file)].map((file) => resolve(dirname(irFile), file));
      const path = [recorded, ...beside].find(isFile);
      const text = source.embeddedText ?? (path && readSource(path));
      const nearby = relative(".", path ?? recorded);
      const file = nearby.startsWith("..") || isAbsolute(nearby) ? (path ?? recorded) : nearby;
      found = { file, lines: text?.replace(/^\ufeff/, "").split(/\r?\n/) };
      this.sources.set(recorded, found);
    }
    return found;
  }

  private add(file: string, hit: ReferenceLine): void {
    const hits = this.files.get(file) ?? new Map<number, ReferenceLine>();
    const earlier = hits.get(hit.line);
    if (earlier === undefined || (earlier.definition === undefined && hit.definition !== undefined))
      hits.set(hit.line, hit);
    this.files.set(file, hits);
  }

  toArray(): FileReferences[] {
    const files = [...this.files].sort(([a], [b]) => (a < b ? -1 : 1));
    return files.map(([file, hits]) => ({ file, hits: [...hits.values()].sort((a, b) => a.line - b.line) }));
  }
}

function readSource(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

/** As {@link findReferencesInFiles}, where an input may also be something other than a path. */
export function searchInputs(
  name: string,
  inputs: readonly (string | IRInput)[],
  options: ReferenceOptions,
): FileReferences[] {
  const { source = false, onError } = options;
  const guard = (action: () => void): void => {
    try {
      action();
    } catch (error) {
      if (onError === undefined || !(error instanceof IrsmithError)) throw error;
      onError(error);
    }
  };
  const files = new Map<string, IRInput>();
  for (const input of inputs) {
    if (typeof input !== "string") files.set(input.name, input);
    else {
      guard(() => {
        for (const path of filesAt(input)) {
          const key = isFile(path) ? realpathSync(path) : path;
          if (!files.has(key)) files.set(key, { name: path, read: () => attempt(path, () => readFileSync(path)) });
        }
      });
    }
  }

  const lines = new Lines();
  const symbols = new Set<string>();
  /** Searches a file, and gives the external symbols that it has and that did not match. */
  const visit = (input: IRInput): string[] => {
    const module = load(input, !source);
    const found = searchModule(module, name, symbols);
    for (const symbol of found.symbols) symbols.add(symbol);
    for (const reference of found.references) lines[source ? "addSource" : "addIR"](input.name, reference);
    return module.globals.flatMap((global) => (global.isLocal || symbols.has(global.name) ? [] : [global.name]));
  };
  const unmatched = new Map<IRInput, string[]>();
  for (const input of files.values()) guard(() => unmatched.set(input, visit(input)));
  // A later file's debug info may have shown that a symbol of an earlier one has the name.
  for (const [input, others] of unmatched) if (others.some((symbol) => symbols.has(symbol))) guard(() => visit(input));
  return lines.toArray();
}

/**
 * The lines that define or use a name, in files of text or bitcode and in the `.ll` and `.bc` files under folders.
 * See `findReferences` for what matches.
 * @example
 * for (const { file, hits } of findReferencesInFiles("total", ["build"], { source: true })) console.log(file, hits.length);
 */
export function findReferencesInFiles(
  name: string,
  paths: readonly string[],
  options: ReferenceOptions = {},
): FileReferences[] {
  checkQuery(name);
  checkOptions("findReferencesInFiles", options, ["source", "onError"]);
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string")) {
    throw new UsageError(`findReferencesInFiles takes an array of paths, not ${describeArgument(paths)}.`);
  }
  return searchInputs(name, paths, options);
}
