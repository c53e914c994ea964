import type { SourceError } from "../../support/errors.ts";

/** What a text's pragmas say about its symbols. */
export interface Directives {
  /** The symbols given by `#pragma redefine_extname`. */
  readonly renamed: ReadonlyMap<string, string>;
  /** The names given to `#pragma weak`. */
  readonly weak: ReadonlySet<string>;
  /** An error for each pragma that makes no difference to a header, but would change the code of a program. */
  readonly unsupportedInPrograms: readonly SourceError[];
}
