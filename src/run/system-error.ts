import { getSystemErrorMap } from "node:util";
import { SourceError } from "../support/errors.ts";

/** The code of a failed system call, such as "ENOENT". */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** Words a failed system call as `FILE: error: cannot read: permission denied`. Other errors come back unchanged. */
export function fileError(file: string, action: string, error: unknown): unknown {
  if (errorCode(error) === undefined) return error;
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return new SourceError(`cannot ${action}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`, { file });
}
