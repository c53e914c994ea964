import { fail, tokenize } from "./lexer.ts";
import type { Declaration, Expression, Statement, Token, TypedName } from "./syntax.ts";

/** Binary operators, loosest first. */
const PRECEDENCE = [["||"], ["&&"], ["==", "!=", "<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]];

export class Parser {
  private readonly tokens: Token[];
  private position = 0;

  constructor(source: string, file: string) {
    this.tokens = tokenize(source, file);
  }

  get startsDeclaration(): boolean {
    return this.next.kind === "extern" || ["struct", "fn"].includes(this.next.text);
  }

  program(): Declaration[] {
    const declarations: Declaration[] = [];
    while (this.next.kind !== "end") declarations.push(this.declaration());
    return declarations;
  }

  wholeExpression(): Expression {
    const expression = this.expression();
    this.accept(";");
    if (this.next.kind !== "end") fail(this.next, `unexpected ${this.next.text}`);
    return expression;
  }

  private declaration(): Declaration {
    if (this.next.kind === "extern") return { kind: "extern", token: this.take() };
    if (this.accept("struct"))
      return { kind: "struct", token: this.name(), fields: this.list("{", "}", () => this.typedName()) };
    this.expect("fn");
    const token = this.name();
    const params = this.list("(", ")", () => this.typedName());
    return { kind: "fn", token, params, returns: this.accept(":") && this.name(), body: this.block() };
  }

  private typedName(): TypedName {
    const name = this.name();
    this.expect(":");
    return { name, type: this.name() };
  }

  private block(): Statement[] {
    this.expect("{");
    const statements: Statement[] = [];
    while (!this.accept("}")) statements.push(this.statement());
    return statements;
  }

  private statement(): Statement {
    const token = this.next;
    if (this.accept("while")) return { kind: "while", token, condition: this.expression(), body: this.block() };
    if (this.accept("if"))
      return { kind: "if", token, condition: this.expression(), body: this.block(), otherwise: this.elseBranch() };
    if (this.accept("for")) {
      const counter = this.name();
      const start = this.after("in");
      return { kind: "for", token: counter, start, end: this.after(".."), body: this.block() };
    }
    const statement = this.simpleStatement(token);
    this.expect(";");
    return statement;
  }

  private elseBranch(): Statement[] {
    if (!this.accept("else")) return [];
    return this.next.text === "if" ? [this.statement()] : this.block();
  }

  private simpleStatement(token: Token): Statement {
    if (this.accept("break")) return { kind: "break", token };
    if (this.accept("continue")) return { kind: "continue", token };
    if (this.accept("let")) return { kind: "let", token: this.name(), value: this.after("=") };
    if (this.accept("return"))
      return { kind: "return", token, value: this.next.text === ";" ? undefined : this.expression() };
    const value = this.expression();
    return this.next.text === "="
      ? { kind: "assign", token, target: value, value: this.after("=") }
      : { kind: "evaluate", token, value };
  }

  private after(text: string): Expression {
    this.expect(text);
    return this.expression();
  }

  private expression(level = 0): Expression {
    if (level === PRECEDENCE.length) return this.unary();
    let left = this.expression(level + 1);
    while (PRECEDENCE[level].includes(this.next.text)) {
      left = { kind: "binary", token: this.take(), left, right: this.expression(level + 1) };
    }
    return left;
  }

  private unary(): Expression {
    const token = this.accept("-") ?? this.accept("!");
    if (token !== undefined) return { kind: "unary", token, operand: this.unary() };
    let value = this.primary();
    while (this.accept(".")) value = { kind: "field", token: this.name(), owner: value };
    return value;
  }

  private primary(): Expression {
    if (this.accept("(")) {
      const inner = this.expression();
      this.expect(")");
      return inner;
    }
    const isLiteral =
      ["int", "float", "string", "char"].includes(this.next.kind) || ["true", "false"].includes(this.next.text);
    if (isLiteral) return { kind: "literal", token: this.take() };
    const token = this.name();
    return this.next.text === "("
      ? { kind: "call", token, args: this.list("(", ")", () => this.expression()) }
      : { kind: "name", token };
  }

  private list<T>(open: string, close: string, item: () => T): T[] {
    this.expect(open);
    const items: T[] = [];
    while (!this.accept(close)) {
      items.push(item());
      if (this.next.text !== close) this.expect(",");
    }
    return items;
  }

  private get next(): Token {
    return this.tokens[this.position];
  }

  private take(): Token {
    return this.tokens[this.position++];
  }

  private accept(text: string): Token | undefined {
    return this.next.text === text ? this.take() : undefined;
  }

  private expect(text: string): void {
    if (!this.accept(text)) fail(this.next, `expected ${text}, but found ${this.next.text}`);
  }

  private name(): Token {
    return this.next.kind === "name" ? this.take() : fail(this.next, `expected a name, but found ${this.next.text}`);
  }
}
