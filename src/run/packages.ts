// Finds the optional packages, wherever this code has ended up: installed, bundled, or inside an executable.
import { existsSync } from "node:fs";
import { Module } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { lazy } from "../support/lazy.ts";

/**
 * The file from which packages are looked up: this one, if it is on disk. A CommonJS bundle has no `import.meta`,
 * webpack leaves the path of the machine that built it, and Bun's executables have a file system of their own.
 */
export function packageOrigin(): string {
  const self = import.meta.url?.startsWith("file:") ? fileURLToPath(import.meta.url) : import.meta.url;
  const isOnDisk = (path: string | undefined) => path !== undefined && !/\$bunfs|~BUN/.test(path) && existsSync(path);
  return resolve([self, process.argv[1]].find(isOnDisk) ?? process.execPath);
}

const ownRequire = lazy(() => Module.createRequire(packageOrigin()));

/** The path of a package's entry point, if it is installed. Bundlers cannot see this, so they leave the package out. */
export function findPackage(name: string): string | undefined {
  try {
    return ownRequire().resolve(name);
  } catch {
    return undefined;
  }
}

/** Loads a built-in module or a CommonJS package, without `await`. */
export function requireNow<T>(name: string): T {
  return ownRequire()(name);
}
