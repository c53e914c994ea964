// The constant that a global object starts as. What the user gives is checked as it is for `alloca`, and then written
// as a C initialiser, so that the C code generator lays out its unions, bit-fields and padding.
import { refuse, targetOf, withoutAtomic } from "../abi/emit/memory.ts";
import type { Builder } from "../build/builder.ts";
import { c } from "../c/constructors.ts";
import type { ParsedHeader } from "../c/parse/parsed-header.ts";
import type { CType } from "../c/types.ts";
import { charactersOf, initializerNamed, membersGiven } from "../interop/objects/initializers.ts";
import {
  CInitializer,
  type CInput,
  CTypedValue,
  checkBitFieldInput,
  isObjectType,
  named,
  type Subject,
  toScalar,
} from "../interop/objects/inputs.ts";
import { CObject } from "../interop/objects/object.ts";
import { Constant, Value } from "../ir/value.ts";
import type { Binding, CodeGenerator } from "./codegen/index.ts";

/** `b` has no position, so it gives only constants. An array with no length gets that of its first value. */
export function constantObject(
  b: Builder,
  header: ParsedHeader,
  generator: CodeGenerator,
  written: CType,
  input: CInput,
): { type: CType; value: Constant } {
  const type = withLength(b, written, input);
  const writer = new InitializerWriter(b);
  const text = writer.write(type, input, "global: the first value");
  return generator.constantInitializer(type, header.expandInitializer(text, 0), writer.bindings);
}

function withLength(b: Builder, type: CType, input: CInput): CType {
  if (type.kind !== "array" || type.length !== undefined) return type;
  const characters = charactersOf(input, type, targetOf(b));
  const length = characters ? characters.length + 1 : Array.isArray(input) ? input.length : undefined;
  return { ...type, length };
}

class InitializerWriter {
  readonly bindings = new Map<string, Binding>();
  private readonly b: Builder;

  constructor(b: Builder) {
    this.b = b;
  }

  write(written: CType, given: CInput, subject: Subject): string {
    const { b } = this;
    const type = withoutAtomic(written);
    const input = initializerNamed(b, given, type) ?? given;
    if (input instanceof CInitializer) return input.toText(b, this.bindings);
    const isRunTime = input instanceof Value ? !(input instanceof Constant) : input instanceof CObject;
    if (isRunTime || typeof input === "function") refuse(b, `${named(subject)} must be a constant`);
    if (input instanceof CTypedValue && isObjectType(type)) return this.write(type, input.input, subject);
    if (type.kind === "vector" && Array.isArray(input))
      return this.write(c.array(type.element, type.length), input, subject);
    if (!isObjectType(type)) return this.bind({ type, value: toScalar(b, input, type, subject) });

    const members = membersGiven(b, input, type, subject).map((member) => {
      const last = member.route.steps[member.route.steps.length - 1];
      if (last.kind === "bit-field")
        checkBitFieldInput(b, member.input, last.type, last.field.bits ?? 0, member.subject);
      const value = this.write(last.type, member.input, member.subject);
      const designator = member.route.words.map((word) => (word.startsWith("[") ? word : `.${word}`)).join("");
      return { designator, value };
    });
    if (type.kind !== "complex")
      return `{ ${members.map(({ designator, value }) => `${designator} = ${value}`).join(", ")} }`;
    const part = (name: string) => members.find(({ designator }) => designator === name)?.value ?? "0";
    return `{ ${part(".real")}, ${part(".imag")} }`;
  }

  private bind(binding: Binding): string {
    const name = `__argument${this.bindings.size + 1}`;
    this.bindings.set(name, binding);
    return name;
  }
}
