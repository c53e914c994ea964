// Runs contenders as cold processes, in turn, and takes medians.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { llvmTool } from "../test/support/llvm-tools.ts";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** Inside the package, so that contenders import the built irsmith by its name. */
export const WORK = join(ROOT, "out", "bench");
export const CLI = join(ROOT, "dist", "cli.js");

/** The path of a scratch file. */
export function inWork(name: string): string {
  mkdirSync(WORK, { recursive: true });
  return join(WORK, name);
}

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

/** The time is the whole process's, unless it reports that of a `phase`. */
export function measure(command: Command): Sample {
  const start = performance.now();
  const output = capture(command).toString();
  const wall = (performance.now() - start) / 1000;
  const reported = output.startsWith("{") ? JSON.parse(output) : {};
  return { wall: reported.phase ?? wall, cpu: Number(reported.cpu), peakMiB: reported.peakKiB / 1024 };
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Times commands in turn. The first is the baseline. */
export function compare(commands: readonly Command[], rounds: number): Result[] {
  return summarize(Array.from({ length: rounds }, () => commands.map(measure)));
}

/** Takes the medians over rounds, each of which has a sample for every contender. The first is the baseline. */
export function summarize(samples: readonly (readonly Sample[])[]): Result[] {
  return samples[0].map((_, index) => ({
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

/** Compiles a C++ program of this folder against LLVM, if it has changed, and gives its command. */
export function cppProgram(name: string): Command {
  const source = join(ROOT, "bench", `${name}.cpp`);
  const program = inWork(name);
  if ((statSync(program, { throwIfNoEntry: false })?.mtimeMs ?? 0) < statSync(source).mtimeMs) {
    const flags = (...query: string[]): string[] =>
      capture([llvmTool("llvm-config"), ...query])
        .toString()
        .trim()
        .split(/\s+/);
    capture(["g++", "-O2", ...flags("--cxxflags"), source, "-o", program, ...flags("--ldflags", "--libs")]);
  }
  return [program];
}

/** Throws unless LLVM prints the same for each output as for the expected module, from the first function on. */
export function checkSameModule(expected: string, outputs: readonly string[], { withNames = true } = {}): void {
  const digestOf = (file: string): string => {
    const text = inWork("canonical.ll");
    capture([llvmTool("opt"), "-S", "-disable-verify", ...(withNames ? [] : ["-passes=strip"]), file, "-o", text]);
    return capture([...nodeScript("digest"), text]).toString();
  };
  const digest = digestOf(expected);
  const wrong = outputs.find((output) => digestOf(output) !== digest);
  if (wrong !== undefined) throw new Error(`${wrong} is not the same module as ${expected}.`);
}

function markdownTable(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = heading.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [heading, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

/** Prints rows as a Markdown table. */
export function printTable(heading: readonly string[], rows: readonly (readonly string[])[]): void {
  console.log(markdownTable(heading, rows));
}

/** As `printTable`. With `--write` it also replaces the table that follows `<!-- name -->` in docs/performance.md. */
export function publishTable(name: string, heading: readonly string[], rows: readonly (readonly string[])[]): void {
  printTable(heading, rows);
  if (!process.argv.includes("--write")) return;
  const page = join(ROOT, "docs", "performance.md");
  const table = new RegExp(`(?<=<!-- ${name} -->\\n)(\\|.*\\n)*`);
  const text = readFileSync(page, "utf8");
  if (!table.test(text)) throw new Error(`${page} has no line <!-- ${name} -->.`);
  writeFileSync(page, text.replace(table, `${markdownTable(heading, rows)}\n`));
}
