import { atProcessEnd } from "../run/cleanup.ts";
import { printable } from "../support/printable.ts";

const QUIET_MS = 400;
const CLEAR_LINE = "\r\x1b[K";

/** Shows the latest status and the time taken on one line of a terminal, once `work` has proved slow. */
export async function withProgress<T>(work: (show: (status: string) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work(() => {});
  const start = Date.now();
  let latest = "";
  const timer = setInterval(() => {
    const line = `${((Date.now() - start) / 1000).toFixed(1)}s ${printable(latest)}`;
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  }, QUIET_MS);
  const clear = () => process.stderr.write(CLEAR_LINE);
  const cancelCleanUp = atProcessEnd(clear);
  try {
    return await work((status) => {
      latest = status;
    });
  } finally {
    clearInterval(timer);
    cancelCleanUp();
    clear();
  }
}
