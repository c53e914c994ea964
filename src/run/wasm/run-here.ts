// Runs a WASI program in this thread, with no files.
import { concatBytes, encodeText } from "../../support/text.ts";
import { type Ending, trapped } from "../errors.ts";
import { minimalWasi, WasiExit, type WasiOptions } from "./minimal-wasi.ts";
import { trapOf, type WasmFunction, type WasmMemory, wasm } from "./web-assembly.ts";

interface Options {
  readonly args?: readonly string[];
  readonly stdin?: string | Uint8Array;
  /** Takes the output as it comes. Without it the output is captured. */
  readonly write?: WasiOptions["write"];
}

export async function runHere(program: Uint8Array, { args = [], stdin = "", write }: Options): Promise<Ending> {
  const captured: Record<1 | 2, Uint8Array[]> = { 1: [], 2: [] };
  const output = () => ({ stdout: concatBytes(captured[1]), stderr: concatBytes(captured[2]) });
  const module = await wasm.compile(program);
  const imports = minimalWasi(module, {
    args: ["main", ...args],
    stdin: typeof stdin === "string" ? encodeText(stdin) : stdin,
    write: write ?? ((descriptor, bytes) => captured[descriptor].push(bytes)),
    memory: () => instance.exports.memory as WasmMemory,
  });
  const instance = await wasm.instantiate(module, imports);
  try {
    (instance.exports._start as WasmFunction)();
    return { status: 0, ...output() };
  } catch (error) {
    if (error instanceof WasiExit) return { status: error.status, ...output() };
    const trap = trapOf(error);
    if (trap === undefined) throw error;
    return trapped(trap, output());
  }
}
