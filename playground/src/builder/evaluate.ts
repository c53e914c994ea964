// Runs the user's TypeScript, and traces what it throws to a line.
import { IrsmithError, UsageError } from "irsmith";
import { transform } from "sucrase";
import { didYouMean } from "../../../src/support/suggest.ts";
import type { Problem } from "../problem.ts";

export type Exports = Readonly<Record<string, unknown>>;

const FILE = "playground-program.ts";
const FRAME = /playground-program\.ts:(\d+):\d+/;
/** Deep enough to get from inside the library back to the user's line. */
Error.stackTraceLimit = 200;

class ParseError extends Error {
  readonly problem: Problem;

  constructor(message: string, line?: number, column?: number) {
    super(message);
    this.problem = { severity: "error", message, line, column, isRough: column !== undefined };
  }
}

/** Runs `code` as a module that may import `packages`, and gives its default export. */
export async function evaluate(code: string, packages: Readonly<Record<string, Exports>>): Promise<unknown> {
  const exports: { default?: unknown } = {};
  await compile(stripTypes(code))((name) => importPackage(name, packages), exports);
  return exports.default;
}

/** Sucrase keeps every statement on its line, so no source map is needed. */
function stripTypes(code: string): string {
  try {
    return transform(code, { transforms: ["typescript", "imports"], disableESTransforms: true }).code;
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number; column: number } };
    throw new ParseError(message.replace(/ \(\d+:\d+\)$/, ""), loc?.line, loc?.column);
  }
}

function compile(script: string): (require: (name: string) => Exports, exports: object) => Promise<void> {
  try {
    // biome-ignore lint/security/noGlobalEval: running the user's code is this worker's job.
    return globalThis.eval(`(async (require, exports) => {${script}\n})\n//# sourceURL=${FILE}`);
  } catch (error) {
    throw new ParseError((error as Error).message, lineOfSyntaxError(error));
  }
}

/** The stack of a syntax error leaves out its place, but the event that reports it has it. */
function lineOfSyntaxError(error: unknown): number | undefined {
  let line: number | undefined;
  const listener = (event: ErrorEvent) => {
    event.preventDefault();
    line = event.lineno || undefined;
  };
  addEventListener("error", listener, { once: true });
  reportError(error);
  return line;
}

function importPackage(name: string, packages: Readonly<Record<string, Exports>>): Exports {
  if (!Object.hasOwn(packages, name)) {
    throw new UsageError(`The playground cannot import "${name}". It has ${Object.keys(packages).join(", ")}.`);
  }
  // `await import()` looks for `then`.
  const exports: Exports = { ...packages[name], __esModule: true, ["then" as string]: undefined };
  return new Proxy(exports, {
    get(_, key) {
      if (typeof key === "symbol" || key in exports) return Reflect.get(exports, key);
      throw new UsageError(
        `"${name}" has no export "${key}" in a browser.${didYouMean(key, Object.keys(packages[name]))}`,
      );
    },
  });
}

export function problemOf(thrown: unknown): Problem {
  if (thrown instanceof ParseError) return thrown.problem;
  const frame = thrown instanceof Error ? FRAME.exec(thrown.stack ?? "") : null;
  const message = thrown instanceof IrsmithError ? thrown.message : String(thrown);
  return { severity: "error", message, line: frame ? Number(frame[1]) : undefined };
}
