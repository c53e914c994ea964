import { kindOfFile } from "../run/build/file-kinds.ts";
import { type BuildOptions, checkBuildOptions } from "../run/build/options.ts";
import { build, buildCommands } from "../run/node.ts";
import { getTarget } from "../target/target.ts";
import { checkOut, print } from "./files.ts";
import { loadModule } from "./modules.ts";
import { withProgress } from "./progress.ts";
import { CommandLineError, checkUsage } from "./report.ts";
import { type ToolFlags, toolOptions } from "./tool-flags.ts";

interface Flags
  extends ToolFlags,
    Pick<BuildOptions, "emit" | "cpu" | "lto" | "sysroot" | "linker" | "linkerScript" | "freestanding"> {
  readonly output: string;
  readonly target?: string;
  readonly unitSize?: string;
  readonly printCommands?: string;
}

function optionsOf(flags: Flags): BuildOptions {
  const { emit, target, cpu, lto, sysroot, linker, linkerScript, freestanding } = flags;
  const output = flags.output === "-" ? undefined : flags.output;
  const unitSize = flags.unitSize === undefined ? undefined : Number(flags.unitSize);
  const options = { output, emit, target, cpu, lto, sysroot, linker, linkerScript, freestanding, unitSize };
  if (target !== undefined) getTarget(target);
  checkBuildOptions("build", { ...toolOptions(flags), ...options });
  return { ...toolOptions(flags), ...options };
}

/** A word as this system's shell reads it. */
function quote(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word.replaceAll('"', '""')}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

export async function buildCommand(files: string[], flags: Flags): Promise<void> {
  const options = checkUsage(() => optionsOf(flags));
  const { output } = options;
  // IR is parsed here, so that it is verified and its errors have a line and column.
  const inputs = files.map((file) => (kindOfFile(file)?.input ? file : loadModule(file)));
  if (output !== undefined) checkOut(output);

  if (flags.printCommands !== undefined) {
    if (output === undefined) throw new CommandLineError("--print-commands needs a file for -o.");
    const commands = buildCommands(inputs, flags.printCommands, { ...options, output });
    print(commands.map(({ command, args }) => `${[command, ...args].map(quote).join(" ")}\n`).join(""));
    return;
  }
  const warnings: string[] = [];
  const bytes = await withProgress((show) =>
    build(inputs, {
      ...options,
      onProgress: ({ step, done, total }) => show(`[${done}/${total}] ${step}`),
      onWarning: (text) => warnings.push(text.trimEnd()),
    }),
  );
  for (const warning of warnings) console.error(warning);
  if (output === undefined) print(bytes);
}
