import { accessSync, constants, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { findTarget } from "../target/target.ts";
import { ToolError } from "./errors.ts";
import type { Host, Stage, Toolchain, UserFile } from "./host.ts";
import { findClang, findKnownClang, noClang } from "./native/find-clang.ts";
import { nativeMachine } from "./native/machine.ts";
import { passRunner } from "./native/pass-runner.ts";
import { type Clang, whyCannotLink } from "./native/probe.ts";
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
  const links = wasmLinkers.get(clang) ?? whyCannotLink(clang, [`--target=${WASM_TARGET}`]) === undefined;
  wasmLinkers.set(clang, links);
  return links;
}

function systemToolchain(clang: Clang, triple = clang.triple): Toolchain {
  const hostTarget = findTarget(clang.triple);
  return { compiler: systemCompiler(clang), triple, isNative: sameTarget(triple, clang.triple), hostTarget };
}

function bundledToolchain(triple: string): Toolchain {
  return { compiler: bundledCompiler(), triple, isNative: false };
}

function wasmToolchain(clang: Clang | undefined, triple: string, stage: Stage): Toolchain {
  // With no C library to look for, it is enough that Clang has the back end and a linker.
  const needsWasi = findTarget(triple)?.platform.libc === "wasi";
  const serves =
    clang !== undefined &&
    (linksWasm(clang) ||
      (!needsWasi && systemCompiler(clang).installation?.hasLld("wasm-ld")) ||
      (stage !== "link" && !isInstalled("@yowasp/clang")));
  return serves ? systemToolchain(clang, triple) : bundledToolchain(triple);
}

/** The result has to be read back, so an LLVM that irsmith knows comes before a newer one. */
function optimizingToolchain(triple: string | undefined): Toolchain {
  const [{ newest }, known] = [findClang(), findKnownClang()];
  if (triple !== undefined && isWasm(triple)) return wasmToolchain(known, triple, "optimize");
  if (known) return systemToolchain(known, triple);
  // The WebAssembly build has no other back end, but it can optimise for any target.
  if (isInstalled("@yowasp/clang")) return bundledToolchain(triple ?? newest?.triple ?? WASM_TARGET);
  if (newest) return systemToolchain(newest, triple);
  throw new ToolError(`${noClang()}\n${NO_BUNDLED_CLANG}`);
}

function toolchain(triple: string | undefined, stage: Stage): Toolchain {
  if (stage === "optimize") return optimizingToolchain(triple);
  const { clang, newest } = findClang();
  if (triple !== undefined && isWasm(triple)) return wasmToolchain(newest, triple, stage);
  // One that cannot link for this machine may still serve another.
  const isForeign = triple !== undefined && newest !== undefined && !sameTarget(triple, newest.triple);
  const chosen = clang ?? (stage !== "link" || isForeign ? newest : undefined);
  if (chosen) return systemToolchain(chosen, triple);
  throw new ToolError(noClang());
}

function locate(file: string): UserFile {
  const path = resolve(file);
  const reading = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      throw fileError(file, "read", error);
    }
  };
  return {
    path,
    folder: dirname(path),
    check: () => reading(() => accessSync(path, constants.R_OK)),
    read: () => reading(() => readFileSync(path)),
  };
}

export const nodeHost: Host = { toolchain, bundledCompiler, nativeMachine, passRunner, locate, write: writeContent };
