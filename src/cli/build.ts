import { checkCpu } from "../run/compile-flags.ts";
import type { Emit, Level } from "../run/compiler.ts";
import { build } from "../run/node.ts";
import { getTarget } from "../target/target.ts";
import { print } from "./files.ts";
import { loadModule } from "./modules.ts";
import { withProgress } from "./progress.ts";
import { checkUsage } from "./report.ts";

interface Options {
  readonly output: string;
  readonly emit?: Emit;
  readonly target?: string;
  readonly level?: Level;
  readonly cpu?: string;
  readonly library?: string[];
}

export async function buildCommand(files: string[], options: Options): Promise<void> {
  const { emit, target, level, cpu, library: libraries } = options;
  if (target !== undefined) checkUsage(() => getTarget(target));
  checkUsage(() => checkCpu(cpu));
  const modules = files.map((file) => loadModule(file));

  const output = options.output === "-" ? undefined : options.output;
  const bytes = await withProgress((show) =>
    build(modules, {
      ...{ output, emit, target, level, cpu, libraries },
      onProgress: ({ step, done, total }) => show(`[${done}/${total}] ${step}`),
    }),
  );
  if (output === undefined) print(bytes);
}
