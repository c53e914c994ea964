/** A fault to show in an editor. Lines and columns count from 1; without a column, the whole line is marked. */
export interface Problem {
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly line?: number;
  readonly column?: number;
}
