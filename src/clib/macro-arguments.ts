// Turns the arguments that a user gives a macro into C. A value is bound to a name, so that however often the macro
// mentions it, it is evaluated once. A number, a string or a type goes in as text.
import { refuse, targetOf, withoutAtomic } from "../abi/emit/memory.ts";
import { valueType } from "../abi/ir-types.ts";
import type { Builder } from "../build/builder.ts";
import { c, checkCType, qualify } from "../c/constructors.ts";
import type { ParsedHeader } from "../c/parse/parsed-header.ts";
import { type CParameter, type CType, isRecord } from "../c/types.ts";
import { CWriteBack } from "../interop/functions/arc.ts";
import type { CArgument } from "../interop/functions/call.ts";
import { toPlace } from "../interop/objects/initializers.ts";
import { type CInput, CTypedValue, isObjectType, toScalar, typeOfExtra, usedBy } from "../interop/objects/inputs.ts";
import { knownTypeOf } from "../interop/objects/known-types.ts";
import { CObject } from "../interop/objects/object.ts";
import { ptr } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import { encodeText } from "../support/text.ts";
import type { Binding } from "./codegen/index.ts";

/** An argument of a macro: anything that a function accepts, or a type. */
export type CMacroArgument = CArgument | CType;

/** An argument as C. */
export interface BoundArgument {
  readonly text: string;
  /** For a string that could also be a type, a member or another name: that text, with no quotes. */
  readonly unquoted?: string;
}

/** A name, a member's path or a type, roughly. The parser has the last word. */
const LOOKS_LIKE_CODE = /^[A-Za-z_][\w\s*.[\](),]*$/;

/** Not `void *`, since a macro could add to that, or take the size of what it points to, and be wrong with no error. */
export const UNKNOWN_POINTEE = "unknown_pointee";
const UNTYPED_POINTER = c.pointer(c.struct(UNKNOWN_POINTEE));

function stringLiteral(text: string): string {
  const spell = (byte: number) => {
    const isPlain = byte >= 32 && byte < 127 && byte !== 34 && byte !== 92;
    return isPlain ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, "0")}`;
  };
  // Whole characters stay as they are, for a macro that makes the string wide.
  return `"${text.replace(/[^ -~\u{a0}-\u{d7ff}\u{e000}-\u{10ffff}]|["\\]/gu, (part) => Array.from(encodeText(part), spell).join(""))}"`;
}

function numberLiteral(value: number | bigint): string {
  if (Number.isNaN(value)) return '__builtin_nan("")';
  if (value < 0 || Object.is(value, -0)) return `(-${Object.is(value, -0) ? "0.0" : numberLiteral(-value)})`;
  if (typeof value === "bigint") return value >> 63n === 0n ? String(value) : `${value}u`;
  if (value === Number.POSITIVE_INFINITY) return "__builtin_inf()";
  return Number.isSafeInteger(value) ? String(value) : value.toExponential();
}

export class MacroArguments {
  private readonly bindings: Map<string, Binding>;
  private readonly b: Builder;
  private readonly header: ParsedHeader;

  constructor(b: Builder, header: ParsedHeader, bindings: Map<string, Binding>) {
    this.bindings = bindings;
    this.b = b;
    this.header = header;
  }

  /** `param` is that of a function with the macro's name, which says what an argument with no C type is. */
  bind(arg: CMacroArgument, param: CParameter | undefined, subject: string): BoundArgument {
    const { b } = this;
    if (typeof arg === "number" || typeof arg === "bigint") return { text: numberLiteral(arg) };
    if (typeof arg === "boolean") return { text: arg ? "1" : "0" };
    if (arg === null) return { text: "((void *)0)" };
    if (typeof arg === "string")
      return { text: stringLiteral(arg), unquoted: LOOKS_LIKE_CODE.test(arg) ? arg : undefined };
    if (arg instanceof CWriteBack) refuse(b, `${subject} cannot be written back, because this is a macro`);
    if (arg instanceof CObject) return { text: this.name(this.object(usedBy(b, arg, subject))) };
    if (arg instanceof CTypedValue) return { text: this.name(this.typed(arg.type, arg, subject)) };
    if (arg instanceof Value) return this.value(arg, param, subject);
    if (isType(arg) && !(param && isRecord(param.type))) return { text: this.typeName(checkCType("call", arg)) };
    const input = arg as CInput;
    return { text: this.name(this.typed(param?.type ?? typeOfExtra(b, input, subject), input, subject)) };
  }

  private name(binding: Binding): string {
    const name = `__argument${this.bindings.size + 1}`;
    this.bindings.set(name, binding);
    return name;
  }

  /** A value that `get` gave must not be written to. */
  private object(object: CObject): CObject {
    if (!object.origin.readOnly) return object;
    return new CObject(this.b, qualify(object.type, { const: true }), object.place, object.bitRange, object.origin);
  }

  private typed(written: CType, input: CInput, subject: string): Binding {
    const { b } = this;
    const type = withoutAtomic(written);
    if (isObjectType(type)) return new CObject(b, type, toPlace(b, input, type, subject));
    return { type, value: toScalar(b, input, type, subject) };
  }

  private value(value: Value, param: CParameter | undefined, subject: string): BoundArgument {
    const { b } = this;
    const known = knownTypeOf(value);
    if (known) return { text: this.name({ type: known, value }) };
    const declared = param && withoutAtomic(param.type);
    if (declared && (isObjectType(declared) || valueType(declared, targetOf(b)) === value.type)) {
      return { text: this.name(this.typed(declared, value, subject)) };
    }
    const isUntyped = value.type === ptr && value.kind !== "zero";
    return { text: this.name({ type: isUntyped ? UNTYPED_POINTER : typeOfExtra(b, value, subject), value }) };
  }

  private typeName(type: CType): string {
    const { typedefName } = type;
    // By its name if it has one, since a macro may paste that to another.
    if (typedefName !== undefined && this.header.typedefs.get(typedefName) === type) return typedefName;
    return `__typeof__(*${this.name({ type: c.pointer(type), value: ptr.null() })})`;
  }
}

function isType(arg: object): arg is CType {
  return "kind" in arg && typeof arg.kind === "string";
}
