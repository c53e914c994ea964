// However a build is stopped, no compiler and no file of ours stays behind.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder } from "../../support/tools.ts";

const distUrl = (name: string) => JSON.stringify(pathToFileURL(resolve("dist", name)).href);
const PATIENCE = { timeout: 60_000, interval: 20 };

const SCRIPT = `
  import { existsSync, mkdirSync } from "node:fs";
  import { isMainThread, Worker } from "node:worker_threads";
  import { parseModule } from ${distUrl("index.js")};
  import { build } from ${distUrl("run.js")};
  if (isMainThread && process.argv[2] === "terminate") {
    const worker = new Worker(new URL(import.meta.url));
    process.on("message", () => worker.terminate());
  } else {
    const controller = new AbortController();
    process.on("message", () => controller.abort());
    // A kill within the call that starts a compiler cannot be cleaned up after. A timer runs only once that is over.
    setInterval(() => existsSync("pid") && mkdirSync("started", { recursive: true }), 20).unref();
    const module = parseModule("define i32 @main() { ret i32 0 }");
    await build(module, { output: "out", compileArgs: ["-DHANG"], signal: controller.signal }).catch(() => {});
  }`;

/** A Clang whose own child never ends, as a long cc1 or link would not. */
const SLOW_CLANG = `#!/bin/sh
  case "$*" in *-DHANG*) sleep 600 & echo $! > pid.draft; mv pid.draft pid; wait ;; *) exec ${llvmTool("clang")} "$@" ;; esac`;

function isRunning(pid: string): boolean {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

test.each(["abort", "terminate", "SIGINT", "SIGKILL"])("%s ends the compiler's children too", async (how) => {
  const [cwd, temporary] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(cwd, "clang"), SLOW_CLANG, { mode: 0o755 });
  writeFileSync(join(cwd, "main.mjs"), SCRIPT);
  const env = { ...process.env, TMPDIR: temporary, IRSMITH_CLANG: "./clang" };
  const child = spawn(process.execPath, ["main.mjs", how], {
    cwd,
    env,
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  try {
    await vi.waitUntil(() => existsSync(join(cwd, "started")), PATIENCE);
    const pid = readFileSync(join(cwd, "pid"), "utf8").trim();
    expect(isRunning(pid)).toBe(true);
    if (how.startsWith("SIG")) child.kill(how);
    else child.send("stop");
    await vi.waitUntil(() => !isRunning(pid) && readdirSync(temporary).length === 0, PATIENCE);
    expect(readdirSync(cwd).sort()).toEqual(["clang", "main.mjs", "pid", "started"]);
  } finally {
    child.kill("SIGKILL");
  }
});

test.each(["SIGINT", "SIGKILL"])("%s while an output is written leaves no draft", async (signal) => {
  const cwd = scratchFolder();
  const functions = Array.from({ length: 60_000 }, (_, index) => `define i32 @f${index}() { ret i32 ${index} }`);
  writeFileSync(join(cwd, "big.ll"), functions.join("\n"));
  const drafts = () => readdirSync(cwd).filter((name) => name.startsWith("."));
  const child = spawn(process.execPath, [resolve("dist/cli.js"), "fmt", "big.ll", "-o", "out.ll"], { cwd });
  const ended = once(child, "exit");
  await vi.waitUntil(() => drafts().length > 0, { ...PATIENCE, interval: 1 });
  child.kill(signal);
  await ended;
  await vi.waitUntil(() => drafts().length === 0, PATIENCE);
});
