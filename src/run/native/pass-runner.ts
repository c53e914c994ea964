// Runs a pass pipeline with libLLVM, in a process of its own: LLVM ends its process on many mistakes in a pipeline.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";
import { childCommand } from "../children/command.ts";
import type { PassFailure, PassRequest } from "../children/llvm-passes.ts";
import { withTemporaryFolder } from "../cleanup.ts";
import { ToolError } from "../errors.ts";
import { bindLLVM } from "../jit/native/llvm-api.ts";
import type { PassJob, PassRunner } from "../optimize.ts";
import { writeContent, writeInPlace } from "../output-file.ts";
import { runProcess } from "../process.ts";
import { findLibLLVM, type LibLLVM } from "./libraries.ts";

async function runIn(folder: string, { path, llvm }: LibLLVM, job: PassJob): Promise<Uint8Array> {
  const { pipeline, target, signal } = job;
  const [inputFile, outputFile, failureFile, requestFile] = ["in.ll", "out.ll", "failure.json", "request.json"].map(
    (name) => join(folder, name),
  );
  const machine = { triple: target.triple, cpu: target.cpu ?? "", features: target.features.join(",") };
  writeInPlace(inputFile, job.input);
  writeInPlace(
    requestFile,
    JSON.stringify({ inputFile, outputFile, failureFile, pipeline, machine } satisfies PassRequest),
  );
  const { args, env } = childCommand("llvm-passes", folder);
  const options = { capture: true, env: { ...env, IRSMITH_LIBLLVM: path }, signal };
  const { status, stdout, stderr } = await runProcess(process.execPath, [...args, requestFile], options);

  const failed = `LLVM ${llvm} could not run the passes "${pipeline}"`;
  if (existsSync(failureFile)) {
    const { isInPipeline, said }: PassFailure = JSON.parse(readFileSync(failureFile, "utf8"));
    if (!isInPipeline) throw new ToolError(failed, said);
    throw new UsageError(
      `"${pipeline}" is not a pipeline for LLVM ${llvm}: ${said.trim()}. opt --print-passes lists the passes.`,
    );
  }
  if (status !== 0) throw new ToolError(failed, decodeText(stderr) || `It crashed, with status ${status}.`);
  // Some passes, such as print<domtree>, are there to show something.
  for (const shown of [stdout, stderr]) if (shown.length > 0) writeContent(2, shown);
  return readFileSync(outputFile);
}

/** Throws a ToolError that says what to install when there is no libLLVM. */
export function passRunner(): PassRunner {
  const libLLVM = findLibLLVM();
  return {
    llvm: libLLVM.llvm,
    triple: bindLLVM(libLLVM).GetDefaultTargetTriple(),
    run: (job) => withTemporaryFolder((folder) => runIn(folder, libLLVM, job)),
  };
}
