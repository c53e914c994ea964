import { verify } from "../interop/verify.ts";
import { parseModule } from "../io/parse.ts";
import { readInput } from "./files.ts";
import { WatchedRestart } from "./large-input.ts";
import { BAD_INPUT, reportError } from "./report.ts";

function verifyFile(file: string): void {
  const { name, bytes } = readInput(file);
  const diagnostics = verify(parseModule(bytes, { file: name, positions: true }));
  for (const diagnostic of diagnostics) console.error(String(diagnostic));
  if (diagnostics.some(({ severity }) => severity === "error")) process.exitCode = BAD_INPUT;
}

export function verifyCommand(files: string[]): void {
  for (const file of files) {
    try {
      verifyFile(file);
    } catch (error) {
      if (error instanceof WatchedRestart) throw error;
      reportError(error);
    }
  }
}
