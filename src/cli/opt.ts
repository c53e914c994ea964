import { optimize } from "../run/node.ts";
import { checkChoice } from "../support/options.ts";
import { assertValid } from "../verify/verify.ts";
import { checkOut, writeOutput } from "./files.ts";
import { loadModule, saveModule } from "./modules.ts";
import { PASSES, type PassOptions, type SideFile } from "./pass-table.ts";
import { CommandLineError, checkUsage } from "./report.ts";

interface Options extends PassOptions {
  readonly pass?: string[];
  readonly llvmPasses?: string;
  readonly output?: string;
}

/** The options that only one pass reads. */
const OPTIONS_OF_PASSES = [
  { pass: "gcov", keys: /^gcov/, flags: "The --gcov options" },
  { pass: "lower-c-calls", keys: /^(header|only|include|define)$/, flags: "--header, --only, -I and -D" },
];

function passNames(options: Options): string[] {
  const names = options.pass?.flatMap((list) => list.split(",")) ?? [];
  if (names.length === 0 && options.llvmPasses === undefined)
    throw new CommandLineError("Give --pass or --llvm-passes.");
  for (const name of names) checkUsage(() => checkChoice("pass", name, Object.keys(PASSES)));
  for (const { pass, keys, flags } of OPTIONS_OF_PASSES) {
    const isGiven = Object.keys(options).some((key) => keys.test(key));
    if (isGiven && !names.includes(pass)) throw new CommandLineError(`${flags} need --pass ${pass}.`);
  }
  return names;
}

export async function optCommand(file: string, options: Options): Promise<void> {
  const names = passNames(options);
  const module = loadModule(file);
  assertValid(module);
  const sideFiles: SideFile[] = [];
  for (const name of names) {
    const side = await PASSES[name](module, options);
    if (side !== undefined) sideFiles.push(side);
  }
  const result = options.llvmPasses === undefined ? module : await optimize(module, { passes: options.llvmPasses });
  for (const { path } of sideFiles) checkOut(path);
  saveModule(result, options.output);
  for (const { path, bytes } of sideFiles) writeOutput(path, bytes);
}
