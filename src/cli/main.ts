import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { addCommands } from "./commands.ts";
import { print } from "./files.ts";
import { restartWatched, WatchedRestart } from "./large-input.ts";
import { BAD_USAGE, reportError } from "./report.ts";

function printVersion(): never {
  const manifest = createRequire(import.meta.url)("irsmith/package.json");
  print(`${manifest.version}\n`);
  process.exit();
}

const program = new Command("irsmith")
  .description("Build, check, read and run LLVM IR, and call C exactly as Clang does.")
  .option("-V, --version", "print the version")
  .on("option:version", printVersion)
  .enablePositionalOptions()
  .configureOutput({ writeOut: print, outputError: (message, write) => write(`irsmith: ${message}`) })
  .exitOverride();
addCommands(program);

program.parseAsync().catch((error) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
  else if (error instanceof WatchedRestart) restartWatched(error);
  else reportError(error);
});
