import { mkdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, sep } from "node:path";
import { decodeText } from "../../support/text.ts";
import { withTemporaryFolder } from "../cleanup.ts";
import type { Compiler, Job } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { writeInPlace } from "../output-file.ts";
import { runProcess } from "../process.ts";
import type { Clang } from "./find-clang.ts";

async function invoke(clang: Clang, job: Job, folder: string): Promise<Uint8Array> {
  const inputs = join(folder, "in");
  for (const [name, content] of Object.entries(job.inputs)) {
    mkdirSync(dirname(join(inputs, name)), { recursive: true });
    writeInPlace(join(inputs, name), content);
  }
  const output = join(folder, "out", job.output);
  mkdirSync(dirname(output));

  const args = job.args.map((arg) => (Object.hasOwn(job.inputs, arg) ? join(inputs, arg) : arg));
  // Clang's own temporary files go to our folder, so that they are removed even when it is killed.
  const env = { TMPDIR: folder, TMP: folder, TEMP: folder };
  const options = { capture: true, stopsTree: true, env, signal: job.signal };
  const ending = await runProcess(clang.path, ["-fno-crash-diagnostics", ...args, "-o", output], options);
  if (ending.status === 0) return readFileSync(output);

  const said = (decodeText(ending.stdout) + decodeText(ending.stderr)).replaceAll(inputs + sep, "");
  throw new ToolError(`${clang.path} could not ${job.action}`, said || `It ended with status ${ending.status}.`);
}

/** An installed Clang. It runs in the current folder, so relative paths mean what the user expects. */
export function systemCompiler(clang: Clang): Compiler {
  return {
    llvm: clang.llvm,
    parallelism: availableParallelism(),
    invoke: (job) => withTemporaryFolder((folder) => invoke(clang, job, folder)),
  };
}
