import { checkChoice } from "../support/options.ts";
import { assertValid } from "../verify/verify.ts";
import { writeOutput } from "./files.ts";
import { loadModule, saveModule } from "./modules.ts";
import { PASSES, type PassOptions } from "./pass-table.ts";
import { CommandLineError, checkUsage } from "./report.ts";

interface Options extends PassOptions {
  readonly pass: string[];
  readonly output?: string;
}

export function optCommand(file: string, options: Options): void {
  const names = options.pass.flatMap((list) => list.split(","));
  for (const name of names) checkUsage(() => checkChoice("pass", name, Object.keys(PASSES)));
  if (!names.includes("gcov") && Object.keys(options).some((key) => key.startsWith("gcov"))) {
    throw new CommandLineError("The --gcov options need --pass gcov.");
  }
  const module = loadModule(file);
  assertValid(module);
  const sideFiles = names.map((name) => PASSES[name](module, options));
  for (const side of sideFiles) if (side !== undefined) writeOutput(side.path, side.bytes);
  saveModule(module, options.output);
}
