// Sends the worker's console, which is also where a compiled program writes, to the page.
import { send } from "./messages.ts";

/** A program that prints without end must not keep the page too busy to stop it. */
const MAX_LINES = 2000;
const MAX_CHARACTERS = 200_000;

/** Takes over the console, with a fresh allowance of output. */
export function captureConsole(): void {
  let lines = 0;
  let room = MAX_CHARACTERS;
  const write = (isError: boolean, values: unknown[]) => {
    if (room <= 0) return;
    const text = `${format(values).slice(0, room)}\n`;
    send({ kind: "output", text, isError });
    room = ++lines < MAX_LINES ? room - text.length : 0;
    if (room <= 0) send({ kind: "output", text: "Further output is not shown.\n", isError: true });
  };
  for (const method of ["log", "info", "debug"] as const) console[method] = (...values) => write(false, values);
  for (const method of ["warn", "error"] as const) console[method] = (...values) => write(true, values);
}

function format([...values]: unknown[]): string {
  if (typeof values[0] !== "string") return values.map(show).join(" ");
  const start = String(values.shift()).replace(/%[sdifoO]/g, (mark) =>
    values.length > 0 ? show(values.shift()) : mark,
  );
  return [start, ...values.map(show)].join(" ");
}

function show(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  const isPlain = Array.isArray(value) || typeof value.toString !== "function" || String(value).startsWith("[object ");
  if (!isPlain) return String(value);
  try {
    return JSON.stringify(value, (_, part) => {
      if (part instanceof Map || part instanceof Set) return [...part];
      return typeof part === "bigint" ? `${part}n` : part;
    });
  } catch {
    // Most of the library's objects refer to each other in circles.
    return String(value);
  }
}
