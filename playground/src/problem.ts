/** An error or warning to show in an editor. Lines and columns count from 1; without a column, the whole line is marked. */
export interface Problem {
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly line?: number;
  readonly column?: number;
  /** Whether it is a syntax error whose real place may be further on. */
  readonly isRough?: boolean;
}
