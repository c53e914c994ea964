// The syntax tree of Pebble. docs/guides/pebble.md describes the language.

export interface Token {
  readonly kind: "name" | "int" | "float" | "string" | "char" | "symbol" | "extern" | "end";
  readonly text: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Every node keeps the token that errors and debug info point at. */
export type Expression =
  | { kind: "literal"; token: Token }
  | { kind: "name"; token: Token }
  | { kind: "unary"; token: Token; operand: Expression }
  | { kind: "binary"; token: Token; left: Expression; right: Expression }
  | { kind: "call"; token: Token; args: Expression[] }
  | { kind: "field"; token: Token; owner: Expression };

export type Statement =
  | { kind: "let"; token: Token; value: Expression }
  | { kind: "assign"; token: Token; target: Expression; value: Expression }
  | { kind: "if"; token: Token; condition: Expression; body: Statement[]; otherwise: Statement[] }
  | { kind: "while"; token: Token; condition: Expression; body: Statement[] }
  | { kind: "for"; token: Token; start: Expression; end: Expression; body: Statement[] }
  | { kind: "return"; token: Token; value: Expression | undefined }
  | { kind: "break" | "continue"; token: Token }
  | { kind: "evaluate"; token: Token; value: Expression };

export interface TypedName {
  readonly name: Token;
  readonly type: Token;
}

export type Declaration =
  | { kind: "extern"; token: Token }
  | { kind: "struct"; token: Token; fields: TypedName[] }
  | { kind: "fn"; token: Token; params: TypedName[]; returns: Token | undefined; body: Statement[] };
