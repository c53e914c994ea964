// The commands and their options. Each action imports its code when it runs, so that start-up pays for one command.
import { type Command, Option } from "commander";

/** An option that takes one of `choices`. */
export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

/** An option that may be given many times, and yields an array. */
export function repeated(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value: string, earlier: string[] = []) => [...earlier, value]);
}

export function addCommands(program: Command): void {
  program
    .command("doctor")
    .description("say which engines work here, and what to install for the others")
    .action(async () => (await import("./doctor.ts")).doctorCommand());
}
