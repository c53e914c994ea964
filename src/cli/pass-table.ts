// The passes of `opt`. Each loads its code when it runs.
import type { Module } from "../build/module.ts";
import type { GcovOptions } from "./gcov.ts";

export type PassOptions = GcovOptions;

/** A file that a pass makes beside the module. It is written once every pass has succeeded. */
export interface SideFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

export const PASSES: Record<string, (module: Module, options: PassOptions) => Promise<SideFile | undefined>> = {
  gcov: async (module, options) => (await import("./gcov.ts")).gcovPass(module, options),
};
