// Says why a function of a header cannot be called.
import type { CFunctionDeclaration } from "../../c/header.ts";
import { IrsmithError, SourceError } from "../../support/errors.ts";

/** What was thrown while lowering a function, with a place in the header. Any other failure is thrown on. */
export function whyUnusable(declaration: CFunctionDeclaration, thrown: unknown): SourceError {
  if (!(thrown instanceof IrsmithError)) throw thrown;
  return thrown instanceof SourceError ? thrown : new SourceError(thrown.message, declaration.position);
}

/** An error's place and reason, without the line and caret. */
export function inOneLine({ position, reason }: SourceError): string {
  return `${position.file}:${position.line}: ${reason}`;
}
