// Runs contenders as cold processes, in turn, and takes medians.
import { execFileSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** Inside the package, so that contenders import the built irsmith by its name. */
export const WORK = join(ROOT, "out", "bench");
export const CLI = join(ROOT, "dist", "cli.js");

/** A program and its arguments. */
export type Command = readonly [string, ...string[]];

export interface Sample {
  readonly wall: number;
  /** NaN for a program that does not report it, as is `peakMiB`. */
  readonly cpu: number;
  readonly peakMiB: number;
}

export interface Result extends Sample {
  /** The median of its wall times over the baseline's, each pair from the same round. */
  readonly ratio: number;
}

/** With this variable set, Node reads all certificates before any script, which would blur the shorter runs. */
export const environment = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

export function capture([program, ...args]: Command, input?: Uint8Array): Buffer {
  return execFileSync(program, args, {
    input,
    env: environment,
    maxBuffer: 2 ** 31,
    timeout: 900_000,
    stdio: ["pipe", "pipe", "inherit"],
  });
}

export function measure(command: Command): Sample {
  const start = performance.now();
  const output = capture(command).toString();
  const wall = (performance.now() - start) / 1000;
  const reported = output.startsWith("{") ? JSON.parse(output) : {};
  return {
    wall: reported.phase ?? wall,
    cpu: Number(reported.phaseCpu ?? reported.cpu),
    peakMiB: reported.peakKiB / 1024,
  };
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Times commands in turn. The first is the baseline. */
export function compare(commands: readonly Command[], rounds: number): Result[] {
  const samples = Array.from({ length: rounds }, () => commands.map(measure));
  return commands.map((_, index) => ({
    ratio: median(samples.map((round) => round[index].wall / round[0].wall)),
    wall: median(samples.map((round) => round[index].wall)),
    cpu: median(samples.map((round) => round[index].cpu)),
    peakMiB: median(samples.map((round) => round[index].peakMiB)),
  }));
}

/** Turns a script of this folder into plain JavaScript, so that no loader is timed, and gives its command. */
export function nodeScript(name: string): Command {
  const outfile = join(WORK, `${name}.js`);
  const entryPoints = [join(ROOT, "bench", `${name}.ts`)];
  buildSync({
    entryPoints,
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    external: ["irsmith"],
  });
  return [process.execPath, outfile];
}

/** Compiles baseline.cpp if it has changed, and gives its command. */
export function cppBaseline(): Command {
  const source = join(ROOT, "bench", "baseline.cpp");
  const program = join(WORK, "baseline");
  mkdirSync(WORK, { recursive: true });
  if ((statSync(program, { throwIfNoEntry: false })?.mtimeMs ?? 0) < statSync(source).mtimeMs) {
    const flags = (...query: string[]): string[] =>
      capture(["llvm-config-22", ...query])
        .toString()
        .trim()
        .split(/\s+/);
    capture(["g++", "-O2", ...flags("--cxxflags"), source, "-o", program, ...flags("--ldflags", "--libs")]);
  }
  return [program];
}

/**
 * A digest of LLVM's own text for the module in a file, from its first function on. llvmlite cannot leave a value
 * unnamed, so for it `withNames` is false.
 */
export function moduleDigest(file: string, withNames = true): string {
  const text = join(WORK, "canonical.ll");
  capture(["opt-22", "-S", ...(withNames ? [] : ["-passes=strip"]), file, "-o", text]);
  return capture([...nodeScript("digest"), text]).toString();
}

/** Prints rows as a Markdown table. */
export function printTable(heading: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = heading.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  console.log([heading, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n"));
}
