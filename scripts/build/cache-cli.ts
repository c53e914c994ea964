// Runs one command of the built command line, and saves the bytecode that V8 made for it.
import { writeFileSync } from "node:fs";
import { CACHE_FILE, launch } from "../../src/cli/launcher.ts";

const script = launch(new URL(".", import.meta.url));
process.on("exit", () => writeFileSync(new URL(CACHE_FILE, import.meta.url), script.createCachedData()));
