// A terminated worker and a process that gets SIGKILL run no exit hook. So a small process of its own hears what there
// is to clean up, and does it if our end of its pipe closes first. Windows needs none for processes, which Node puts in
// a job that ends with it.
import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { requireNow } from "./packages.ts";

/**
 * Each line replaces the list of processes or of paths; `read` drops a line that was cut short. The shell starts in a
 * millisecond where Node takes forty. It is given only digits and octal escapes, so no name can be read as code.
 */
const SCRIPT = `
  while IFS= read -r line; do
    case $line in
      k*) processes=\${line#k} ;;
      r*) paths=\${line#r} ;;
    esac
  done
  for process in $processes; do kill -s KILL -- "$process"; done
  for path in $paths; do rm -rf -- "$(printf "$path")"; done
`;

const lists = { k: new Set<string>(), r: new Set<string>() };
let janitor: ChildProcess | undefined;

function start(): ChildProcess {
  const { spawn } = requireNow<typeof import("node:child_process")>("node:child_process");
  // Detached, so that Ctrl-C does not end it along with us.
  const child = spawn("/bin/sh", ["-c", SCRIPT], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  // Without it, the exit hooks still do their part.
  child.on("error", () => {}).unref();
  (child.stdin as Partial<Socket> | null)?.on?.("error", () => {}).unref?.();
  return child;
}

function report(list: keyof typeof lists): void {
  janitor ??= start();
  janitor.stdin?.write(`${list}${[...lists[list]].join(" ")}\n`);
  if (lists.k.size + lists.r.size > 0) return;
  janitor.stdin?.end();
  janitor = undefined;
}

function watch(list: keyof typeof lists, entry: string): () => void {
  if (process.platform === "win32") return () => {};
  lists[list].add(entry);
  report(list);
  return () => {
    if (lists[list].delete(entry)) report(list);
  };
}

/** Kills a process, or with a negative id its group, if this thread dies before the returned function is called. */
export function killIfAbandoned(id: number): () => void {
  return watch("k", String(id));
}

/** Removes a file or folder, given by its absolute path, if this thread dies before the returned function is called. */
export function removeIfAbandoned(path: string): () => void {
  return watch("r", Array.from(Buffer.from(path), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(""));
}
