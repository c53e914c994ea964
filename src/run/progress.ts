import type { Observer, Recipe, Step } from "./compiler.ts";

/** Tells a build's observer of its steps. */
export class Progress {
  readonly #observer: Observer;
  readonly #total: number;
  #done = 0;

  constructor(recipe: Recipe, observer: Observer) {
    this.#observer = observer;
    // This cannot wait for the first step, which may start while printing a unit has the module altered.
    this.#total = observer.onProgress ? recipe.compiles.length + recipe.joins().length : 0;
  }

  start({ progress }: Step): void {
    this.#observer.onProgress?.({ step: progress, done: this.#done, total: this.#total });
  }

  /** `said` is what the step's tool printed. */
  finish(said: string): void {
    if (said !== "") this.#observer.onWarning?.(said);
    this.#done++;
  }
}
