import type { Observer, Recipe, Step } from "../compiler.ts";

/** Tells a build's observer of its steps. */
export class Progress {
  readonly #recipe: Recipe;
  readonly #observer: Observer;
  #done = 0;

  constructor(recipe: Recipe, observer: Observer) {
    this.#recipe = recipe;
    this.#observer = observer;
  }

  start({ progress }: Step): void {
    const { compiles, joins } = this.#recipe;
    this.#observer.onProgress?.({ step: progress, done: this.#done, total: compiles.length + joins().length });
  }

  /** `said` is what the step's tool printed. */
  finish(said: string): void {
    if (said !== "") this.#observer.onWarning?.(said);
    this.#done++;
  }
}
