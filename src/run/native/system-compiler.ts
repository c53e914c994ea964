// Runs an installed Clang and its companions, in a temporary folder.
import type { Hash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { withTemporaryFolder } from "../cleanup.ts";
import type { Compiler, Observer, Product, Recipe, Step } from "../compiler.ts";
import { toLinker } from "../link.ts";
import { pour } from "../output-file.ts";
import { Cache, keyOf, newHash } from "./cache.ts";
import { installationOf } from "./installation.ts";
import { lendLtoObjects } from "./lto-cache.ts";
import { Pool } from "./pool.ts";
import { type Clang, clangEnvironment } from "./probe.ts";
import { mayReadFiles } from "./reads-files.ts";
import { stampsOf } from "./remembered.ts";
import { Workspace } from "./workspace.ts";

/** Arguments that make Clang read or write files that the cache does not know of. */
const TOUCHES_FILES = /^@|[\\/]|profile|plugin|list=|config|coverage|split-dwarf|save-|-trace|record|stack-usage/;

/** A step's arguments apart from its inputs, whose names change when a unit moves. */
function flagsOf({ args, inputs }: Step): string[] {
  return args.filter((arg) => !Object.hasOwn(inputs, arg));
}

/** One run of a recipe. */
class Build {
  readonly #workspace: Workspace;
  readonly #recipe: Recipe;
  readonly #observer: Observer;
  readonly #cache = Cache.open();
  /** All about the compiler that can change what it makes. */
  readonly #identity: unknown;
  readonly #pool = new Pool(availableParallelism());
  /** The cache's key for each compile's output that has one. */
  readonly #unitKeys = new Map<string, string>();
  /** ThinLTO knows its objects by their bitcode alone, which is enough only where our own cache would do the same. */
  #mayReuseLto = true;
  #done = 0;

  constructor(clang: Clang, folder: string, recipe: Recipe, observer: Observer) {
    this.#workspace = new Workspace(clang, folder);
    this.#recipe = recipe;
    this.#observer = observer;
    const programs = clang.files.filter((file) => file !== clang.folder);
    this.#identity = [clang.banner, clang.triple, stampsOf(programs), clangEnvironment(["PATH"])];
  }

  async run(): Promise<Product> {
    const { signal } = this.#observer;
    const cancel = () => this.#pool.cancel(signal?.reason);
    signal?.addEventListener("abort", cancel);
    try {
      this.#startCompiles();
      await this.#pool.drain();
      for (const step of this.#recipe.joins) await this.#join(step);
      signal?.throwIfAborted();
      return this.#workspace.product(this.#recipe);
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#cache?.trim();
    }
  }

  /** Reads every input before anything is awaited. Each is compiled while the later ones are written. */
  #startCompiles(): void {
    try {
      for (const step of this.#recipe.compiles) this.#startCompile(step);
      this.#recipe.check();
      for (const step of this.#recipe.joins) this.#workspace.writeInputs(step);
    } catch (error) {
      this.#pool.cancel(error);
    }
  }

  #startCompile(step: Step): void {
    const workspace = this.#workspace;
    const output = workspace.pathOf(step.output);
    const hash = this.#isCacheable(step) ? newHash() : undefined;
    this.#writeInputs(step, hash);
    const key = hash && this.#keyOf(step, hash);
    if (key) this.#unitKeys.set(step.output, key);
    const cached = key && this.#cache?.get(key);
    if (cached) {
      this.#report(step);
      workspace.write(step.output, cached);
      this.#done++;
      return;
    }
    this.#pool.add({
      size: this.#sizeOf(step),
      start: async (signal) => {
        const said = await this.#run(step, signal);
        const isReusable = key && !this.#readsFiles(step);
        if (!isReusable && step.args.includes("-flto=thin")) this.#mayReuseLto = false;
        // A cached unit would not repeat its warnings.
        if (isReusable && said === "") this.#cache?.put(key, readFileSync(output));
      },
      // Clang renames its output into place when it is complete.
      looksFinished: () => existsSync(output),
    });
  }

  #writeInputs({ inputs }: Step, hash: Hash | undefined): void {
    for (const [name, content] of Object.entries(inputs)) {
      this.#workspace.write(name, (sink) =>
        pour(content, (bytes) => {
          hash?.update(bytes);
          sink(bytes);
          this.#pool.poll();
        }),
      );
    }
  }

  /** The bytes of a step's IR. A source file goes first, since its size says little. */
  #sizeOf({ inputs }: Step): number {
    const sizes = Object.keys(inputs).map((name) => statSync(this.#workspace.pathOf(name)).size);
    return sizes.length === 0 ? Infinity : Math.max(...sizes);
  }

  /** It is asked only of what was compiled: a unit that reads files never gets into the cache. */
  #readsFiles({ inputs }: Step): boolean {
    return Object.keys(inputs).some((name) => mayReadFiles(readFileSync(this.#workspace.pathOf(name))));
  }

  #isCacheable(step: Step): boolean {
    const namesFile = (arg: string) => TOUCHES_FILES.test(arg) || (!arg.startsWith("-") && existsSync(arg));
    return this.#cache !== undefined && step.isSelfContained === true && !flagsOf(step).some(namesFile);
  }

  #keyOf(step: Step, inputs: Hash): string {
    const flags = flagsOf(step);
    const processor = flags.some((flag) => flag.endsWith("=native")) ? cpus()[0]?.model : undefined;
    return keyOf("unit", this.#identity, flags, processor, inputs.digest("hex"));
  }

  async #join(step: Step): Promise<void> {
    const { signal } = this.#observer;
    if (!this.#cache || !this.#mayReuseLto || step.ltoCacheFlag === undefined) {
      await this.#run(step, signal);
      return;
    }
    const folder = this.#workspace.pathOf(`lto-cache-${this.#done}`);
    const { needs = [] } = step;
    const unitKeys = needs.flatMap((name) => this.#unitKeys.get(name) ?? []);
    const link = { compiler: this.#identity, unitKeys, unitCount: needs.length };
    const store = lendLtoObjects(this.#cache, folder, link);
    await this.#run({ ...step, args: [...step.args, ...toLinker(step.ltoCacheFlag + folder)] }, signal);
    store();
  }

  #report({ progress }: Step): void {
    const { compiles, joins } = this.#recipe;
    this.#observer.onProgress?.({ step: progress, done: this.#done, total: compiles.length + joins.length });
  }

  async #run(step: Step, signal: AbortSignal | undefined): Promise<string> {
    this.#report(step);
    const said = await this.#workspace.run(step, signal);
    if (said !== "") this.#observer.onWarning?.(said);
    this.#done++;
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
