import { NEWEST_LLVM } from "../ir/versions.ts";
import { ENGINES, type Engine } from "../run/compiler.ts";
import { ToolError } from "../run/errors.ts";
import { cacheFolder } from "../run/native/cache.ts";
import { findClang, noClang } from "../run/native/find-clang.ts";
import { installationOf } from "../run/native/installation.ts";
import { findLibLLVM } from "../run/native/libraries.ts";
import { linksWasm, nodeHost } from "../run/node-host.ts";
import { BUNDLED_LLVM, NO_BUNDLED_CLANG } from "../run/wasm/bundled-compiler.ts";
import { isInstalled } from "../run/wasm/compiler-process.ts";
import { WASM_TARGET } from "../run/wasm/flags.ts";
import { IrsmithError } from "../support/errors.ts";
import { print } from "./files.ts";
import { BAD_INPUT } from "./report.ts";

/** Each gives the lines that describe a working engine, or throws the advice for one that is missing. */
const EXAMINERS: Record<Engine, () => string[]> = {
  clang() {
    const { clang, passedOver } = findClang();
    if (!clang) throw new ToolError(noClang());
    const found = `${clang.path}, LLVM ${clang.llvm}, for ${clang.triple}`;
    const notes = [];
    if (clang.llvm > NEWEST_LLVM)
      notes.push(`It is newer than irsmith knows, so optimize prefers LLVM ${NEWEST_LLVM} or older.`);
    if (process.platform === "linux" && !installationOf(clang).hasLld("ld.lld")) {
      notes.push(`With no lld ${clang.llvm}, there is no LTO, and an optimised module compiles on one core.`);
    }
    return [found, clang.banner, ...notes, ...passedOver.map((line) => `passed over: ${line}`)];
  },
  jit() {
    const { target, llvm } = nodeHost.nativeMachine();
    return [`${findLibLLVM().path}, LLVM ${llvm}, for ${target.triple}`];
  },
  wasm() {
    if (isInstalled("@yowasp/clang")) return [`@yowasp/clang, LLVM ${BUNDLED_LLVM}, for ${WASM_TARGET}`];
    const { newest } = findClang();
    if (!newest || !linksWasm(newest)) throw new ToolError(NO_BUNDLED_CLANG);
    return [`${newest.path}, LLVM ${newest.llvm}, for ${WASM_TARGET}`, `Only for run and build. ${NO_BUNDLED_CLANG}`];
  },
};

function examine(engine: Engine): { works: boolean; lines: string[] } {
  try {
    return { works: true, lines: EXAMINERS[engine]() };
  } catch (error) {
    if (!(error instanceof IrsmithError)) throw error;
    return { works: false, lines: error.message.split(/(?<=\.) (?=Install)/) };
  }
}

/** Bun and Deno also give a version of Node, which is the one that they imitate. */
function runtime(): string {
  const { bun, deno, node } = process.versions;
  if (bun) return `Bun ${bun}`;
  return deno ? `Deno ${deno}` : `Node ${node}`;
}

export function doctorCommand(): void {
  print(`${runtime()} on ${process.platform} ${process.arch}\n\n`);
  const working = ENGINES.filter((engine) => {
    const { works, lines } = examine(engine);
    const heading = `${engine.padEnd(7)}${(works ? "ok" : "missing").padEnd(9)}`;
    print(`${heading}${lines.join(`\n${" ".repeat(heading.length)}`)}\n`);
    return works;
  });
  print(`\nCache: ${cacheFolder() ?? "none"}\n`);
  const chosen = working.find((engine) => engine !== "jit");
  print(chosen ? `By default, programs run on the ${chosen} engine.\n` : "Programs cannot run here by default.\n");
  if (working.length === 0) process.exitCode = BAD_INPUT;
}
