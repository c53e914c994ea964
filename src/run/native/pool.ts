/** Work that runs in another process. */
export interface Task {
  /** How much work it is. The largest waiting task starts first, so that no core is left alone with it at the end. */
  readonly size: number;
  start(signal: AbortSignal): Promise<void>;
  /** Whether the process has done its work, as far as can be told without the event loop. */
  looksFinished(): boolean;
}

/** Runs tasks, a limited number at a time. The first failure cancels the rest. */
export class Pool {
  readonly #limit: number;
  readonly #waiting: Task[] = [];
  /** The tasks that take up a core. */
  readonly #busy = new Set<Task>();
  /** Each has a signal of its own, since Node takes more than ten listeners on one for a leak. */
  readonly #unfinished = new Map<Promise<void>, AbortController>();
  #failure: { readonly reason: unknown } | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(task: Task): void {
    const place = this.#waiting.findLastIndex(({ size }) => size >= task.size) + 1;
    this.#waiting.splice(place, 0, task);
    this.poll();
  }

  /** Starts tasks on the cores that have become free. Long synchronous work calls it, since no event arrives then. */
  poll(): void {
    if (this.#waiting.length === 0) return;
    for (const task of this.#busy) if (task.looksFinished()) this.#busy.delete(task);
    while (this.#failure === undefined && this.#busy.size < this.#limit) {
      const task = this.#waiting.shift();
      if (task === undefined) return;
      this.#start(task);
    }
  }

  #start(task: Task): void {
    const controller = new AbortController();
    this.#busy.add(task);
    const ended: Promise<void> = task
      .start(controller.signal)
      .catch((reason) => this.cancel(reason))
      .then(() => {
        this.#busy.delete(task);
        this.#unfinished.delete(ended);
        this.poll();
      });
    this.#unfinished.set(ended, controller);
    if (this.#failure) controller.abort(this.#failure.reason);
  }

  cancel(reason: unknown): void {
    this.#failure ??= { reason };
    for (const controller of this.#unfinished.values()) controller.abort(reason);
  }

  /** Waits until nothing runs any more, and then throws the first failure. */
  async drain(): Promise<void> {
    while (this.#unfinished.size > 0) await Promise.all(this.#unfinished.keys());
    if (this.#failure) throw this.#failure.reason;
  }
}
