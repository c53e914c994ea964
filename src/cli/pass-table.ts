// The passes of `opt`. Each loads its code when it runs.
import type { Module } from "../build/module.ts";
import type { GcovOptions } from "./gcov.ts";
import { reportWarning } from "./report.ts";

export type PassOptions = GcovOptions;

/** A file that a pass makes beside the module. It is written once every pass has succeeded. */
export interface SideFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

export const PASSES: Record<string, (module: Module, options: PassOptions) => Promise<SideFile | undefined>> = {
  gcov: async (module, options) => (await import("./gcov.ts")).gcovPass(module, options),
  "fold-trampolines": async (module) => {
    (await import("../passes/trampolines/fold.ts")).foldTrampolines(module);
    return undefined;
  },
  arm64ec: async (module) => {
    const { warnings } = (await import("../passes/arm64ec/lower.ts")).lowerArm64EC(module);
    for (const warning of warnings) reportWarning(warning);
    return undefined;
  },
};
