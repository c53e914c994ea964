// Runs a module's `main` on the JIT, apart from the process that asked, which a fatal error in LLVM would end.
import { readFileSync, writeFileSync } from "node:fs";
import { concatBytes, encodeText } from "../../support/text.ts";
import type { Level } from "../compiler.ts";
import type { ToolError } from "../errors.ts";
import type { Code, Declared } from "../jit/machine.ts";
import { loadKoffi } from "../native/koffi.ts";
import { Orc } from "../native/orc.ts";
import { restoreSigpipe } from "../process.ts";

export interface JitMainRequest {
  readonly moduleFile: string;
  /** Gets a failure to compile, or is made empty once the program is about to start. */
  readonly outcomeFile: string;
  readonly declared: readonly Declared[];
  readonly libraries: readonly string[];
  readonly level: Level;
  readonly args: readonly string[];
}

const request: JitMainRequest = JSON.parse(readFileSync(process.argv[2], "utf8"));
const keptAlive: ArrayBufferView[] = [];

/** A C array of strings that ends in a null pointer. */
function stringVector(strings: readonly string[]): bigint {
  const bytes = strings.map((text) => concatBytes([encodeText(text), Uint8Array.of(0)]));
  const addresses = [...bytes.map((item) => loadKoffi().address(item)), 0n];
  const isNarrow = process.arch === "ia32" || process.arch === "arm";
  const vector = isNarrow ? Uint32Array.from(addresses, Number) : BigUint64Array.from(addresses);
  keptAlive.push(...bytes, vector);
  return loadKoffi().address(vector);
}

function runMain(orc: Orc, code: Code): number {
  const main = orc.bind(code.addresses.get("main") ?? 0n, {
    returns: "int32",
    params: ["int32", "pointer", "pointer"],
  });
  const environment = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  restoreSigpipe();
  code.runConstructors();
  const status = main(request.args.length + 1, stringVector(["main", ...request.args]), stringVector(environment));
  return Number(status);
}

try {
  const orc = new Orc();
  // The C library knows nothing of the module's destructors and `atexit` handlers, so its `exit` would skip them.
  const exit = (status: number) => {
    code.runDestructors();
    process.exit(status);
  };
  const symbols = new Map<string, bigint>();
  if (request.declared.some(({ name }) => name === "exit")) {
    symbols.set("exit", orc.register(exit, { returns: "void", params: ["int32"] }));
  }
  const code = orc.load({ ...request, units: [readFileSync(request.moduleFile)], defined: ["main"], symbols });
  writeFileSync(request.outcomeFile, "");
  process.exitCode = runMain(orc, code);
  code.runDestructors();
} catch (error) {
  const { message, output = "" } = error as Partial<ToolError>;
  const reason = output === "" ? message : message?.slice(0, message.indexOf(":\n"));
  writeFileSync(request.outcomeFile, JSON.stringify({ reason, output }));
}
