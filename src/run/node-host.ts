import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ToolError } from "./errors.ts";
import type { Host, Stage, Toolchain } from "./host.ts";
import { type Clang, findClang, linkFault, noClang } from "./native/find-clang.ts";
import { nativeMachine } from "./native/machine.ts";
import { systemCompiler } from "./native/system-compiler.ts";
import { writeContent } from "./output-file.ts";
import { fileError } from "./system-error.ts";
import { isWasm, sameTarget } from "./triples.ts";
import { NO_BUNDLED_CLANG } from "./wasm/bundled-compiler.ts";
import { bundledCompiler, isInstalled } from "./wasm/compiler-process.ts";
import { WASM_TARGET } from "./wasm/flags.ts";

const wasmLinkers = new WeakMap<Clang, boolean>();

/** Whether a Clang has the back end, the linker and the C library for WASI. Apple's has none of them. */
export function linksWasm(clang: Clang): boolean {
  const links = wasmLinkers.get(clang) ?? linkFault(clang, [`--target=${WASM_TARGET}`]) === undefined;
  wasmLinkers.set(clang, links);
  return links;
}

function wasmToolchain(triple: string, stage: Stage): Toolchain {
  const { newest } = findClang();
  const hasBundled = isInstalled("@yowasp/clang");
  if (newest && (linksWasm(newest) || (stage !== "link" && !hasBundled))) {
    return { compiler: systemCompiler(newest), triple, isNative: false };
  }
  return { compiler: bundledCompiler(), triple, isNative: false };
}

function toolchain(triple: string | undefined, stage: Stage): Toolchain {
  if (triple !== undefined && isWasm(triple)) return wasmToolchain(triple, stage);
  const { clang, newest } = findClang();
  // One that cannot link for this machine may still serve another.
  const isForeign = triple !== undefined && newest !== undefined && !sameTarget(triple, newest.triple);
  const chosen = clang ?? (stage !== "link" || isForeign ? newest : undefined);
  if (chosen) return { compiler: systemCompiler(chosen), triple: triple ?? chosen.triple, isNative: !isForeign };

  // The WebAssembly build has no other back end, but it can optimise for any target.
  if (stage !== "optimize") throw new ToolError(noClang());
  if (!isInstalled("@yowasp/clang")) throw new ToolError(`${noClang()}\n${NO_BUNDLED_CLANG}`);
  return { compiler: bundledCompiler(), triple: triple ?? WASM_TARGET, isNative: false };
}

function locate(file: string) {
  const path = resolve(file);
  const read = () => {
    try {
      return readFileSync(path);
    } catch (error) {
      throw fileError(file, "read", error);
    }
  };
  return { path, folder: dirname(path), read };
}

export const nodeHost: Host = { toolchain, bundledCompiler, nativeMachine, locate, write: writeContent };
