import { listOf } from "../../support/lists.ts";

/**
 * Edits that last only while a module is written out. Making and undoing a few costs far less than a copy, and since
 * no other code runs in between, nobody sees them.
 */
export class UndoLog {
  private readonly steps: (() => void)[] = listOf();

  /** Runs `work`, and then undoes what it has logged, however it ends. */
  static during<R>(work: (log: UndoLog) => R): R {
    const log = new UndoLog();
    try {
      return work(log);
    } finally {
      for (const step of log.steps.reverse()) step();
    }
  }

  add(undo: () => void): void {
    this.steps.push(undo);
  }

  assign<T extends object>(object: T, changes: Partial<T>): void {
    for (const key of Object.keys(changes) as (keyof T)[]) this.set(object, key, changes[key] as T[keyof T]);
  }

  set<T extends object, K extends keyof T>(object: T, key: K, value: T[K]): void {
    const old = object[key];
    if (old === value) return;
    object[key] = value;
    this.add(() => {
      object[key] = old;
    });
  }
}
