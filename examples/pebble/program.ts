// The names that a program declares. Pebble's types are C's, so its structs and functions can cross to C as they are.
import type { Target } from "irsmith";
import { type CFunctionType, type CType, c, parseC, spell } from "irsmith/c";
import { fail } from "./lexer.ts";
import type { Declaration, Token, TypedName } from "./syntax.ts";

export const INT = c.int64_t;
export const FLOAT = c.double;

/** The Pebble type of a value of a C type: every integer is an `int`, and every floating type a `float`. */
export function pebbleType(type: CType): CType {
  if (type.kind === "integer" || type.kind === "enum") return INT;
  return type.kind === "float" ? FLOAT : type;
}

export function nameOf(type: CType): string {
  const names: Partial<Record<CType["kind"], string>> = {
    integer: "int",
    enum: "int",
    float: "float",
    bool: "bool",
    pointer: "string",
  };
  return names[type.kind] ?? spell(type);
}

export class Program {
  readonly target: Target;
  types = new Map<string, CType>(Object.entries({ int: INT, float: FLOAT, bool: c.bool, string: c.string }));
  functions = new Map<string, CFunctionType>();

  constructor(target: Target) {
    this.target = target;
  }

  declare(declaration: Declaration): void {
    const { token } = declaration;
    if (declaration.kind === "extern") this.declareC(token);
    else if (this.types.has(token.text) || this.functions.has(token.text))
      fail(token, `${token.text} is declared already`);
    else if (declaration.kind === "struct")
      this.types.set(token.text, c.struct(token.text, this.typesOf(declaration.fields)));
    else {
      const returns = declaration.returns === undefined ? c.void : this.type(declaration.returns);
      this.functions.set(
        token.text,
        c.function(token.text === "main" ? c.int : returns, this.typesOf(declaration.params)),
      );
    }
  }

  /** Runs `attempt`, and forgets what it declared if it fails. */
  async atomically<T>(attempt: () => Promise<T>): Promise<T> {
    const [types, functions] = [new Map(this.types), new Map(this.functions)];
    try {
      return await attempt();
    } catch (error) {
      this.types = types;
      this.functions = functions;
      throw error;
    }
  }

  private declareC({ text, file, line }: Token): void {
    // The line marker makes errors in the C point into the Pebble file.
    const source = `# ${line} ${JSON.stringify(file)}\n${text.slice(text.indexOf("{") + 1, -1)}`;
    const header = parseC(source, { target: this.target });
    for (const [name, type] of header.typedefs) this.types.set(name, pebbleType(type));
    for (const [name, { type }] of header.functions) this.functions.set(name, type);
  }

  private type(token: Token): CType {
    return this.types.get(token.text) ?? fail(token, `there is no type ${token.text}`);
  }

  private typesOf(names: readonly TypedName[]): Record<string, CType> {
    return Object.fromEntries(names.map(({ name, type }) => [name.text, this.type(type)]));
  }
}
