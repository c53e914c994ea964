// Runs a WASI program: wasi-main PROGRAM TRAP_FILE ARGS... A trap's message is written to TRAP_FILE.
import { readFileSync, writeFileSync } from "node:fs";
import { parse } from "node:path";
import { WASI } from "node:wasi";
import { trapOf, wasm } from "../wasm/web-assembly.ts";
import { restoreSigpipe } from "./sigpipe.ts";

const [program, trapFile, ...args] = process.argv.slice(2);
delete process.env.BUN_BE_BUN;
const { root } = parse(process.cwd());
const folder = `/${process.cwd().slice(root.length).replaceAll("\\", "/")}`;
const wasi = new WASI({
  version: "preview1",
  args: ["main", ...args],
  // The start-up code that we link changes to PWD.
  env: { ...process.env, PWD: folder },
  preopens: { "/": root },
  returnOnExit: true,
});
const module = await wasm.compile(readFileSync(program));
const instance = await wasm.instantiate(module, { wasi_snapshot_preview1: wasi.wasiImport });
restoreSigpipe();
try {
  process.exitCode = wasi.start(instance);
} catch (error) {
  writeFileSync(trapFile, trapOf(error) ?? String(error));
}
