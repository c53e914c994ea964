// Sends the worker's console, and what a compiled program writes, to the page.
import { streams } from "../../../src/run/wasm/console-streams.ts";
import { send } from "./messages.ts";

/** A program that prints without end must not keep the page too busy to stop it. */
const MAX_LINES = 2000;
const MAX_CHARACTERS = 200_000;
const MAX_WRITES = 10_000;

/** Takes over the console, with a fresh allowance of output. */
export function captureConsole(): void {
  let [lines, writes, room] = [0, 0, MAX_CHARACTERS];
  const write = (isError: boolean, whole: string) => {
    if (room <= 0 || whole === "") return;
    const text = whole.slice(0, room);
    send({ kind: "output", text, isError });
    lines += text.split("\n").length - 1;
    room = lines < MAX_LINES && ++writes < MAX_WRITES ? room - text.length : 0;
    if (room > 0) return;
    send({ kind: "output", text: `${text.endsWith("\n") ? "" : "\n"}Further output is not shown.\n`, isError: true });
  };
  for (const method of ["log", "info", "debug", "warn", "error"] as const) {
    console[method] = (...values) => write(method === "warn" || method === "error", `${format(values)}\n`);
  }
  // A console takes only whole lines, but the page can show a prompt or a row of dots as it is written.
  for (const descriptor of [1, 2] as const) {
    const decoder = new TextDecoder();
    streams[descriptor] = {
      write: (bytes) => write(descriptor === 2, decoder.decode(bytes, { stream: true })),
      flush: () => write(descriptor === 2, decoder.decode()),
    };
  }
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
