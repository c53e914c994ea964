// Runs a WASI program: wasi-main PROGRAM TRAP_FILE ARGS... A trap's message is written to TRAP_FILE.
import { readFileSync, writeFileSync } from "node:fs";
import { systemCalls } from "../wasi/system-calls.ts";
import { minimalWasi, WasiExit } from "../wasm/minimal-wasi.ts";
import { trapOf, type WasmFunction, type WasmMemory, wasm } from "../wasm/web-assembly.ts";
import { restoreSigpipe } from "./sigpipe.ts";

const [program, trapFile, ...args] = process.argv.slice(2);
delete process.env.BUN_BE_BUN;
// The start-up code that we link changes to PWD, which has to start at WASI's one root.
const PWD = process.cwd().replace(/^\/?/, "/");
const environment = Object.entries({ ...process.env, PWD }).map(([name, value]) => `${name}=${value}`);
const memory = () => instance.exports.memory as WasmMemory;
const options = { args: ["main", ...args], environment, stdin: new Uint8Array(0), write() {}, memory };

const module = await wasm.compile(readFileSync(program));
const instance = await wasm.instantiate(module, minimalWasi(module, options, systemCalls(memory)));
restoreSigpipe();
try {
  (instance.exports._start as WasmFunction)();
} catch (error) {
  if (error instanceof WasiExit) process.exitCode = error.status;
  else writeFileSync(trapFile, trapOf(error) ?? String(error));
}
