// Starts the reference tools for the checks in test/llvm. A missing tool fails the test.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { llvmTool } from "./llvm-tools.ts";

export interface ToolOptions {
  input?: string | Uint8Array;
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** Runs a tool to its end, whatever its exit status. */
export function tryTool(command: string, args: string[], options: ToolOptions = {}) {
  const result = spawnSync(command, args, { ...options, timeout: 120_000, killSignal: "SIGKILL", maxBuffer: 1 << 30 });
  const leftInputUnread = (result.error as NodeJS.ErrnoException | undefined)?.code === "EPIPE";
  if (result.error && !leftInputUnread) throw new Error(`${command}: ${result.error.message}`);
  const { status, signal, stdout, stderr } = result;
  return { status, signal, bytes: new Uint8Array(stdout), stdout: stdout.toString(), stderr: stderr.toString() };
}

/** Runs a tool that has to succeed. */
export function tool(command: string, args: string[], options: ToolOptions = {}) {
  const result = tryTool(command, args, options);
  if (result.status !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${result.stderr.slice(0, 4000)}`);
  return result;
}

/** LLVM's own text for a module given as text or bitcode, less its comment lines. Fails on any warning. */
export function canonical(module: string | Uint8Array): string {
  const assembled = typeof module === "string" ? tool(llvmTool("llvm-as"), [], { input: module }) : undefined;
  const printed = tool(llvmTool("llvm-dis"), [], { input: assembled?.bytes ?? module });
  const warnings = (assembled?.stderr ?? "") + printed.stderr;
  if (warnings !== "") throw new Error(`LLVM warned:\n${warnings.slice(0, 4000)}`);
  return printed.stdout.replace(/^;.*\n/gm, "").replace(/ +; (preds = .*|No predecessors!)$/gm, "");
}

/** A folder that is removed when the current test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "irsmith-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
