// The worker that runs programs lives on, to keep the compiler, so the timers of one job must be ended by hand.

const started = new Set<number>();

for (const name of ["setTimeout", "setInterval"] as const) {
  const start = globalThis[name];
  Reflect.set(globalThis, name, (...args: unknown[]) => {
    const timer = Reflect.apply(start, globalThis, args);
    started.add(timer);
    return timer;
  });
}

export function clearTimers(): void {
  // Timeouts and intervals share their numbers.
  for (const timer of started) clearTimeout(timer);
  started.clear();
}
