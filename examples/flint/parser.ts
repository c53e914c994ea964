import { fail, tokenize } from "./lexer.ts";
import type { Declaration, Expression, FunctionSyntax, MatchArm, Statement, Token, TypeSyntax } from "./syntax.ts";

/** The binary operators, from the loosest to the tightest. */
const PRECEDENCE = [["||"], ["&&"], ["==", "!=", "<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]];
/** These end in a brace, so as statements they need no semicolon. */
const BRACED = ["{", "if", "while", "for", "match", "try"];

export class Parser {
  private readonly tokens: Token[];
  private index = 0;

  constructor(source: string, file: string) {
    this.tokens = tokenize(source, file);
  }

  program(): Declaration[] {
    const declarations: Declaration[] = [];
    while (this.next.kind !== "end") declarations.push(this.declaration());
    return declarations;
  }

  private get next(): Token {
    return this.tokens[this.index];
  }

  private accept(text: string): Token | undefined {
    return this.next.text === text ? this.tokens[this.index++] : undefined;
  }

  private expect(text: string): Token {
    return this.accept(text) ?? fail(this.next, `expected ${text}, but found ${this.next.text}`);
  }

  private name(): Token {
    if (this.next.kind !== "name") fail(this.next, `expected a name, but found ${this.next.text}`);
    return this.tokens[this.index++];
  }

  /** Items that commas separate, between two brackets. */
  private list<T>(open: string, close: string, item: () => T): T[] {
    this.expect(open);
    const items: T[] = [];
    while (!this.accept(close)) {
      items.push(item());
      if (this.next.text !== close) this.expect(",");
    }
    return items;
  }

  private optionalList<T>(item: () => T): T[] {
    return this.next.text === "(" ? this.list("(", ")", item) : [];
  }

  private declaration(): Declaration {
    if (this.accept("enum")) {
      const token = this.name();
      const variant = () => ({ name: this.name(), fields: this.optionalList(() => this.type()) });
      return { kind: "enum", token, variants: this.list("{", "}", variant) };
    }
    const kind = (this.accept("gen") ?? this.expect("fn")).text as "gen" | "fn";
    return { kind, ...this.function(this.name()) };
  }

  private function(token: Token): FunctionSyntax {
    const params = this.list("(", ")", () => {
      const name = this.name();
      this.expect(":");
      return { name, type: this.type() };
    });
    const [returns, body] = [this.accept(":") && this.type(), this.block()];
    return { token, params, returns, body, end: this.tokens[this.index - 1] };
  }

  private type(): TypeSyntax {
    if (!this.accept("fn")) return { kind: "named", token: this.name() };
    return { kind: "fn", params: this.list("(", ")", () => this.type()), returns: this.accept(":") && this.type() };
  }

  private block(): Expression {
    const token = this.expect("{");
    const statements: Statement[] = [];
    while (!this.accept("}")) {
      const statement = this.statement();
      if (statement.kind === "evaluate" && this.accept("}"))
        return { kind: "block", token, statements, result: statement.value };
      if (!this.accept(";") && this.tokens[this.index - 1].text !== "}") this.expect(";");
      statements.push(statement);
    }
    return { kind: "block", token, statements, result: undefined };
  }

  private statement(): Statement {
    const token = this.next;
    if (this.accept("defer")) return { kind: "defer", token, value: this.expression() };
    if (!this.accept("let"))
      return { kind: "evaluate", token, value: BRACED.includes(token.text) ? this.primary() : this.expression() };
    const name = this.name();
    this.expect("=");
    return { kind: "let", token: name, value: this.expression() };
  }

  private expression(level = 0): Expression {
    if (level === PRECEDENCE.length) return this.call();
    let left = this.expression(level + 1);
    while (PRECEDENCE[level].includes(this.next.text))
      left = { kind: "binary", token: this.tokens[this.index++], left, right: this.expression(level + 1) };
    return left;
  }

  private call(): Expression {
    let callee = this.primary();
    while (this.next.text === "(") callee = { kind: "call", token: callee.token, callee, args: this.arguments() };
    return callee;
  }

  private arguments(): Expression[] {
    return this.list("(", ")", () => this.expression());
  }

  private primary(): Expression {
    if (this.next.text === "{") return this.block();
    const token = this.next;
    if (token.kind === "end") fail(token, "expected an expression, but found the end");
    this.index++;
    if (token.kind === "int" || token.kind === "string") return { kind: "literal", token };
    switch (token.text) {
      case "true":
      case "false":
        return { kind: "literal", token };
      case "(": {
        const inner = this.expression();
        this.expect(")");
        return inner;
      }
      case "break":
      case "continue":
        return { kind: token.text, token };
      case "throw":
      case "yield":
        return { kind: token.text, token, value: this.expression() };
      case "return":
        return { kind: "return", token, value: ";},".includes(this.next.text) ? undefined : this.expression() };
      case "fn":
        return { kind: "closure", ...this.function(token) };
      case "if": {
        const [condition, ifTrue] = [this.expression(), this.block()];
        return { kind: "if", token, condition, ifTrue, ifFalse: this.accept("else") && this.primary() };
      }
      case "while":
        return { kind: "while", token, condition: this.expression(), body: this.block() };
      case "for": {
        const name = this.name();
        this.expect("in");
        return { kind: "for", token: name, generator: this.name(), args: this.arguments(), body: this.block() };
      }
      case "match":
        return { kind: "match", token, subject: this.expression(), arms: this.list("{", "}", () => this.arm()) };
      case "try": {
        const body = this.block();
        this.expect("catch");
        return { kind: "try", token, body, name: this.name(), handler: this.block() };
      }
    }
    if (token.kind !== "name") fail(token, `expected an expression, but found ${token.text}`);
    return this.accept("=") ? { kind: "assign", token, value: this.expression() } : { kind: "name", token };
  }

  private arm(): MatchArm {
    const [variant, names] = [this.name(), this.optionalList(() => this.name())];
    this.expect("=>");
    return { variant, names, body: this.expression() };
  }
}
