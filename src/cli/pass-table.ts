// The passes of `opt`.
import type { Module } from "../build/module.ts";
import { lowerArm64EC } from "../passes/arm64ec/lower.ts";
import { foldTrampolines } from "../passes/trampolines/fold.ts";
import { type GcovOptions, gcovPass } from "./gcov.ts";
import { reportWarning } from "./report.ts";

export type PassOptions = GcovOptions;

/** A file that a pass makes beside the module. It is written once every pass has succeeded. */
export interface SideFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

export const PASSES: Record<string, (module: Module, options: PassOptions) => SideFile | undefined> = {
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
