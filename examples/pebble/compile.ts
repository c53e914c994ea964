// The code generator for statements and functions.
import { type Builder, DebugInfo, Module } from "irsmith";
import {
  type CFunctionType,
  type CInput,
  type CLibrary,
  type CObject,
  type CType,
  c,
  debugTypeOf,
  importC,
} from "irsmith/c";
import { ExpressionEmitter } from "./expressions.ts";
import { fail } from "./lexer.ts";
import { INT, type Program } from "./program.ts";
import type { Declaration, Statement, Token } from "./syntax.ts";

type FunctionDeclaration = Extract<Declaration, { kind: "fn" }>;

class FunctionEmitter extends ExpressionEmitter {
  private readonly debug: DebugInfo;
  private returns: CType = c.void;
  private loopDepth = 0;

  constructor(b: Builder, libc: CLibrary, program: Program, debug: DebugInfo) {
    super(b, libc, program);
    this.debug = debug;
  }

  function({ token, params, body }: FunctionDeclaration, type: CFunctionType, args: readonly CInput[]): void {
    const { b, libc, debug } = this;
    this.returns = type.returns;
    debug.function(b, {
      line: token.line,
      returns: type.returns.kind === "void" ? undefined : debugTypeOf(debug, type.returns),
      params: Object.fromEntries(
        params.map(({ name }, index) => [name.text, debugTypeOf(debug, type.params[index].type)]),
      ),
    });
    for (const [index, { name }] of params.entries()) {
      debug.parameter(b, name.text, this.bind(name, type.params[index].type, args[index]));
    }
    this.statements(body);
    if (b.isTerminated || !b.isReachable) return;
    if (token.text === "main") libc.ret(b, 0);
    else if (type.returns.kind !== "void") fail(token, `${token.text} can end without returning a value`);
  }

  private bind(name: Token, type: CType, initial: CInput): CObject {
    const variable = this.libc.alloca(this.b, type, initial, { name: name.text });
    this.variables.set(name.text, variable);
    return variable;
  }

  private local(name: Token, type: CType, initial: CInput): void {
    this.debug.local(this.b, name.text, debugTypeOf(this.debug, type), this.bind(name, type, initial));
  }

  private statements(statements: readonly Statement[]): void {
    for (const statement of statements) {
      if (this.b.isTerminated) fail(statement.token, "this can never run");
      this.debug.at(this.b, statement.token.line, statement.token.column);
      this.statement(statement);
    }
  }

  /** Emits a block, whose variables end with it. */
  private scope({ line, column }: Token, emit: () => void): void {
    const outer = this.variables;
    this.variables = new Map(outer);
    this.debug.block(this.b, { line, column }, emit);
    this.variables = outer;
  }

  private block(token: Token, statements: readonly Statement[]): void {
    this.scope(token, () => this.statements(statements));
  }

  private statement(node: Statement): unknown {
    const { b, libc } = this;
    const { token } = node;
    switch (node.kind) {
      case "let": {
        const value = this.expression(node.value);
        if (value.type.kind === "void") fail(node.value.token, "this gives no value");
        return this.local(token, value.type, this.toC(value));
      }
      case "assign": {
        const place = this.place(node.target);
        return place.set(this.toC(this.expect(node.value, place.type)));
      }
      case "if":
        return b.if(
          this.scalar(node.condition, c.bool),
          () => this.block(token, node.body),
          () => this.block(token, node.otherwise),
        );
      case "while":
        return this.inLoop(() =>
          b.while(
            () => this.scalar(node.condition, c.bool),
            () => this.block(token, node.body),
          ),
        );
      case "for":
        return this.inLoop(() => this.countedLoop(node));
      case "break":
      case "continue":
        return this.loopDepth > 0 ? b[node.kind]() : fail(token, `${node.kind} must be in a loop`);
      case "return":
        if (node.value === undefined && this.returns.kind !== "void") fail(token, "this must return a value");
        return libc.ret(b, node.value && this.toC(this.expect(node.value, this.returns)));
      case "evaluate":
        return this.expression(node.value);
    }
  }

  private countedLoop({ token, start, end, body }: Extract<Statement, { kind: "for" }>): void {
    this.b.forRange(this.scalar(start, INT), this.scalar(end, INT), (counter) =>
      this.scope(token, () => {
        this.local(token, INT, counter);
        this.statements(body);
      }),
    );
  }

  private inLoop(emit: () => void): void {
    this.loopDepth++;
    emit();
    this.loopDepth--;
  }
}

/** Adds declarations to a program, and gives a module, with debug info, that defines their functions. */
export function compile(program: Program, declarations: readonly Declaration[], file: string): Module {
  const module = new Module(file, { target: program.target });
  const libc = importC(module);
  const debug = new DebugInfo(module, { directory: process.cwd(), producer: "Pebble" });
  for (const declaration of declarations) program.declare(declaration);
  for (const declaration of declarations) {
    if (declaration.kind !== "fn") continue;
    const name = declaration.token.text;
    const type = program.functions.get(name) as CFunctionType;
    libc.define(name, type, (b, ...args) =>
      new FunctionEmitter(b, libc, program, debug).function(declaration, type, args),
    );
  }
  return module;
}
