import { type SpawnSyncOptions, spawnSync } from "node:child_process";

export type Place = SpawnSyncOptions & { readonly cwd: string };

/** Runs a command, and throws unless it ends as wanted. Returns its standard output. */
export function check(
  command: string[],
  wanted: { status?: number; output?: RegExp },
  options: SpawnSyncOptions = {},
): string {
  const { status, stdout, stderr, error } = spawnSync(command[0], command.slice(1), { timeout: 600_000, ...options });
  const output = `${stdout}${stderr}`;
  if (status === (wanted.status ?? 0) && (wanted.output?.test(output) ?? true)) return String(stdout);
  throw new Error(`${command.join(" ")} ended with status ${status}:\n${error ?? output}`);
}
