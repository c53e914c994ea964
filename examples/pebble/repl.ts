// Each line is compiled to a module of its own, which the JIT links to those before it.
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { IrsmithError, Module } from "irsmith";
import { type CType, c, importC } from "irsmith/c";
import { defaultTarget, type Jit, type JitOptions, jit } from "irsmith/run";
import { compile } from "./compile.ts";
import { ExpressionEmitter } from "./expressions.ts";
import { Parser } from "./parser.ts";
import { Program } from "./program.ts";
import type { Expression } from "./syntax.ts";

const FILE = "<input>";

/** A module whose function `evaluate` gives the value of an expression. */
function compileExpression(program: Program, expression: Expression): Module {
  // A function needs its result's type first, and Pebble learns types only by generating code: hence a dry run.
  let type: CType = c.void;
  const scratch = new Module(FILE, { target: program.target });
  scratch.define("probe", {}, (b) => {
    type = new ExpressionEmitter(b, importC(scratch), program).expression(expression).type;
  });

  const module = new Module(FILE, { target: program.target });
  const libc = importC(module);
  libc.define("evaluate", c.function(type, []), (b) => {
    const emitter = new ExpressionEmitter(b, libc, program);
    const result = emitter.expression(expression);
    // C's output is buffered apart from Node's.
    libc.call(b, libc.declare("fflush", "int (void *)"), [null]);
    if (type.kind !== "void") libc.ret(b, emitter.toC(result));
  });
  return module;
}

export async function repl(engine: JitOptions["engine"]): Promise<void> {
  const program = new Program(defaultTarget({ engine }));
  const uses: Jit[] = [];

  async function evaluate(line: string): Promise<void> {
    const parser = new Parser(line, FILE);
    if (parser.startsDeclaration) {
      const declarations = parser.program();
      uses.push(await program.atomically(() => jit(compile(program, declarations, FILE), { engine, uses })));
      return;
    }
    const compiled = await jit(compileExpression(program, parser.wholeExpression()), { engine, uses });
    const value = compiled.functions.evaluate();
    if (value !== undefined) console.log(inspect(value).replace(/\b(\d+)n\b/g, "$1"));
    compiled.dispose();
  }

  const lines = createInterface({ input: process.stdin, output: process.stdin.isTTY ? process.stdout : undefined });
  lines.prompt();
  for await (const line of lines) {
    try {
      if (line.trim() !== "") await evaluate(line);
    } catch (error) {
      if (!(error instanceof IrsmithError)) throw error;
      console.error(error.message);
    }
    if (process.stdin.isTTY) lines.prompt();
  }
}
