import { IrsmithError } from "../support/errors.ts";
import { decodeText } from "../support/text.ts";

/** A compiler, linker or JIT failed, or is not installed. The message ends with the tool's output. */
export class ToolError extends IrsmithError {
  override name = "ToolError";
  /** What the tool printed. Empty when the tool is missing. */
  readonly output: string;

  constructor(reason: string, output = "") {
    super(output.trim() === "" ? reason : `${reason}:\n${output.trimEnd()}`);
    this.output = output;
  }
}

/** How a program ended, with whatever was captured of its output. */
export interface Ending {
  readonly status: number;
  readonly signal?: string;
  readonly trap?: string;
  readonly stdout: Uint8Array;
  readonly stderr: Uint8Array;
}

const SIGNAL_MEANINGS: Record<string, string> = {
  SIGABRT: "abort",
  SIGBUS: "bad memory access",
  SIGFPE: "arithmetic error, such as a division by zero",
  SIGILL: "illegal instruction, such as a trap",
  SIGSEGV: "bad memory access or stack overflow",
  SIGTRAP: "trap",
};

/** A program was ended by a signal, or by a WebAssembly trap. */
export class CrashError extends IrsmithError {
  override name = "CrashError";
  /** The signal's name, such as "SIGSEGV", or on Windows the exception's code. `undefined` for a trap. */
  readonly signal: string | undefined;
  /** The WebAssembly trap, such as "unreachable". `undefined` for a signal. */
  readonly trap: string | undefined;
  /** The status that a shell would report: 128 plus the signal's number, or 134 for a trap. */
  readonly status: number;
  /** The standard output that was captured before the crash. */
  readonly stdout: string;
  /** The standard error that was captured before the crash. */
  readonly stderr: string;

  /** @internal */
  constructor(ending: Ending) {
    const { signal, trap } = ending;
    const meaning = signal !== undefined && signal in SIGNAL_MEANINGS ? ` (${SIGNAL_MEANINGS[signal]})` : "";
    super(trap === undefined ? `The program crashed with ${signal}${meaning}.` : `The program trapped: ${trap}.`);
    this.signal = signal;
    this.trap = trap;
    this.status = ending.status;
    this.stdout = decodeText(ending.stdout);
    this.stderr = decodeText(ending.stderr);
  }
}

/** How a program ends that traps. A trap is what `abort` does on WebAssembly, so the status is SIGABRT's. */
export function trapped(trap: string, output?: Pick<Ending, "stdout" | "stderr">): Ending {
  return {
    status: 134,
    trap,
    stdout: output?.stdout ?? new Uint8Array(0),
    stderr: output?.stderr ?? new Uint8Array(0),
  };
}
