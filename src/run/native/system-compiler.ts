// Runs an installed Clang and its companions, in a temporary folder.
import { readFileSync } from "node:fs";
import { withTemporaryFolder } from "../cleanup.ts";
import type { Compiler, Observer, Product, Recipe, Step } from "../compiler.ts";
import { toLinker } from "../link.ts";
import { Progress } from "../progress.ts";
import { Cache } from "./cache.ts";
import { Compiles } from "./compiles.ts";
import { installationOf } from "./installation.ts";
import { lendLtoObjects } from "./lto-cache.ts";
import type { Clang } from "./probe.ts";
import { UnitCache } from "./unit-cache.ts";
import { Workspace } from "./workspace.ts";

/** One run of a recipe. */
class Build {
  readonly #workspace: Workspace;
  readonly #recipe: Recipe;
  readonly #signal: AbortSignal | undefined;
  readonly #progress: Progress;
  readonly #cache: UnitCache | undefined;
  readonly #compiles: Compiles;

  constructor(clang: Clang, folder: string, recipe: Recipe, observer: Observer) {
    const entries = Cache.open();
    this.#workspace = new Workspace(clang, folder);
    this.#recipe = recipe;
    this.#signal = observer.signal;
    this.#progress = new Progress(recipe, observer);
    this.#cache = entries && new UnitCache(entries, clang);
    this.#compiles = new Compiles(this.#workspace, this.#cache, this.#progress);
  }

  async run(): Promise<Product> {
    const signal = this.#signal;
    const { pool } = this.#compiles;
    const cancel = () => pool.cancel(signal?.reason);
    signal?.addEventListener("abort", cancel);
    try {
      this.#start();
      await pool.drain();
      for (const [index, step] of this.#recipe.joins().entries()) {
        const joined = this.#join(step, index);
        // A full cache takes a while to look through, and here only the linker is at work.
        this.#cache?.entries.trim();
        this.#progress.finish(await joined);
      }
      signal?.throwIfAborted();
      return this.#workspace.product(this.#recipe);
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#cache?.entries.trim();
    }
  }

  /** Reads every input before anything is awaited. Each is compiled while the later ones are written. */
  #start(): void {
    const { compiles, joins, check } = this.#recipe;
    try {
      this.#compiles.start(compiles);
      check();
      for (const step of joins()) this.#workspace.writeInputs(step);
    } catch (error) {
      this.#compiles.pool.cancel(error);
    }
  }

  /** Gives what the tool printed. */
  async #join(step: Step, index: number): Promise<string> {
    const { keys, mayReuseLto } = this.#compiles;
    this.#progress.start(step);
    if (!this.#cache || !mayReuseLto || step.ltoCacheFlag === undefined) return this.#workspace.run(step, this.#signal);

    const folder = this.#workspace.pathOf(`lto-cache-${index}`);
    const { needs = [] } = step;
    const unitKeys = needs.flatMap((name) => keys.get(name) ?? []);
    const link = { compiler: this.#cache.identity, unitKeys, unitCount: needs.length };
    const store = lendLtoObjects(this.#cache.entries, folder, link);
    const args = [...step.args, ...toLinker(step.ltoCacheFlag + folder)];
    const said = await this.#workspace.run({ ...step, args }, this.#signal);
    store();
    return said;
  }
}

/** An installed Clang. It runs in the current folder, so relative paths mean what the user expects. */
export function systemCompiler(clang: Clang): Compiler {
  return {
    llvm: clang.llvm,
    triple: clang.triple,
    installation: installationOf(clang),
    invoke: (job) =>
      withTemporaryFolder(async (folder) => {
        const workspace = new Workspace(clang, folder);
        const output = `out/${job.output}`;
        workspace.writeInputs(job);
        await workspace.run({ ...job, output }, job.signal);
        return readFileSync(workspace.pathOf(output));
      }),
    build: (recipe, observer) => withTemporaryFolder((folder) => new Build(clang, folder, recipe, observer).run()),
  };
}
