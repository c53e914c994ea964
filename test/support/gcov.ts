// Builds and runs a program under each compiler's coverage, and reads the reports. It serves tests and scripts alike.

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertValid, parseModule } from "irsmith";
import { type CoverageOptions, instrumentCoverage, readCoverage } from "irsmith/passes";
import { llvmTool } from "./llvm-tools.ts";

/** Counts by line, for the lines that have code. */
export type LineCounts = Record<number, number>;

export interface Program {
  readonly name: string;
  readonly source: string;
  readonly flags?: readonly string[];
}

const EMIT_FLAGS = ["-w", "-g", "-fdebug-compilation-dir=.", "-S", "-emit-llvm", "-o", "-"];
const emitted = new WeakMap<Program, string>();

export class TimeoutError extends Error {}

function execute(cwd: string, command: string, args: string[], timeout = 120_000): string {
  const result = spawnSync(command, args, {
    cwd,
    timeout,
    killSignal: "SIGKILL",
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  if (result.signal === "SIGKILL") throw new TimeoutError(`${command} did not end`);
  if (result.status !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${result.error ?? result.stderr}`);
  return result.stdout;
}

/** The part of gcov's output that is about one source file. */
function sectionOf(report: string, name: string): string {
  return report.split(/^ +-: +0:Source:/m).find((section) => section.split("\n", 1)[0].endsWith(name)) ?? "";
}

export function lineCountsIn(report: string, name: string): LineCounts {
  const counts: LineCounts = {};
  for (const [, count, line] of sectionOf(report, name).matchAll(/^ *(\d+|#####|=====)\*?: *(\d+):/gm)) {
    counts[Number(line)] ??= Number(count) || 0;
  }
  return counts;
}

export function branchCountsIn(report: string, name: string): number[] {
  return Array.from(sectionOf(report, name).matchAll(/^branch +\d+ (?:taken (\d+)|never)/gm), ([, taken]) =>
    Number(taken ?? 0),
  );
}

/** One build of a program, in a folder of its own. */
export class Build {
  readonly folder: string;
  readonly program: Program;
  private readonly base: string;

  constructor(parent: string, label: string, program: Program) {
    this.folder = join(parent, label);
    this.program = program;
    this.base = program.name.replace(/\.\w+$/, "");
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(join(this.folder, program.name), program.source);
  }

  tool(command: string, args: string[]): string {
    return execute(this.folder, command, args);
  }

  private emitIr(): void {
    const { name, flags = [] } = this.program;
    const text = emitted.get(this.program) ?? this.tool(llvmTool("clang"), [...EMIT_FLAGS, ...flags, name]);
    emitted.set(this.program, text);
    writeFileSync(join(this.folder, "plain.ll"), text);
  }

  private link(flags: string[]): this {
    this.tool(llvmTool("clang"), ["-c", "counted.ll"]);
    this.tool(this.program.name.endsWith(".cpp") ? llvmTool("clang++") : llvmTool("clang"), ["counted.o", ...flags]);
    return this;
  }

  withLlvm(): this {
    this.emitIr();
    this.tool(llvmTool("opt"), ["-passes=insert-gcov-profiling", "-S", "plain.ll", "-o", "counted.ll"]);
    return this.link(["--coverage"]);
  }

  withGcc(): this {
    const { name, flags = [] } = this.program;
    const compiler = name.endsWith(".cpp") ? "g++" : "gcc";
    this.tool(compiler, ["-w", "--coverage", "-c", ...flags, name]);
    this.tool(compiler, ["--coverage", `${this.base}.o`]);
    return this;
  }

  /** Leaves the instrumented module in counted.ll. */
  instrument(options: CoverageOptions = {}): this {
    this.emitIr();
    const module = parseModule(readFileSync(join(this.folder, "plain.ll")));
    const { bytes, notesPath } = instrumentCoverage(module, { directory: this.folder, ...options });
    assertValid(module);
    writeFileSync(notesPath, bytes);
    writeFileSync(join(this.folder, "counted.ll"), String(module));
    return this;
  }

  withIrsmith(options: CoverageOptions = {}): this {
    return this.instrument(options).link(
      options.format === "gcc" || options.runtime === "embedded" ? [] : ["--coverage"],
    );
  }

  run(timeout?: number): this {
    execute(this.folder, "./a.out", [], timeout);
    return this;
  }

  llvmCovReport(): string {
    return this.tool(llvmTool("llvm-cov"), ["gcov", "-b", "-c", "-t", `${this.base}.gcda`]);
  }

  llvmCov(): LineCounts {
    return lineCountsIn(this.llvmCovReport(), this.program.name);
  }

  gcov(): LineCounts {
    return lineCountsIn(this.tool("gcov", ["-t", `${this.base}.gcda`]), this.program.name);
  }

  file(extension: string) {
    const name = join(this.folder, `${this.base}.${extension}`);
    return { name, bytes: readFileSync(name) };
  }

  /** What our reader makes of the files. */
  read() {
    const sources = readCoverage([{ notes: this.file("gcno"), data: this.file("gcda") }]);
    const lines = sources.find(({ path }) => path.endsWith(this.program.name))?.lines ?? [];
    const counts: LineCounts = Object.fromEntries(lines.map(({ line, count }) => [line, count]));
    return { sources, counts, branches: lines.flatMap(({ branches }) => branches) };
  }
}

export function csmithProgram(seed: number, folder: string, options: string[] = []): Program {
  const source = execute(folder, "csmith", ["--seed", String(seed), ...options]);
  return { name: "random.c", source, flags: ["-I/usr/include/csmith"] };
}

/** The pairs of results that must be equal for a program in which every call returns. */
export function compareWithLlvm(
  folder: string,
  program: Program,
  timeout?: number,
): Record<string, [unknown, unknown]> {
  const theirs = new Build(folder, "llvm", program).withLlvm().run(timeout);
  const ours = new Build(folder, "ours", program).withIrsmith().run();
  const [expected, report, read] = [theirs.llvmCov(), ours.llvmCovReport(), ours.read()];
  if (Object.keys(expected).length === 0) throw new Error("llvm-cov reported no lines");
  return {
    "our pass and LLVM's": [lineCountsIn(report, program.name), expected],
    "our reader and llvm-cov": [read.counts, expected],
    "our reader and llvm-cov, on branches": [read.branches, branchCountsIn(report, program.name)],
    "our reader and llvm-cov, on LLVM's files": [theirs.read().counts, expected],
  };
}
