// The compiles of one build. Each is taken from the cache, or run on the first free core.
import { existsSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { Step } from "../compiler.ts";
import { pour } from "../output-file.ts";
import type { Progress } from "../progress.ts";
import { newHash } from "./cache.ts";
import { flagsOf } from "./command-line.ts";
import { Pool, type Task } from "./pool.ts";
import { mayReadFiles } from "./reads-files.ts";
import { hashFingerprint, type Lookalike, type SummarisedStep, type UnitCache, type UnitEntry } from "./unit-cache.ts";
import type { Workspace } from "./workspace.ts";

/** Bytes of IR. At level 0, Clang compiles this much in about four times as long as it takes to start. */
const BATCH_SIZE = 1_500_000;

interface Compile extends Task {
  readonly step: Step;
}

export class Compiles {
  readonly pool = new Pool<Compile>({
    limit: availableParallelism(),
    batchSize: BATCH_SIZE,
    start: (batch, signal) => this.#run(batch, signal),
  });
  /** The cache's key for each output that has one. */
  readonly keys = new Map<string, string>();
  /** ThinLTO knows its objects by their bitcode alone, which is enough only where our own cache would do the same. */
  mayReuseLto = true;
  readonly #workspace: Workspace;
  readonly #cache: UnitCache | undefined;
  readonly #progress: Progress;

  constructor(workspace: Workspace, cache: UnitCache | undefined, progress: Progress) {
    this.#workspace = workspace;
    this.#cache = cache;
    this.#progress = progress;
  }

  /** Reads every step's inputs. What is sure to be new goes first, so that Clang works while the rest is compared. */
  start(steps: readonly Step[]): void {
    const summarised = steps.filter((step): step is SummarisedStep => this.#cache?.takesSummary(step) === true);
    const lookalikes = new Map<Step, Lookalike | undefined>(
      summarised.map((step) => [step, this.#cache?.lookalikeOf(step)]),
    );
    const irHashes = new Map<Step, string | undefined>();
    for (const step of steps) if (lookalikes.get(step) === undefined) irHashes.set(step, this.#write(step));
    this.pool.stopGathering();

    for (const step of summarised) {
      this.pool.poll();
      const fingerprint = hashFingerprint(step);
      if (this.#reuse(step, fingerprint, lookalikes.get(step))) continue;
      const ir = irHashes.get(step) ?? this.#write(step);
      if (ir !== undefined) this.#cache?.remember(step, { fingerprint, ir });
    }
  }

  /** Takes a step's output from the cache, if it is the same as its lookalike. */
  #reuse(step: Step, fingerprint: string, lookalike: Lookalike | undefined): boolean {
    const entry = lookalike?.fingerprint === fingerprint ? this.#cache?.find(step, lookalike.ir) : undefined;
    if (entry?.output === undefined) return false;
    this.#add(step, entry);
    return true;
  }

  /** Writes a step's inputs and adds it. Gives their hash, if the step can be cached. */
  #write(step: Step): string | undefined {
    const hash = this.#cache?.takes(step) ? newHash() : undefined;
    for (const [name, content] of Object.entries(step.inputs)) {
      this.#workspace.write(name, (sink) =>
        pour(content, (bytes) => {
          hash?.update(bytes);
          sink(bytes);
          this.pool.poll();
        }),
      );
    }
    const irHash = hash?.digest("hex");
    this.#add(step, irHash === undefined ? undefined : this.#cache?.find(step, irHash));
    return irHash;
  }

  #add(step: Step, entry: UnitEntry | undefined): void {
    if (entry) this.keys.set(step.output, entry.key);
    if (entry?.output) {
      this.#progress.start(step);
      this.#workspace.write(step.output, entry.output);
      this.#progress.finish("");
      return;
    }
    const output = this.#workspace.pathOf(step.output);
    this.pool.add({
      step,
      size: this.#sizeOf(step),
      batchKey: step.sharesRun ? JSON.stringify([flagsOf(step), step.shortcutArgs]) : undefined,
      // Clang renames its output into place when it is complete.
      looksFinished: () => existsSync(output),
    });
  }

  /** The bytes of a step's IR. A source file goes first, since its size says little. */
  #sizeOf({ inputs }: Step): number {
    const sizes = Object.keys(inputs).map((name) => statSync(this.#workspace.pathOf(name)).size);
    return sizes.length === 0 ? Infinity : Math.max(...sizes);
  }

  async #run(batch: readonly Compile[], signal: AbortSignal): Promise<void> {
    const steps = batch.map(({ step }) => step);
    for (const step of steps) this.#progress.start(step);
    const areDone = steps.length > 1 && (await this.#workspace.runTogether(steps, signal));
    for (const step of steps) {
      const said = areDone ? "" : await this.#workspace.run(step, signal);
      this.#progress.finish(said);
      this.#keep(step, said);
    }
  }

  #keep(step: Step, said: string): void {
    const key = this.keys.get(step.output);
    const isReusable = key !== undefined && !this.#readsFiles(step);
    if (!isReusable && step.args.includes("-flto=thin")) this.mayReuseLto = false;
    // A cached unit would not repeat its warnings.
    if (isReusable && said === "") this.#cache?.entries.put(key, readFileSync(this.#workspace.pathOf(step.output)));
  }

  /** It is asked only of what was compiled: a unit that reads files never gets into the cache. */
  #readsFiles({ inputs }: Step): boolean {
    return Object.keys(inputs).some((name) => mayReadFiles(readFileSync(this.#workspace.pathOf(name))));
  }
}
