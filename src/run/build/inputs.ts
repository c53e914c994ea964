// Sorts the inputs of a build by what has to be done with them.

import { isBitcode } from "../../bitcode/magic.ts";
import { Module } from "../../build/module.ts";
import { parseModule } from "../../io/parse.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { UsageError } from "../../support/errors.ts";
import { CODE_MODEL_FLAG } from "../compile-flags.ts";
import type { Host } from "../host.ts";
import { kindOfFile } from "./file-kinds.ts";
import type { BuildInput } from "./options.ts";

export interface ModuleInput {
  readonly kind: "module";
  readonly module: Module;
}

/** A file of IR text. It goes to Clang as it is, unless the build has to edit it. */
export interface TextInput {
  readonly kind: "text";
  readonly path: string;
  readonly bytes: Uint8Array;
  readonly triple: string;
}

export interface FileInput {
  readonly kind: "source" | "c++" | "object" | "library";
  readonly path: string;
}

export type Input = ModuleInput | TextInput | FileInput;

/** A stream writes its target in the first lines. */
const HEADER_BYTES = 1 << 14;
const SLICE_BYTES = 1 << 24;
/** More than a declaration takes up to its name. */
const SLICE_OVERLAP = 1 << 12;

export function parsed({ path, bytes }: Pick<TextInput, "path" | "bytes">): ModuleInput {
  return { kind: "module", module: parseModule(bytes, { file: path }) };
}

export function readInput(host: Host, input: BuildInput): Input {
  if (input instanceof Module) return { kind: "module", module: input };
  if (typeof input !== "string" || input === "" || input.includes("\0")) {
    throw new UsageError(`build takes modules and paths of files, not ${describeArgument(input)}.`);
  }
  const file = host.locate(input);
  const kind = kindOfFile(input)?.input;
  if (kind !== undefined) {
    file.check();
    return { kind, path: input };
  }
  const bytes = file.read();
  const header = isBitcode(bytes) ? "" : new TextDecoder().decode(bytes.subarray(0, HEADER_BYTES));
  // Any other text may be from another LLVM, or leave its target to a later line.
  const triple = /^; ModuleID = .*\n(?:source_filename.*\n)?target datalayout.*\ntarget triple = "([^"]+)"\n/.exec(
    header,
  );
  return triple ? { kind: "text", path: input, bytes, triple: triple[1] } : parsed({ path: input, bytes });
}

export function modulesOf(inputs: readonly Input[]): Module[] {
  return inputs.flatMap((input) => (input.kind === "module" ? [input.module] : []));
}

/** What the first group of each match of a global pattern holds. A text may be too long for one string. */
function search({ bytes }: TextInput, pattern: RegExp): string[] {
  const found: string[] = [];
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
    const text = new TextDecoder().decode(bytes.subarray(start, start + SLICE_BYTES + SLICE_OVERLAP));
    for (const [, word] of text.matchAll(pattern)) found.push(word);
  }
  return found;
}

/** Whether a text may choose its code model, which Clang has to be told of. */
export function namesCodeModel(input: TextInput): boolean {
  return search(input, new RegExp(`!"(${CODE_MODEL_FLAG})"`, "g")).length > 0;
}

/** The names of the functions that an input of IR declares, which say what it has to be linked with. */
export function declaredFunctions(input: Input): string[] {
  if (input.kind === "module") return input.module.functions.filter((fn) => fn.isDeclaration).map(({ name }) => name);
  if (input.kind !== "text") return [];
  return search(input, /\ndeclare [^@\n]*@([\w.$]+)\(/g);
}
