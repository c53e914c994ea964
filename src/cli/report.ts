import { IrsmithError, SourceError } from "../support/errors.ts";

export const BAD_INPUT = 1;
export const BAD_USAGE = 2;

/** A mistake in the command line that its parser cannot see, such as an unknown target. The exit status is 2. */
export class CommandLineError extends IrsmithError {
  override name = "CommandLineError";
}

/** Reads an option's value with `parse`, whose refusal then counts as bad usage and not as bad input. */
export function checkUsage<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof IrsmithError ? new CommandLineError(error.message) : error;
  }
}

/** Prints an error and sets the exit status. A command calls this only to carry on after one; otherwise it throws. */
export function reportError(error: unknown): void {
  process.exitCode = error instanceof CommandLineError ? BAD_USAGE : BAD_INPUT;
  console.error(describe(error));
}

/** Prints a warning, which leaves the exit status alone. */
export function reportWarning(message: string): void {
  console.error(`irsmith: warning: ${message}`);
}

function describe(error: unknown): string {
  if (!(error instanceof Error)) return `irsmith: error: ${String(error)}`;
  if (process.env.IRSMITH_TRACE && error.stack) return error.stack;
  if (error instanceof SourceError) return error.message;
  // After its heading, each line has its own place. It is told by name, so that every command need not load the verifier.
  if (error.name === "VerifyError") return error.message.slice(error.message.indexOf("\n") + 1);
  if (error instanceof IrsmithError || "syscall" in error) return `irsmith: error: ${error.message}`;
  return `irsmith: internal error: ${error.message}\nThis is a bug in irsmith. IRSMITH_TRACE=1 shows where.`;
}
