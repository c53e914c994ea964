// Declarations, functions and closures. expressions.ts emits the code inside them.
import {
  type Builder,
  DebugInfo,
  type IRFunction,
  i32,
  Module,
  ptr,
  structType,
  type Target,
  type Type,
  type Value,
  type Variable,
} from "irsmith";
import { ExpressionEmitter } from "./expressions.ts";
import { fail } from "./lexer.ts";
import type { Declaration, FunctionSyntax } from "./syntax.ts";
import { CLOSURE, type FlintType, type Signature, Types } from "./types.ts";

/** A value with its type in the source. */
export interface Typed {
  readonly type: FlintType;
  readonly value: Value;
}

/** The variables in sight, innermost first. A list never changes, so a `defer` sees the names of its own place. */
export interface Names {
  readonly name: string;
  readonly type: FlintType;
  readonly variable: Variable;
  readonly outer: Names | undefined;
}

/** A function or generator of the top level. */
export interface Routine extends Signature {
  readonly fn: IRFunction;
  readonly isGenerator: boolean;
}

/** The variables of the functions around a closure. */
export interface Enclosing {
  typeOf(name: string): FlintType | undefined;
  /** Emits code that reads one that `typeOf` knows. */
  read(name: string): Value;
}

const NOTHING: Enclosing = { typeOf: () => undefined, read: () => ptr.poison() };
const NEVER_THROWS = { function: { nounwind: true } };

export function lookUp(names: Names | undefined, name: string): Names | undefined {
  let found = names;
  while (found !== undefined && found.name !== name) found = found.outer;
  return found;
}

export class Compiler {
  readonly module: Module;
  readonly debug: DebugInfo;
  readonly types: Types;
  readonly routines = new Map<string, Routine>();

  constructor(file: string, target: Target) {
    this.module = new Module(file, { target });
    // With Rust's syntax, gdb prints a tagged union as Some(42).
    this.debug = new DebugInfo(this.module, { language: "Rust", directory: process.cwd(), producer: "Flint" });
    this.types = new Types(this.debug);
  }

  compile(declarations: readonly Declaration[]): Module {
    for (const declaration of declarations) if (declaration.kind === "enum") this.types.declareEnum(declaration);
    const functions = declarations.filter((declaration) => declaration.kind !== "enum");
    const routines = functions.map((syntax) => {
      const { token, kind } = syntax;
      if (this.routines.has(token.text)) fail(token, `${token.text} is declared already`);
      const routine = this.declare(`flint.${token.text}`, syntax, kind === "gen");
      this.routines.set(token.text, routine);
      return routine;
    });
    for (const [index, syntax] of functions.entries()) this.define(routines[index], syntax, () => NOTHING);
    this.defineEntry(functions.find(({ token }) => token.text === "main"));
    return this.module;
  }

  /** Every function takes an environment last, so any of them can be used as a closure. */
  private declare(symbol: string, syntax: FunctionSyntax, isGenerator: boolean): Routine {
    const params = syntax.params.map((param) => this.types.resolve(param.type));
    const returns = this.types.resolve(syntax.returns);
    const fn = this.module.declare(this.module.uniqueName(symbol), {
      returns: isGenerator ? ptr : returns.ir,
      params: [...params.map((type) => type.ir), ptr],
      linkage: "internal",
    });
    return { fn, params, returns, isGenerator };
  }

  private define(
    routine: Routine,
    { token, params, body, end }: FunctionSyntax,
    enclosing: (b: Builder) => Enclosing,
  ): void {
    const { debug } = this;
    this.module.define(routine.fn, (b, ...args) => {
      debug.function(b, {
        name: token.text === "fn" ? "closure" : token.text,
        line: token.line,
        returns: routine.isGenerator ? debug.pointerType() : routine.returns.debug,
        params: params.map(({ name }, index) => ({ name: name.text, type: routine.params[index].debug })),
      });
      let names: Names | undefined;
      for (const [index, { name }] of params.entries()) {
        names = { name: name.text, type: routine.params[index], variable: b.variable(args[index]), outer: names };
        debug.parameter(b, name.text, names.variable);
      }
      const emitter = new ExpressionEmitter(this, b, routine, enclosing(b));
      if (routine.isGenerator) b.generator(routine.returns.ir, () => emitter.emit(body, names));
      else {
        const result = emitter.valueOf(body, names, routine.returns);
        debug.at(b, end);
        b.ret(result);
      }
    });
  }

  /**
   * A closure copies the variables that it uses into an environment on the heap. They are found while its body is
   * emitted: each new one is the next field, so the fields before it keep their places.
   */
  closure(b: Builder, syntax: FunctionSyntax, outer: Enclosing): Typed {
    const routine = this.declare(`${b.function.name}.closure`, syntax, false);
    const captured: string[] = [];
    const layout = (): Type[] => captured.map((name) => outer.typeOf(name)?.ir as Type);
    this.define(routine, syntax, (inner) => ({
      typeOf: outer.typeOf,
      read(name) {
        if (!captured.includes(name)) captured.push(name);
        const [fields, index] = [layout(), captured.indexOf(name)];
        const environment = routine.fn.params[routine.params.length];
        return inner.load(fields[index], inner.structGep(structType(fields), environment, index));
      },
    }));

    const { dataLayout } = this.module;
    const [type, size] = [structType(layout()), dataLayout.indexType()];
    const malloc = this.module.getOrDeclare("malloc", { returns: ptr, params: [size], attributes: NEVER_THROWS });
    const environment = b.call(malloc, [dataLayout.sizeOf(type)]);
    b.store(b.aggregate(type, captured.map(outer.read)), environment);
    return { type: this.types.closure(routine), value: b.aggregate(CLOSURE, [routine.fn, environment]) };
  }

  printf(b: Builder, format: string, args: readonly Value[]): void {
    const signature = { returns: i32, params: [ptr], variadic: true, attributes: NEVER_THROWS };
    b.call(this.module.getOrDeclare("printf", signature), [b.cString(format), ...args]);
  }

  /** C's `main`, which reports an exception that nothing caught. */
  private defineEntry(syntax: FunctionSyntax | undefined): void {
    const main = this.routines.get("main");
    if (syntax === undefined || main === undefined) return;
    if (main.isGenerator || main.params.length > 0) fail(syntax.token, "main must be a function with no parameters");
    this.module.define("main", { returns: i32 }, (b) => {
      b.try(
        () => b.call(main.fn, [ptr.null()]),
        (message) => {
          this.printf(b, "uncaught exception: %s\n", [message]);
          b.ret(1);
        },
      );
      b.ret(0);
    });
  }
}
