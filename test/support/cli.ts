import { fileURLToPath } from "node:url";
import { type ToolOptions, tryTool } from "./tools.ts";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs the built command line, which `npm test` builds first. */
export function irsmith(args: string[], options: ToolOptions = {}) {
  return tryTool(process.execPath, [CLI, ...args], options);
}
