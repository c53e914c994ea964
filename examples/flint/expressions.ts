// The code of one function. Everything is an expression, `return` and `throw` included.
import { type Builder, functionType, type IntPredicate, i1, i64, ptr, type Value } from "irsmith";
import { type Compiler, type Enclosing, lookUp, type Names, type Routine, type Typed } from "./compile.ts";
import { fail } from "./lexer.ts";
import type { Expression, MatchArm, Token } from "./syntax.ts";
import { CLOSURE, type FlintType, type Types, UNIT } from "./types.ts";

type Node<Kind> = Expression & { kind: Kind };
type Scope = Names | undefined;

const ARITHMETIC: Record<string, "add" | "sub" | "mul" | "sdiv" | "srem"> = {
  "+": "add",
  "-": "sub",
  "*": "mul",
  "/": "sdiv",
  "%": "srem",
};
const COMPARISONS: Record<string, IntPredicate> = {
  "==": "eq",
  "!=": "ne",
  "<": "slt",
  "<=": "sle",
  ">": "sgt",
  ">=": "sge",
};

export class ExpressionEmitter {
  private readonly compiler: Compiler;
  private readonly types: Types;
  private readonly b: Builder;
  private readonly routine: Routine;
  private readonly enclosing: Enclosing;
  private readonly unit: Typed;
  private loops = 0;
  private isInDefer = false;

  constructor(compiler: Compiler, b: Builder, routine: Routine, enclosing: Enclosing) {
    this.compiler = compiler;
    this.types = compiler.types;
    this.b = b;
    this.routine = routine;
    this.enclosing = enclosing;
    this.unit = { type: this.types.unit, value: UNIT.zero() };
  }

  /** The value of an expression that must have some type. */
  valueOf(node: Expression, names: Scope, wanted: FlintType): Value {
    const { type, value } = this.emit(node, names);
    if (type === this.types.never) return this.b.never(wanted.ir);
    return type === wanted ? value : fail(node.token, `expected ${wanted.name}, but this is ${type.name}`);
  }

  emit(node: Expression, names: Scope): Typed {
    const { b, types, routine } = this;
    const { token } = node;
    this.compiler.debug.at(b, token);
    switch (node.kind) {
      case "literal":
        return this.literal(token);
      case "name": {
        const visible = this.visible(names);
        const type = visible.typeOf(token.text);
        return type === undefined ? this.global(token) : { type, value: visible.read(token.text) };
      }
      case "assign": {
        const local = lookUp(names, token.text) ?? fail(token, `${token.text} is no variable of this function`);
        local.variable.set(this.valueOf(node.value, names, local.type));
        return this.unit;
      }
      case "binary":
        return this.binary(node, names);
      case "call":
        return this.call(node, names);
      case "closure":
        return this.compiler.closure(b, node, this.visible(names));
      case "block":
        return this.compiler.debug.block(b, token, () => b.scope(() => this.block(node, names)));
      case "if":
        return this.if(node, names);
      case "match":
        return this.match(node, names);
      case "while":
        b.while(
          () => this.valueOf(node.condition, names, types.bool),
          () => this.loopBody(node.body, names),
        );
        return this.unit;
      case "for": {
        const generator = this.compiler.routines.get(node.generator.text);
        if (!generator?.isGenerator) return fail(node.generator, `${node.generator.text} is no generator`);
        const handle = b.call(generator.fn, [...this.arguments(token, node.args, generator.params, names), ptr.null()]);
        const type = generator.returns;
        b.forEach(handle, type.ir, (value) => this.loopBody(node.body, this.bind(token, { type, value }, names)));
        return this.unit;
      }
      case "try":
        b.try(
          () => this.emit(node.body, names),
          (value) => this.emit(node.handler, this.bind(node.name, { type: types.string, value }, names)),
        );
        return this.unit;
      case "yield":
        if (!routine.isGenerator || this.isInDefer) fail(token, "there is nothing to yield to here");
        b.yield(this.valueOf(node.value, names, routine.returns));
        return this.unit;
      case "throw":
        b.throw(this.valueOf(node.value, names, types.string));
        return this.left();
      case "return": {
        if (this.isInDefer) fail(token, "a defer cannot return");
        const type = routine.isGenerator ? types.unit : routine.returns;
        if (node.value === undefined && type !== types.unit) fail(token, `this must return ${type.name}`);
        const value = node.value ? this.valueOf(node.value, names, type) : this.unit.value;
        b.ret(routine.isGenerator ? undefined : value);
        return this.left();
      }
      case "break":
      case "continue":
        if (this.loops === 0) fail(token, `there is no loop to ${node.kind}`);
        b[node.kind]();
        return this.left();
    }
  }

  /** The result of an expression that has left. What follows it is built as usual, and never runs. */
  private left(): Typed {
    return { type: this.types.never, value: this.b.never() };
  }

  private literal(token: Token): Typed {
    const { kind, text } = token;
    if (kind === "string") return { type: this.types.string, value: this.b.cString(text.slice(1, -1)) };
    if (kind !== "int") return { type: this.types.bool, value: i1.const(text === "true") };
    if (BigInt(text) >= 2n ** 63n) fail(token, "this number is too large");
    return { type: this.types.int, value: i64.const(BigInt(text)) };
  }

  private bind(name: Token, { type, value }: Typed, outer: Scope): Names {
    const variable = this.b.variable(value, name.text);
    this.compiler.debug.local(this.b, name.text, type.debug, variable);
    return { name: name.text, type, variable, outer };
  }

  /** This function's variables, and behind them those that it can capture. */
  private visible(names: Scope): Enclosing {
    return {
      typeOf: (name) => lookUp(names, name)?.type ?? this.enclosing.typeOf(name),
      read: (name) => lookUp(names, name)?.variable.get() ?? this.enclosing.read(name),
    };
  }

  private global(name: Token): Typed {
    if (this.types.variants.has(name.text)) return this.construct(name, [], undefined);
    const routine = this.compiler.routines.get(name.text) ?? fail(name, `there is no ${name.text}`);
    if (routine.isGenerator) fail(name, "a generator can only be used by for");
    return { type: this.types.closure(routine), value: this.b.aggregate(CLOSURE, [routine.fn, ptr.null()]) };
  }

  private block({ statements, result }: Node<"block">, outer: Scope): Typed {
    let names = outer;
    let leaves = false;
    for (const { kind, token, value } of statements) {
      const here = names;
      if (kind === "defer") {
        this.compiler.debug.at(this.b, token);
        this.b.defer(() => this.deferred(value, here));
        continue;
      }
      const typed = this.emit(value, here);
      leaves ||= typed.type === this.types.never;
      if (kind === "let") names = this.bind(token, typed, here);
    }
    if (result !== undefined) return this.emit(result, names);
    return leaves ? this.left() : this.unit;
  }

  private deferred(node: Expression, names: Scope): void {
    const { loops, isInDefer } = this;
    [this.loops, this.isInDefer] = [0, true];
    this.emit(node, names);
    [this.loops, this.isInDefer] = [loops, isInDefer];
  }

  private loopBody(body: Expression, names: Scope): void {
    this.loops++;
    this.emit(body, names);
    this.loops--;
  }

  /** Emits one arm of an `if` or `match`, and notes its type in `seen`. */
  private arm(token: Token, seen: FlintType[], { type, value }: Typed): Value {
    seen.push(type);
    this.types.common(token, seen);
    return value;
  }

  private if({ token, condition, ifTrue, ifFalse }: Node<"if">, names: Scope): Typed {
    const seen: FlintType[] = [];
    const value = this.b.ifValue(
      this.valueOf(condition, names, this.types.bool),
      () => this.arm(token, seen, this.emit(ifTrue, names)),
      () => this.arm(token, seen, ifFalse ? this.emit(ifFalse, names) : this.unit),
    );
    return { type: this.types.common(token, seen), value };
  }

  private match({ token, subject, arms }: Node<"match">, names: Scope): Typed {
    const { type, value } = this.emit(subject, names);
    const union = type.union ?? fail(subject.token, `match needs an enum, but this is ${type.name}`);
    const seen: FlintType[] = [];
    const emitters = new Map<string, (...fields: Value[]) => Value>();
    for (const arm of arms) {
      if (emitters.has(arm.variant.text)) fail(arm.variant, `${arm.variant.text} is matched already`);
      const types = this.fieldsOf(arm, type);
      emitters.set(arm.variant.text, (...fields) => {
        let inner = names;
        for (const [index, name] of arm.names.entries())
          inner = this.bind(name, { type: types[index], value: fields[index] }, inner);
        return this.arm(token, seen, this.emit(arm.body, inner));
      });
    }
    const otherwise = emitters.get("_");
    emitters.delete("_");
    const missing = union.variants.find(({ name }) => !emitters.has(name));
    if (missing && !otherwise) fail(token, `there is no arm for ${missing.name}`);
    const result = union.matchValue(this.b, value, Object.fromEntries(emitters), otherwise);
    return { type: this.types.common(token, seen), value: result };
  }

  private fieldsOf({ variant, names }: MatchArm, type: FlintType): readonly FlintType[] {
    const known = variant.text === "_" ? { type, fields: [] } : this.types.variants.get(variant.text);
    if (known?.type !== type) return fail(variant, `${type.name} has no variant ${variant.text}`);
    if (names.length !== known.fields.length) fail(variant, `${variant.text} has ${known.fields.length} fields`);
    return known.fields;
  }

  private binary({ token, left, right }: Node<"binary">, names: Scope): Typed {
    const { b } = this;
    const { int, bool } = this.types;
    if (token.text === "&&" || token.text === "||") {
      const operation = token.text === "&&" ? "logicalAnd" : "logicalOr";
      return {
        type: bool,
        value: b[operation](this.valueOf(left, names, bool), () => this.valueOf(right, names, bool)),
      };
    }
    const [x, y] = [this.valueOf(left, names, int), this.valueOf(right, names, int)];
    if (token.text in COMPARISONS) return { type: bool, value: b.icmp(COMPARISONS[token.text], x, y) };
    if (token.text === "/" || token.text === "%")
      b.if(b.icmp("eq", y, 0), () => b.throw(b.cString("division by zero")));
    return { type: int, value: b[ARITHMETIC[token.text]](x, y) };
  }

  private arguments(token: Token, args: Expression[], params: readonly FlintType[], names: Scope): Value[] {
    if (args.length !== params.length) fail(token, `this takes ${params.length} arguments`);
    const values = args.map((argument, index) => this.valueOf(argument, names, params[index]));
    this.compiler.debug.at(this.b, token);
    return values;
  }

  private construct(name: Token, args: Expression[], names: Scope): Typed {
    const { type, union, fields } = this.types.variants.get(name.text) ?? fail(name, `there is no ${name.text}`);
    return { type, value: union.make(this.b, name.text, this.arguments(name, args, fields, names)) };
  }

  private call({ token, callee, args }: Node<"call">, names: Scope): Typed {
    const { b } = this;
    if (callee.kind === "name" && token.text === "print") return this.print(args, names);
    if (callee.kind === "name" && this.types.variants.has(token.text)) return this.construct(token, args, names);
    const closure = this.emit(callee, names);
    const { params, returns } = closure.type.signature ?? fail(token, `${closure.type.name} cannot be called`);
    const values = [...this.arguments(token, args, params, names), b.extractValue(closure.value, 1)];
    const type = functionType(returns.ir, [...params.map((param) => param.ir), ptr]);
    return { type: returns, value: b.call(b.extractValue(closure.value, 0), values, { type }) };
  }

  private print(args: Expression[], names: Scope): Typed {
    const { b, types } = this;
    const parts = args.map((argument): [format: string, value: Value] => {
      const { type, value } = this.emit(argument, names);
      if (type === types.int) return ["%lld", value];
      if (type === types.bool) return ["%s", b.select(value, b.cString("true"), b.cString("false"))];
      return type === types.string ? ["%s", value] : fail(argument.token, `${type.name} cannot be printed`);
    });
    const format = `${parts.map(([part]) => part).join(" ")}\n`;
    this.compiler.printf(
      b,
      format,
      parts.map(([, value]) => value),
    );
    return this.unit;
  }
}
