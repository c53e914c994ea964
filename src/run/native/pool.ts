/** Work that runs in another process. */
export interface Task {
  /** How much work it is. The largest waiting task starts first, so that no core is left alone with it at the end. */
  readonly size: number;
  /** Tasks with the same key can share a process, and so the time that it takes to start. */
  readonly batchKey?: string;
  /** Whether its work is done, as far as can be told without the event loop. */
  looksFinished(): boolean;
}

export interface PoolOptions<T> {
  /** How many processes run at a time. */
  readonly limit: number;
  /** Until `stopGathering`, tasks that can share a process wait until they have this size together. */
  readonly batchSize: number;
  /** Runs tasks in one process, in order. */
  start(batch: readonly T[], signal: AbortSignal): Promise<void>;
}

/** Keeps a command far below the 32,767 characters that Windows allows. */
const MOST_IN_A_BATCH = 64;

const sizeOf = (tasks: readonly Task[]): number => tasks.reduce((sum, { size }) => sum + size, 0);

/** Runs tasks in a limited number of processes. The first failure cancels the rest. */
export class Pool<T extends Task> {
  readonly #options: PoolOptions<T>;
  #waiting: T[] = [];
  #isGathering = true;
  /** The batches that take up a core. */
  readonly #busy = new Set<readonly T[]>();
  /** Each has a signal of its own, since Node takes more than ten listeners on one for a leak. */
  readonly #unfinished = new Map<Promise<void>, AbortController>();
  #failure: { readonly reason: unknown } | undefined;

  constructor(options: PoolOptions<T>) {
    this.#options = options;
  }

  add(task: T): void {
    const place = this.#waiting.findLastIndex(({ size }) => size >= task.size) + 1;
    this.#waiting.splice(place, 0, task);
    this.poll();
  }

  /** Says that few tasks are still to come, or none. */
  stopGathering(): void {
    this.#isGathering = false;
    this.poll();
  }

  /** Starts tasks on the cores that have become free. Long synchronous work calls it, since no event arrives then. */
  poll(): void {
    if (this.#waiting.length === 0) return;
    for (const batch of this.#busy) if (batch[batch.length - 1].looksFinished()) this.#busy.delete(batch);
    while (this.#failure === undefined && this.#busy.size < this.#options.limit) {
      const batch = this.#nextBatch();
      if (batch.length === 0) return;
      this.#waiting = this.#waiting.filter((task) => !batch.includes(task));
      this.#start(batch);
    }
  }

  /** Takes one core's share of all the work that is left, so that the cores end together. */
  #nextBatch(): T[] {
    const { limit, batchSize } = this.#options;
    const batchKey = this.#waiting[0]?.batchKey;
    if (batchKey === undefined) return this.#waiting.slice(0, 1);
    // Whoever makes the tasks needs a core too.
    if (this.#isGathering && this.#busy.size >= limit - 1) return [];
    const alike = this.#waiting.filter((task) => task.batchKey === batchKey);
    const least = this.#isGathering ? batchSize : 0;
    if (sizeOf(alike) < least) return [];

    const running = [...this.#busy].flat().filter((task) => task.batchKey === batchKey && !task.looksFinished());
    let room = Math.max(least, (sizeOf(alike) + sizeOf(running)) / limit);
    const batch: T[] = [];
    for (const task of alike) {
      if (batch.length === MOST_IN_A_BATCH) break;
      if (batch.length > 0 && task.size / 2 > room) continue;
      batch.push(task);
      room -= task.size;
    }
    return batch;
  }

  #start(batch: readonly T[]): void {
    const controller = new AbortController();
    this.#busy.add(batch);
    const ended: Promise<void> = this.#options
      .start(batch, controller.signal)
      .catch((reason) => this.cancel(reason))
      .then(() => {
        this.#busy.delete(batch);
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
