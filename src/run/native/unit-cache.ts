// The cache's entries for compiled units. An object is kept under the hash of its IR. A second entry, under the
// unit's checksum, pairs that hash with the unit's fingerprint. So a unit that has not changed is not even printed.
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import type { Step, Summary } from "../compiler.ts";
import { pour } from "../output-file.ts";
import { type Cache, keyOf, newHash } from "./cache.ts";
import { flagsOf } from "./command-line.ts";
import { type Clang, clangEnvironment } from "./probe.ts";
import { stampsOf } from "./remembered.ts";
import { sourceDigest } from "./source-digest.ts";

/** Arguments that make Clang read or write files that the cache does not know of. */
const TOUCHES_FILES = /^@|[\\/]|profile|plugin|list=|config|coverage|split-dwarf|save-|-trace|record|stack-usage/;

/** Where a step's output belongs in the cache, and that output if it is there. */
export interface UnitEntry {
  readonly key: string;
  readonly output: Uint8Array | undefined;
}

export type SummarisedStep = Step & { readonly summary: Summary };

/** The hashes of the last unit that had a given checksum. */
export interface Lookalike {
  readonly fingerprint: string;
  readonly ir: string;
}

export function hashFingerprint({ summary }: SummarisedStep): string {
  const hash = newHash();
  pour(summary.fingerprint, (bytes) => hash.update(bytes));
  return hash.digest("hex");
}

/** Another irsmith may print the same unit differently. */
const lookalikeKey = (step: SummarisedStep) => keyOf("lookalike", sourceDigest(), flagsOf(step), step.summary.checksum);

export class UnitCache {
  readonly entries: Cache;
  /** All about the compiler that can change what it makes. */
  readonly identity: unknown;

  constructor(entries: Cache, clang: Clang) {
    this.entries = entries;
    const programs = clang.files.filter((file) => file !== clang.folder);
    this.identity = [clang.banner, clang.triple, stampsOf(programs), clangEnvironment(["PATH"])];
  }

  takes(step: Step): boolean {
    const namesFile = (arg: string) => TOUCHES_FILES.test(arg) || (!arg.startsWith("-") && existsSync(arg));
    return step.isSelfContained === true && !flagsOf(step).some(namesFile);
  }

  /** `irHash` is the hash of the step's inputs. */
  find(step: Step, irHash: string): UnitEntry {
    const flags = flagsOf(step);
    const processor = flags.some((flag) => flag.endsWith("=native")) ? cpus()[0]?.model : undefined;
    const key = keyOf("unit", this.identity, flags, processor, irHash);
    return { key, output: this.entries.get(key) };
  }

  takesSummary(step: Step): boolean {
    return step.summary !== undefined && this.takes(step);
  }

  lookalikeOf(step: SummarisedStep): Lookalike | undefined {
    const stored = this.entries.get(lookalikeKey(step));
    return stored && JSON.parse(stored.toString());
  }

  remember(step: SummarisedStep, hashes: Lookalike): void {
    this.entries.put(lookalikeKey(step), Buffer.from(JSON.stringify(hashes)));
  }
}
