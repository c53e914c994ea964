import { checkBitcodeVersion, checkVersion, DEFAULT_LLVM } from "../ir/versions.ts";
import { loadModule, namesBitcode, saveModule } from "./modules.ts";
import { checkUsage } from "./report.ts";

export function fmtCommand(file: string, options: { output?: string; llvm?: string }): void {
  const { output, llvm: version = String(DEFAULT_LLVM) } = options;
  const check = namesBitcode(output) ? checkBitcodeVersion : checkVersion;
  const llvm = checkUsage(() => check(/^\d+$/.test(version) ? Number(version) : version));
  saveModule(loadModule(file), output, { llvm });
}
