// Code must stay in memory while a thread that it started may be running it, even after `dispose`.
import { namesIn } from "../../places.ts";

const STARTS_THREADS =
  /^(pthread_create|thrd_create|CreateThread|_beginthread|_ZNSt6thread|dispatch_|__kmpc_fork|GOMP_)/;
/** A key's destructor runs as a thread ends, which for an asynchronous call is after its result has come. */
const MAKES_KEYS = /^(pthread_key_create|tss_create)$/;
/** The system runs the destructors of C++'s thread-local variables when their threads end, the main one included. */
const RUNS_AT_THREAD_EXIT = /^(__cxa_thread_atexit|_tlv_atexit|__tlregdtor)/;
const POLL_MILLISECONDS = 1000;

/** The ids of this process's threads. Only Linux lists them. */
const currentThreads = () => namesIn("/proc/self/task");

/**
 * Called before a module first runs. Gives the function that calls `free` once that is safe, which may be never.
 * `imported` are the symbols that the module uses, and `hasLibraries` whether other code may start threads for it.
 */
export function guardAgainstThreads(imported: Iterable<string>, hasLibraries: boolean): (free: () => void) => void {
  const names = [...imported];
  if (names.some((name) => RUNS_AT_THREAD_EXIT.test(name))) return () => {};
  const startsThreads = names.some((name) => STARTS_THREADS.test(name));
  const runsInOtherThreads = startsThreads || names.some((name) => MAKES_KEYS.test(name));
  if (!runsInOtherThreads && !hasLibraries) return (free) => free();
  const before = new Set(currentThreads());
  if (before.size === 0) return runsInOtherThreads ? () => {} : (free) => free();

  return (free) => {
    const started = new Set(currentThreads().filter((thread) => !before.has(thread)));
    const check = () => {
      if (currentThreads().some((thread) => started.has(thread))) setTimeout(check, POLL_MILLISECONDS).unref();
      else free();
    };
    check();
  };
}
