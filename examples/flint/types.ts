// Flint's types, each with its IR type and its description for a debugger.
import { type DebugInfo, type DebugType, i1, i8, i64, ptr, structType, TaggedUnion, type Type } from "irsmith";
import { fail } from "./lexer.ts";
import type { Declaration, Token, TypeSyntax } from "./syntax.ts";

export interface Signature {
  readonly params: readonly FlintType[];
  readonly returns: FlintType;
}

/** Equal types are the same object. */
export interface FlintType {
  readonly name: string;
  readonly ir: Type;
  readonly debug: DebugType;
  /** Of a closure. */
  readonly signature?: Signature;
  /** Of an enum. */
  readonly union?: TaggedUnion;
}

export interface Variant {
  readonly type: FlintType;
  readonly union: TaggedUnion;
  readonly fields: readonly FlintType[];
}

/** A closure is its code, and the environment that the code takes as its last argument. */
export const CLOSURE = structType([ptr, ptr]);
export const UNIT = structType([]);

export class Types {
  readonly int: FlintType;
  readonly bool: FlintType;
  readonly string: FlintType;
  readonly unit: FlintType;
  /** The type of an expression that leaves, such as `return`. It fits wherever a value is needed. */
  readonly never: FlintType;
  readonly variants = new Map<string, Variant>();
  private readonly debug: DebugInfo;
  private readonly byName = new Map<string, FlintType>();

  constructor(debug: DebugInfo) {
    this.debug = debug;
    const character = debug.basicType("u8", i8, { encoding: "unsigned_char" });
    this.int = this.add({ name: "int", ir: i64, debug: debug.basicType("int", i64) });
    this.bool = this.add({ name: "bool", ir: i1, debug: debug.basicType("bool", i1) });
    this.string = this.add({ name: "string", ir: ptr, debug: debug.pointerType(character) });
    this.unit = this.add({ name: "unit", ir: UNIT, debug: debug.structType("()", []) });
    this.never = { ...this.unit, name: "never" };
  }

  private add(type: FlintType): FlintType {
    this.byName.set(type.name, type);
    return type;
  }

  resolve(syntax: TypeSyntax | undefined): FlintType {
    if (syntax === undefined) return this.unit;
    if (syntax.kind === "fn")
      return this.closure({
        params: syntax.params.map((it) => this.resolve(it)),
        returns: this.resolve(syntax.returns),
      });
    return this.byName.get(syntax.token.text) ?? fail(syntax.token, `there is no type ${syntax.token.text}`);
  }

  closure(signature: Signature): FlintType {
    const name = `fn(${signature.params.map((type) => type.name).join(", ")}): ${signature.returns.name}`;
    const fields = { code: this.debug.pointerType(), environment: this.debug.pointerType() };
    return (
      this.byName.get(name) ??
      this.add({ name, ir: CLOSURE, debug: this.debug.structType("closure", fields), signature })
    );
  }

  declareEnum({ token, variants }: Declaration & { kind: "enum" }): void {
    if (this.byName.has(token.text)) fail(token, `${token.text} is declared already`);
    if (variants.length === 0) fail(token, "an enum needs a variant");
    const fields = variants.map((variant) => variant.fields.map((field) => this.resolve(field)));
    const byVariant = <T>(part: (type: FlintType) => T): Record<string, T[]> =>
      Object.fromEntries(variants.map(({ name }, index) => [name.text, fields[index].map(part)]));
    const union = new TaggedUnion(
      this.debug.module,
      token.text,
      byVariant((type) => type.ir),
    );
    const debugFields = byVariant((type) => type.debug);
    const debug = this.debug.taggedUnionType(token.text, union, debugFields, { line: token.line });
    const type = this.add({ name: token.text, ir: union.type, debug, union });
    for (const [index, { name }] of variants.entries()) {
      if (this.variants.has(name.text)) fail(name, `${name.text} is declared already`);
      this.variants.set(name.text, { type, union, fields: fields[index] });
    }
  }

  /** The type of a value that comes from one of several arms. */
  common(token: Token, types: readonly FlintType[]): FlintType {
    const [first = this.never, ...others] = types.filter((type) => type !== this.never);
    const odd = others.find((type) => type !== first);
    return odd === undefined ? first : fail(token, `one arm gives ${first.name}, and another ${odd.name}`);
  }
}
