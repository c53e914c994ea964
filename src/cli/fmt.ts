import { checkVersion, NEWEST_LLVM } from "../ir/versions.ts";
import { loadModule, saveModule } from "./modules.ts";
import { CommandLineError, checkUsage } from "./report.ts";

export function fmtCommand(file: string, options: { output?: string; llvm?: string }): void {
  const { output, llvm: version = String(NEWEST_LLVM) } = options;
  const llvm = checkUsage(() => checkVersion(/^\d+$/.test(version) ? Number(version) : version));
  if (llvm !== NEWEST_LLVM && output?.endsWith(".bc")) {
    throw new CommandLineError(
      `Bitcode is written only for LLVM ${NEWEST_LLVM}. For LLVM ${llvm}, write text, and assemble it with that version's llvm-as.`,
    );
  }
  saveModule(loadModule(file), output, { llvm });
}
