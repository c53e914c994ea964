// The syntax tree of Flint. docs/guides/flint.md describes the language.

export interface Token {
  readonly kind: "name" | "int" | "string" | "symbol" | "end";
  readonly text: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export type TypeSyntax =
  { kind: "named"; token: Token } | { kind: "fn"; params: TypeSyntax[]; returns: TypeSyntax | undefined };

export interface FunctionSyntax {
  readonly token: Token;
  readonly params: { name: Token; type: TypeSyntax }[];
  /** For a generator, the type of what it yields. */
  readonly returns: TypeSyntax | undefined;
  readonly body: Expression;
  /** Its closing brace. */
  readonly end: Token;
}

export interface MatchArm {
  readonly variant: Token;
  readonly names: Token[];
  readonly body: Expression;
}

/** Every node keeps the token that errors and debug info point at. */
export type Expression =
  | { kind: "literal" | "name" | "break" | "continue"; token: Token }
  | { kind: "binary"; token: Token; left: Expression; right: Expression }
  | { kind: "call"; token: Token; callee: Expression; args: Expression[] }
  | { kind: "assign" | "throw" | "yield"; token: Token; value: Expression }
  | { kind: "return"; token: Token; value: Expression | undefined }
  | { kind: "block"; token: Token; statements: Statement[]; result: Expression | undefined }
  | { kind: "if"; token: Token; condition: Expression; ifTrue: Expression; ifFalse: Expression | undefined }
  | { kind: "while"; token: Token; condition: Expression; body: Expression }
  | { kind: "for"; token: Token; generator: Token; args: Expression[]; body: Expression }
  | { kind: "match"; token: Token; subject: Expression; arms: MatchArm[] }
  | { kind: "try"; token: Token; body: Expression; name: Token; handler: Expression }
  | ({ kind: "closure" } & FunctionSyntax);

export interface Statement {
  readonly kind: "let" | "defer" | "evaluate";
  readonly token: Token;
  readonly value: Expression;
}

export type Declaration =
  | { kind: "enum"; token: Token; variants: { name: Token; fields: TypeSyntax[] }[] }
  | ({ kind: "fn" | "gen" } & FunctionSyntax);
