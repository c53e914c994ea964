export interface Debounced {
  (): void;
  cancel(): void;
}

/** Calls `action` once calls have paused for `delayMs`. */
export function debounce(delayMs: number, action: () => void): Debounced {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const cancel = () => clearTimeout(timer);
  const schedule = () => {
    cancel();
    timer = setTimeout(action, delayMs);
  };
  return Object.assign(schedule, { cancel });
}
