// `npm run build`: the library, the command line and the types.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { buildCommandLine } from "./command-line.ts";
import { buildLibrary } from "./library.ts";

rmSync("dist", { recursive: true, force: true });
await buildLibrary();
await buildCommandLine();
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
