// The worker that runs the user's code and the program that it builds.
import * as core from "irsmith";
import * as c from "irsmith/c";
import * as passes from "irsmith/passes";
import * as engine from "irsmith/run";
import { captureConsole } from "./console.ts";
import { type Exports, evaluate, problemOf } from "./evaluate.ts";
import { listingOf } from "./listing.ts";
import { type Job, type Message, send } from "./messages.ts";
import { clearTimers } from "./timers.ts";

const { Module, UsageError } = core;
const PROGRESS_STEP_BYTES = 1 << 20;

let loading: Promise<void> | undefined;

async function download(): Promise<void> {
  const { runLLVM } = await import("@yowasp/clang");
  let reported = -PROGRESS_STEP_BYTES;
  const fetchProgress = ({ doneLength, totalLength }: { doneLength: number; totalLength: number }) => {
    if (doneLength - reported < PROGRESS_STEP_BYTES) return;
    reported = doneLength;
    send({ kind: "loading", doneBytes: doneLength, totalBytes: totalLength });
  };
  await runLLVM(null, {}, { fetchProgress });
}

/** The library would load the compiler by itself, but with no word of its progress. */
async function loadCompiler(): Promise<void> {
  loading ??= download().catch((error) => {
    loading = undefined;
    throw new core.IrsmithError(`The compiler could not be loaded. ${error}`);
  });
  await loading;
  send({ kind: "running" });
}

/** One evaluation of the user's code. */
class Execution {
  readonly #job: Job;
  /** The module that the code last made or gave to the compiler. */
  #latest: core.Module | undefined;
  #status: number | undefined;
  /** Calls of the compiler, which the code may not wait for. */
  readonly #calls: Promise<unknown>[] = [];
  #endPreview = () => {};

  constructor(job: Job) {
    this.#job = job;
  }

  /** Gives the exit status, if a program ran. */
  async finish(): Promise<number | undefined> {
    const previewEnded = new Promise<void>((resolve) => {
      this.#endPreview = resolve;
    });
    const exported = await Promise.race([evaluate(this.#job.code, this.#packages()), previewEnded]);
    await Promise.all(this.#calls);
    const module = exported ?? this.#latest;
    if (!(module instanceof Module)) {
      throw new UsageError(
        'There is no module to show. Make one with "new Module", or end with "export default module".',
      );
    }
    send({ kind: "module", listing: listingOf(module) });
    // Code that runs a program itself, or only uses the compiler in another way, has done what it meant to.
    const wantsRun = exported ? this.#status === undefined : this.#calls.length === 0;
    if (this.#job.mode === "run" && wantsRun) await this.#run(module);
    return this.#status;
  }

  #packages(): Record<string, Exports> {
    const remember = (module: core.Module) => {
      this.#latest = module;
      return module;
    };
    return {
      irsmith: {
        ...core,
        Module: new Proxy(Module, { construct: (...args) => remember(Reflect.construct(...args)) }),
        parseModule: (...args: Parameters<typeof core.parseModule>) => remember(core.parseModule(...args)),
      },
      "irsmith/c": c,
      "irsmith/passes": passes,
      "irsmith/run": {
        ...engine,
        run: (module: core.Module, options?: Parameters<typeof engine.run>[1]) => this.#run(module, options),
        build: (...args: Parameters<typeof engine.build>) => this.#compile(args[0], () => engine.build(...args)),
        optimize: (...args: Parameters<typeof engine.optimize>) =>
          this.#compile(args[0], () => engine.optimize(...args).then(remember)),
        jit: (...args: Parameters<typeof engine.jit>) => this.#compile(args[0], () => engine.jit(...args)),
      },
    };
  }

  #run(...args: Parameters<typeof engine.run>): ReturnType<typeof engine.run> {
    return this.#compile(args[0], async () => {
      const result = await engine.run(...args);
      this.#status = result.status;
      return result;
    });
  }

  #compile<T>(subject: unknown, action: () => Promise<T>): Promise<T> {
    if (subject instanceof Module) this.#latest = subject;
    if (this.#job.mode === "preview") {
      this.#endPreview();
      return new Promise(() => {});
    }
    if (subject instanceof Module) {
      // The IR is there to read while the program runs, and an invalid module is not worth the download.
      send({ kind: "module", listing: listingOf(subject) });
      core.assertValid(subject);
    }
    const call = loadCompiler().then(action);
    this.#calls.push(call.catch(() => {}));
    // A promise of the caller's own, so that a failure that it ignores is still reported as unhandled.
    return call.then((result) => result);
  }
}

/** The reports of jobs that have ended. */
const endings = new WeakSet<Message>();

addEventListener("message", async ({ data }: MessageEvent<Job>) => {
  captureConsole();
  const ending = await new Execution(data).finish().then(
    (status): Message => ({ kind: "done", status }),
    (error): Message => ({ kind: "done", problem: problemOf(error) }),
  );
  clearTimers();
  // Unhandled rejections are reported in order, so this one comes after any that the user's code left.
  endings.add(ending);
  throw ending;
});

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  send(endings.has(event.reason) ? event.reason : { kind: "done", problem: problemOf(event.reason), isCutShort: true });
});
