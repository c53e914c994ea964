// What the page and the worker that runs the user's code say to each other.
import type { Problem } from "../problem.ts";

export interface Job {
  readonly code: string;
  /** A preview never loads the compiler: it ends where the code first needs it. */
  readonly mode: "preview" | "run";
}

export interface Graph {
  readonly name: string;
  /** Absent for a function that is too large to draw. */
  readonly dot: string | undefined;
}

export interface Listing {
  readonly ir: string;
  readonly graphs: readonly Graph[];
  /** What the verifier found, at lines of `ir`. */
  readonly problems: readonly Problem[];
}

export type Message =
  | { readonly kind: "module"; readonly listing: Listing }
  | { readonly kind: "output"; readonly text: string; readonly isError: boolean }
  | { readonly kind: "loading"; readonly doneBytes: number; readonly totalBytes: number }
  | { readonly kind: "running" }
  | {
      readonly kind: "done";
      readonly status?: number;
      readonly problem?: Problem;
      /** Whether an error that nothing caught ended the job, whose code may thus still be going. */
      readonly isCutShort?: true;
    };

export const MAX_GRAPH_BLOCKS = 300;

/** From the worker to the page. */
export function send(message: Message): void {
  postMessage(message);
}
