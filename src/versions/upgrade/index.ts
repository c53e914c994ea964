// Brings what older versions of LLVM wrote up to LLVM 22's form, as LLVM does when it reads a module. Old intrinsics of
// particular targets are left as they are: LLVM upgrades them in turn when it reads our output.

import type { IRFunction } from "../../ir/function.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import { noteRetainedDeclarations } from "../local-entities.ts";
import { type OnReplace, upgradeIntrinsics } from "./intrinsics.ts";
import { upgradeModuleFlags } from "./module-flags.ts";
import { isScalarTag, upgradeTbaa } from "./tbaa.ts";

interface UpgradeOptions {
  /** Hears of each new thing that stands for an old one. */
  readonly onReplace?: OnReplace;
  /** Every node that is attached as `!tbaa`, which mostly saves a walk of the module. */
  readonly tbaaTags: readonly MetadataNode[];
  /** Every distinct DISubprogram that was read. */
  readonly subprograms: readonly MetadataNode[];
  /** The intrinsics that the reader declared itself, in that order. */
  readonly implicit?: readonly IRFunction[];
}

/** Upgrades a module that has just been read. */
export function upgradeModule(module: IRModule, options: UpgradeOptions): void {
  const { onReplace = () => {}, tbaaTags, subprograms, implicit = [] } = options;
  upgradeIntrinsics(module, implicit, onReplace);
  if (tbaaTags.some(isScalarTag)) upgradeTbaa(module);
  upgradeModuleFlags(module);
  noteRetainedDeclarations(subprograms);
}
