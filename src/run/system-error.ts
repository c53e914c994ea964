import { SourceError } from "../support/errors.ts";

/** The code of a failed system call, such as "ENOENT". Under Jest, Node's errors are no instances of our `Error`. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as NodeJS.ErrnoException | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

/** Words a failed system call as `FILE: error: cannot read: permission denied`. Other errors come back unchanged. */
export function fileError(file: string, action: string, error: unknown): unknown {
  if (errorCode(error) === undefined) return error;
  // Node words it as "EACCES: permission denied, open 'FILE'".
  const { message } = error as Error;
  return new SourceError(`cannot ${action}: ${/^E\w+: ([^,]+),/.exec(message)?.[1] ?? message}`, { file });
}
