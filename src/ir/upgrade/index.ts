// Brings what older versions of LLVM wrote up to LLVM 22's form, as LLVM does when it reads a module. Old intrinsics of
// particular targets are left as they are: LLVM upgrades them in turn when it reads our output.

import type { IRModule } from "../module.ts";
import { type OnReplace, upgradeIntrinsics } from "./intrinsics.ts";
import { upgradeModuleFlags, upgradeTbaa } from "./metadata.ts";

/** Upgrades a module that has just been read. `onReplace` hears of each new thing that stands for an old one. */
export function upgradeModule(module: IRModule, onReplace: OnReplace = () => {}): void {
  upgradeIntrinsics(module, onReplace);
  upgradeTbaa(module);
  upgradeModuleFlags(module);
}
