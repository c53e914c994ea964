// LLVM's answers, cached by content in the system's temporary folder.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { llvmTool } from "../../test/support/llvm-tools.ts";

export interface Answer {
  readonly accepted: boolean;
  readonly output: Buffer;
  /** Errors, or warnings. */
  readonly messages: string;
}

const TIME_LIMIT_MS = 30_000;
let cacheFolder: string | undefined;

function start(tool: string, args: string[], input?: Uint8Array) {
  const result = spawnSync(tool, args, { input, timeout: TIME_LIMIT_MS, killSignal: "SIGKILL", maxBuffer: 1 << 30 });
  if (result.pid === 0) throw new Error(`${tool} could not be started. Install Debian's llvm-22.`);
  return result;
}

function openCache(): string {
  const version = createHash("sha256")
    .update(start(llvmTool("llvm-as"), ["--version"]).stdout)
    .digest("hex")
    .slice(0, 8);
  const folder = join(tmpdir(), `irsmith-conformance-${userInfo().uid}-${version}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function ask(tool: string, input: Uint8Array): Answer {
  cacheFolder ??= openCache();
  const path = join(cacheFolder, createHash("sha256").update(tool).update(input).digest("hex"));
  if (existsSync(path)) {
    const { accepted, output, messages } = JSON.parse(readFileSync(path, "utf8"));
    return { accepted, output: Buffer.from(output, "base64"), messages };
  }
  const { status, signal, stdout, stderr } = start(tool, [], input);
  const answer = { accepted: status === 0, output: stdout, messages: stderr.toString() };
  if (signal !== "SIGKILL") {
    writeFileSync(`${path}.${process.pid}`, JSON.stringify({ ...answer, output: stdout.toString("base64") }));
    renameSync(`${path}.${process.pid}`, path);
  }
  return answer;
}

export const assemble = (text: Uint8Array): Answer => ask(llvmTool("llvm-as"), text);
export const disassemble = (bitcode: Uint8Array): Answer => ask(llvmTool("llvm-dis"), bitcode);
