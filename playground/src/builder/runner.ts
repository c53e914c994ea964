import type { Job, Message } from "./messages.ts";

/** The page's handle on a worker that runs one job at a time. */
export class Runner {
  #worker: Worker | undefined;
  #listener: ((message: Message) => void) | undefined;

  get isBusy(): boolean {
    return this.#listener !== undefined;
  }

  /** Starts a job, in place of any that has not finished. */
  start(job: Job, listener: (message: Message) => void): void {
    this.stop();
    this.#listener = listener;
    this.#worker ??= this.#spawn();
    this.#worker.postMessage(job);
  }

  /** Ends the job, if there is one. An idle worker is kept, and with it the compiler. */
  stop(): void {
    if (this.isBusy) this.discard();
  }

  /** Ends the worker, with any timers that the code left behind. */
  discard(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#listener = undefined;
  }

  #spawn(): Worker {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    const deliver = (message: Message) => {
      if (worker !== this.#worker) return;
      const listener = this.#listener;
      if (message.kind === "done") this.#listener = undefined;
      if (message.kind === "done" && message.isCutShort) this.discard();
      listener?.(message);
    };
    worker.addEventListener("message", ({ data }: MessageEvent<Message>) => deliver(data));
    worker.addEventListener("error", (event) => {
      event.preventDefault();
      const message = event.message ?? "The worker could not be loaded. Reload the page.";
      deliver({ kind: "done", problem: { severity: "error", message }, isCutShort: true });
    });
    return worker;
  }
}
