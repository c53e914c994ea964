// Takes one file through irsmith on every route, and says how the result compares with LLVM's.
import { writeBitcode } from "../../src/bitcode/write/module.ts";
import { parseModule } from "../../src/io/parse.ts";
import { IrsmithError } from "../../src/support/errors.ts";
import { verify } from "../../src/verify/verify.ts";
import { type Answer, assemble, disassemble } from "./llvm.ts";

export type Outcome =
  /** LLVM accepts the file. We keep its module, refuse it with a message, or change it. */
  | "same"
  | "refused"
  | "changed"
  /** LLVM rejects the file. So do we, or we do not. */
  | "rejected"
  | "missed"
  /** We threw something other than an error of our own. */
  | "crashed";

export interface Verdict {
  readonly outcome: Outcome;
  readonly detail: string;
}

const ROUTES: Readonly<Record<string, (text: Uint8Array, bitcode: Uint8Array) => string | Uint8Array>> = {
  "text to text": (text) => String(parseModule(text)),
  "text to bitcode": (text) => writeBitcode(parseModule(text)),
  "bitcode to text": (_, bitcode) => String(parseModule(new Uint8Array(bitcode))),
};

/** The reason for which our verifier rejects a file, if it does. */
function verifierError(text: Uint8Array): string | undefined {
  return verify(parseModule(text)).find(({ severity }) => severity === "error")?.message;
}

function firstLine(text: string): string {
  return text.split("\n", 1)[0].slice(0, 300);
}

function withoutComments(text: string): string[] {
  const lines = text.split("\n").map((line) => line.replace(/ +; (preds = .*|No predecessors!)$/, ""));
  return lines.filter((line) => line !== "" && !line.startsWith(";") && !line.startsWith("^"));
}

/** Where two texts first differ, if they do. */
function difference(expected: readonly string[], actual: readonly string[]): string | undefined {
  for (let index = 0; index < Math.max(expected.length, actual.length); index++) {
    if (expected[index] !== actual[index]) return `\n    LLVM: ${expected[index]}\n    ours: ${actual[index]}`;
  }
  return undefined;
}

/** How our output differs from the module that LLVM made of the original, once LLVM has read it. */
function changeIn(
  output: string | Uint8Array,
  expected: readonly string[],
  originalWarns: boolean,
): string | undefined {
  let assembled: Answer | undefined;
  if (typeof output === "string") {
    // What LLVM itself printed needs no second reading.
    if (difference(expected, withoutComments(output)) === undefined) return undefined;
    assembled = assemble(Buffer.from(output));
    if (!assembled.accepted) return `llvm-as rejects our text: ${assembled.messages.slice(0, 400)}`;
  }
  const printed = disassemble(assembled?.output ?? (output as Uint8Array));
  if (!printed.accepted) return `llvm-dis rejects it: ${firstLine(printed.messages)}`;
  const warnings = (assembled?.messages ?? "") + printed.messages;
  if (warnings !== "" && !originalWarns) return `LLVM warns: ${firstLine(warnings)}`;
  return difference(expected, withoutComments(printed.output.toString()));
}

function thrown(error: unknown, outcome: Outcome, step: string): Verdict {
  if (error instanceof IrsmithError) return { outcome, detail: `${step}: ${firstLine(error.message)}` };
  return { outcome: "crashed", detail: `${step}: ${(error as Error).stack?.split("\n", 3).join("\n")}` };
}

function compareRejected(text: Uint8Array, reason: string): Verdict {
  try {
    const problem = verifierError(text);
    return { outcome: problem === undefined ? "missed" : "rejected", detail: problem ?? `LLVM: ${reason}` };
  } catch (error) {
    return thrown(error, "rejected", "parse");
  }
}

export function compareWithLlvm(text: Uint8Array): Verdict {
  const assembled = assemble(text);
  const printed = assembled.accepted ? disassemble(assembled.output) : assembled;
  if (!printed.accepted) return compareRejected(text, printed.messages.split("\n", 2).join(" ").slice(0, 300));

  const expected = withoutComments(printed.output.toString());
  const warns = assembled.messages + printed.messages !== "";
  let refusal: Verdict | undefined;
  for (const [route, convert] of Object.entries(ROUTES)) {
    try {
      const change = changeIn(convert(text, assembled.output), expected, warns);
      if (change !== undefined) return { outcome: "changed", detail: `${route}: ${change}` };
    } catch (error) {
      const verdict = thrown(error, "refused", route);
      if (verdict.outcome === "crashed") return verdict;
      refusal ??= verdict;
    }
  }
  if (refusal !== undefined) return refusal;
  try {
    const problem = verifierError(text);
    return problem === undefined
      ? { outcome: "same", detail: "" }
      : { outcome: "refused", detail: `verify: ${problem}` };
  } catch (error) {
    return thrown(error, "refused", "verify");
  }
}
