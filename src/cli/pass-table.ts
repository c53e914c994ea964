// The passes of `opt`.
import type { Module } from "../build/module.ts";
import { lowerArm64EC } from "../passes/arm64ec/lower.ts";
import { lowerCCalls } from "../passes/c-calls/lower.ts";
import { targetOfCode } from "../passes/c-calls/target.ts";
import { foldTrampolines } from "../passes/trampolines/fold.ts";
import { readHeader } from "./abi-header.ts";
import { readInput } from "./files.ts";
import { type GcovOptions, gcovPass } from "./gcov.ts";
import { reportWarning } from "./report.ts";

interface CCallOptions {
  readonly header?: string;
  readonly only?: string[];
  readonly include?: string[];
  readonly define?: string[];
}

export type PassOptions = GcovOptions & CCallOptions;

/** A file that a pass makes beside the module. It is written once every pass has succeeded. */
export interface SideFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

type Pass = (module: Module, options: PassOptions) => SideFile | undefined | Promise<undefined>;

async function cCallsPass(module: Module, options: CCallOptions): Promise<undefined> {
  const { header: file, only, include: includeDirs, define: defines } = options;
  const target = targetOfCode(module);
  const header = file === undefined ? undefined : await readHeader(readInput(file), { target, includeDirs, defines });
  lowerCCalls(module, { header, only });
}

export const PASSES: Record<string, Pass> = {
  "lower-c-calls": cCallsPass,
  gcov: gcovPass,
  "fold-trampolines": (module) => {
    foldTrampolines(module);
    return undefined;
  },
  arm64ec: (module) => {
    for (const warning of lowerArm64EC(module).warnings) reportWarning(warning);
    return undefined;
  },
};
