import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { decodeText } from "../../support/text.ts";
import type { Content, Product, Recipe, Step } from "../compiler.ts";
import { ToolError } from "../errors.ts";
import { writeInPlace } from "../output-file.ts";
import { runProcess } from "../process.ts";
import { commandLine, flagsOf } from "./command-line.ts";
import { installationOf } from "./installation.ts";
import { type Command, fillMarks, markLink } from "./link-command.ts";
import { type Clang, linkerCommand } from "./probe.ts";

/**
 * With huge pages, longer free lists and a heap that grows 16 MiB at a time, glibc's malloc saves Clang about 6% at -O0,
 * and a small link a sixth (the glibc manual, "Memory Allocation Tunables"). Other systems ignore it.
 */
const MALLOC_TUNING = "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1000:glibc.malloc.top_pad=16777216";

const NO_CRASH_FILES = "-fno-crash-diagnostics";

type Work = Omit<Step, "progress">;

interface Outcome {
  readonly status: number;
  readonly said: string;
}

/** One temporary folder, and the runs of tools in it. */
export class Workspace {
  readonly #clang: Clang;
  readonly #folder: string;

  constructor(clang: Clang, folder: string) {
    this.#clang = clang;
    this.#folder = folder;
  }

  readonly pathOf = (name: string): string => join(this.#folder, name);

  write(name: string, content: Content): void {
    mkdirSync(dirname(this.pathOf(name)), { recursive: true });
    writeInPlace(this.pathOf(name), content);
  }

  writeInputs({ inputs }: Pick<Step, "inputs">): void {
    for (const [name, content] of Object.entries(inputs)) this.write(name, content);
  }

  /** Runs a step whose inputs are written, and gives what it printed. */
  async run(step: Work, signal: AbortSignal | undefined): Promise<string> {
    const output = this.pathOf(step.output);
    mkdirSync(dirname(output), { recursive: true });
    const succeeded = ({ status }: Outcome) => status === 0 && existsSync(output);
    // If a shortcut fails, the step's own command decides, and gives the message.
    const shortcut = this.#shortcutFor(step);
    const first = shortcut && (await this.#start(shortcut, signal));
    if (first && succeeded(first)) return this.#withoutFolder(first.said);

    const command = this.#commandOf(step);
    const outcome = await this.#start(command, signal);
    const said = this.#withoutFolder(outcome.said);
    if (succeeded(outcome)) return said;
    const ending = outcome.status === 0 ? "It wrote no output." : `It ended with status ${outcome.status}.`;
    throw new ToolError(`${command[0]} could not ${step.action}`, said || ending);
  }

  /**
   * Compiles the IR of steps that have the same flags in one Clang, in order. Gives false unless all went well and
   * nothing was printed, since only separate runs can tell which step a message is for.
   */
  async runTogether(steps: readonly Work[], signal: AbortSignal | undefined): Promise<boolean> {
    const [first] = steps;
    const paths = steps.flatMap(({ inputs }) => Object.keys(inputs)).map(this.pathOf);
    // The driver would start a compiler for each input, so it is shown only the last. The compiler itself takes many,
    // and with no name for the output puts an object beside each (`CompilerInstance::createDefaultOutputFile`).
    const inputs = [...paths.slice(0, -1).flatMap((path) => ["-Xclang", path]), ...paths.slice(-1)];
    const flags = [...flagsOf(first), ...(first.shortcutArgs ?? [])];
    const { status, said } = await this.#start(
      [this.#clang.path, NO_CRASH_FILES, ...flags, ...inputs, "-o", ""],
      signal,
    );
    return status === 0 && said === "" && steps.every(({ output }) => existsSync(this.pathOf(output)));
  }

  #commandOf(step: Work): Command {
    const tool = installationOf(this.#clang).pathOf(step.tool);
    return [tool, ...(step.tool === undefined ? [NO_CRASH_FILES] : []), ...commandLine(step, this.pathOf)];
  }

  /** A command that does a step's work in less time. */
  #shortcutFor(step: Work): Command | undefined {
    if (!step.isPlainLink) return step.shortcutArgs && [...this.#commandOf(step), ...step.shortcutArgs];
    const link = markLink(step, this.pathOf);
    const command = linkerCommand(this.#clang, link.args);
    return command && fillMarks(command, link);
  }

  async #start([tool, ...args]: Command, signal: AbortSignal | undefined): Promise<Outcome> {
    const folder = this.#folder;
    // The tool's own temporary files go to our folder, so that they are removed even when it is killed.
    const env = {
      TMPDIR: folder,
      TMP: folder,
      TEMP: folder,
      GLIBC_TUNABLES: process.env.GLIBC_TUNABLES ?? MALLOC_TUNING,
    };
    const { status, stdout, stderr } = await runProcess(tool, args, { capture: true, stopsTree: true, env, signal });
    return { status, said: decodeText(stdout) + decodeText(stderr) };
  }

  #withoutFolder(text: string): string {
    return text.replaceAll(this.#folder + sep, "");
  }

  /** The output of a recipe, and the files that its steps put beside it. */
  product({ output, joins }: Recipe): Product {
    const beside = dirname(output);
    const others = joins()
      .flatMap((step) => [step.output, ...(step.sideOutputs ?? [])])
      .filter((name) => name !== output && dirname(name) === beside);
    const files = others.filter((name) => existsSync(this.pathOf(name))).flatMap((name) => this.#filesAt(name));
    const sideFiles = new Map(files.map((name) => [name.slice(beside.length + 1), readFileSync(this.pathOf(name))]));
    return { bytes: readFileSync(this.pathOf(output)), sideFiles };
  }

  #filesAt(name: string): string[] {
    if (!statSync(this.pathOf(name)).isDirectory()) return [name];
    return readdirSync(this.pathOf(name)).flatMap((inner) => this.#filesAt(`${name}/${inner}`));
  }
}
