import { checkVersion, DEFAULT_LLVM } from "../ir/versions.ts";
import { loadModule, namesBitcode, saveModule } from "./modules.ts";
import { CommandLineError, checkUsage } from "./report.ts";

export function fmtCommand(file: string, options: { output?: string; llvm?: string }): void {
  const { output, llvm: version = String(DEFAULT_LLVM) } = options;
  const llvm = checkUsage(() => checkVersion(/^\d+$/.test(version) ? Number(version) : version));
  if (llvm < DEFAULT_LLVM && namesBitcode(output)) {
    throw new CommandLineError(
      `Bitcode is written only for LLVM ${DEFAULT_LLVM} and later. For LLVM ${llvm}, write text, and assemble it with that version's llvm-as.`,
    );
  }
  saveModule(loadModule(file), output, { llvm });
}
