// The code generator for expressions.
import { type Builder, double, i1, i64, type Value } from "irsmith";
import { type CInput, type CLibrary, type CObject, type CType, type CValue, c } from "irsmith/c";
import { fail, unquote } from "./lexer.ts";
import { FLOAT, INT, nameOf, type Program, pebbleType } from "./program.ts";
import type { Expression, Token } from "./syntax.ts";

/** A scalar in a register, or a struct in memory. */
export type Typed =
  | { readonly type: CType; readonly value: Value; readonly object?: undefined }
  | { readonly type: CType; readonly value?: undefined; readonly object: CObject };

const ARITHMETIC = {
  "+": ["add", "fadd"],
  "-": ["sub", "fsub"],
  "*": ["mul", "fmul"],
  "/": ["sdiv", "fdiv"],
  "%": ["srem", "frem"],
} as const;
const COMPARISONS = {
  "==": ["eq", "oeq"],
  "!=": ["ne", "une"],
  "<": ["slt", "olt"],
  "<=": ["sle", "ole"],
  ">": ["sgt", "ogt"],
  ">=": ["sge", "oge"],
} as const;

export class ExpressionEmitter {
  protected readonly b: Builder;
  protected readonly libc: CLibrary;
  protected variables = new Map<string, CObject>();
  private readonly program: Program;

  constructor(b: Builder, libc: CLibrary, program: Program) {
    this.b = b;
    this.libc = libc;
    this.program = program;
  }

  expression(node: Expression): Typed {
    switch (node.kind) {
      case "literal":
        return this.literal(node.token);
      case "name":
      case "field": {
        const place = this.place(node);
        return this.fromC(place.type, place.get());
      }
      case "unary":
        return this.unary(node.token, node.operand);
      case "binary":
        return this.binary(node.token, node.left, node.right);
      case "call":
        return this.call(node.token, node.args);
    }
  }

  /** The object that a variable or a field names. */
  protected place(node: Expression): CObject {
    const { token } = node;
    if (node.kind === "name")
      return this.variables.get(token.text) ?? fail(token, `there is no variable ${token.text}`);
    if (node.kind !== "field") fail(token, "only a variable or a field can be assigned to");
    const { type, object } = this.expression(node.owner);
    const hasField = type.kind === "struct" && type.definition.fields?.some(({ name }) => name === token.text);
    return object && hasField ? object.at(token.text) : fail(token, `${nameOf(type)} has no field ${token.text}`);
  }

  protected scalar(node: Expression, wanted: CType): Value {
    return this.expect(node, wanted).value ?? fail(node.token, `${nameOf(wanted)} is not a number`);
  }

  protected expect(node: Expression, wanted: CType): Typed {
    const typed = this.expression(node);
    if (nameOf(typed.type) === nameOf(wanted)) return typed;
    return fail(node.token, `expected ${nameOf(wanted)}, but this is ${nameOf(typed.type)}`);
  }

  /** A value with its C type, which lets irsmith convert it for a narrower parameter or field as C would. */
  toC({ type, value, object }: Typed): CInput {
    return object ?? this.libc.as(type, value);
  }

  private fromC(type: CType, value: CValue): Typed {
    const wide = pebbleType(type);
    if (wide === INT) return { type: INT, value: this.libc.convert(this.b, INT, this.libc.as(type, value)) };
    if (wide === FLOAT) return { type: FLOAT, value: this.b.floatCast(value, double) };
    return type.kind === "struct" ? { type, object: value } : { type, value };
  }

  private literal(token: Token): Typed {
    if (token.kind === "float") return { type: FLOAT, value: double.const(token.text) };
    if (token.kind === "string") return { type: c.string, value: this.b.cString(unquote(token)) };
    if (token.kind === "name") return { type: c.bool, value: i1.const(token.text === "true") };
    const number = BigInt(token.kind === "char" ? unquote(token).charCodeAt(0) : token.text);
    return number < 2n ** 63n ? { type: INT, value: i64.const(number) } : fail(token, "this number is too large");
  }

  private number(node: Expression): { type: CType; value: Value } {
    const { type, value } = this.expression(node);
    return value && (type === INT || type === FLOAT)
      ? { type, value }
      : fail(node.token, `${nameOf(type)} is not a number`);
  }

  private unary(token: Token, operand: Expression): Typed {
    const { b } = this;
    if (token.text === "!") return { type: c.bool, value: b.not(this.scalar(operand, c.bool)) };
    const { type, value } = this.number(operand);
    return { type, value: type === INT ? b.neg(value) : b.fneg(value) };
  }

  private binary({ text }: Token, leftNode: Expression, rightNode: Expression): Typed {
    const { b } = this;
    if (text === "&&" || text === "||") {
      const left = this.scalar(leftNode, c.bool);
      const right = (): Value => this.scalar(rightNode, c.bool);
      return { type: c.bool, value: text === "&&" ? b.logicalAnd(left, right) : b.logicalOr(left, right) };
    }
    const { type, value: left } = this.number(leftNode);
    const right = this.scalar(rightNode, type);
    if (text in ARITHMETIC) {
      const [onInts, onFloats] = ARITHMETIC[text as keyof typeof ARITHMETIC];
      return { type, value: type === INT ? b[onInts](left, right) : b[onFloats](left, right) };
    }
    const [onInts, onFloats] = COMPARISONS[text as keyof typeof COMPARISONS];
    return { type: c.bool, value: type === INT ? b.icmp(onInts, left, right) : b.fcmp(onFloats, left, right) };
  }

  private call(token: Token, args: readonly Expression[]): Typed {
    const { b, libc } = this;
    const made = this.program.types.get(token.text);
    if (made !== undefined) return this.construct(token, made, args);
    const callee = this.program.functions.get(token.text) ?? fail(token, `there is no function ${token.text}`);
    const values = this.arguments(token, callee.params, args, callee.variadic);
    return this.fromC(callee.returns, libc.call(b, libc.declare(token.text, callee), values));
  }

  /** `int(x)` and `float(n)` convert, and `Point(1, 2)` makes a struct. */
  private construct(token: Token, type: CType, args: readonly Expression[]): Typed {
    const { b } = this;
    if (type.kind === "struct")
      return {
        type,
        object: this.libc.alloca(b, type, this.arguments(token, type.definition.fields ?? [], args, false)),
      };
    if (args.length !== 1 || (type !== INT && type !== FLOAT)) fail(token, "only int(x) and float(n) convert");
    return {
      type,
      value: type === INT ? b.fptosi(this.scalar(args[0], FLOAT), i64) : b.sitofp(this.scalar(args[0], INT), double),
    };
  }

  private arguments(
    token: Token,
    wanted: readonly { type: CType }[],
    args: readonly Expression[],
    variadic: boolean,
  ): CInput[] {
    if (args.length < wanted.length || (args.length > wanted.length && !variadic)) {
      fail(token, `${token.text} takes ${wanted.length} arguments, but was given ${args.length}`);
    }
    return args.map((node, index) =>
      this.toC(index < wanted.length ? this.expect(node, wanted[index].type) : this.expression(node)),
    );
  }
}
