import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { type FunctionType, type PointerType, ptr, type Type } from "./types.ts";
import { type AnyType, Value } from "./value.ts";

/** Options of {@link inlineAsm}. */
export interface InlineAsmOptions {
  /** The code has side effects that its constraints do not show, so it is never removed or merged. */
  sideEffects?: boolean;
  /** The code needs the stack aligned as for a call. */
  alignStack?: boolean;
  /** Its syntax on x86. Defaults to `"att"`. */
  dialect?: "att" | "intel";
  /** The code may throw an exception. */
  unwind?: boolean;
}

/** Inline assembly, used as the callee of a call. */
export class InlineAsm<R extends Type = AnyType> extends Value<PointerType> {
  declare readonly type: PointerType;
  /** Its signature. */
  readonly functionType: FunctionType<R>;
  /** The code. */
  readonly code: string;
  /** LLVM's constraint string. */
  readonly constraints: string;
  /** Its options. */
  readonly options: Readonly<Required<InlineAsmOptions>>;

  /** @internal Checks nothing: see `inlineAsmViolation`. */
  constructor(type: FunctionType<R>, code: string, constraints: string, options: InlineAsmOptions) {
    super();
    const { sideEffects = false, alignStack = false, dialect = "att", unwind = false } = options;
    this.type = ptr;
    this.functionType = type;
    this.code = code;
    this.constraints = constraints;
    this.options = { sideEffects, alignStack, dialect, unwind };
  }

  get kind(): "asm" {
    return "asm";
  }
}

/** One entry of a constraint string (LangRef, "Inline Asm Constraint String"). */
export interface Constraint {
  readonly role: "output" | "input" | "label" | "clobber";
  /** It is passed by address, as an argument. */
  readonly indirect: boolean;
}

const CONSTRAINT =
  /^(?:(?<prefix>[=!])|(?<clobber>~)(?=\{))?(?<indirect>\*)?[&%]*(?:\{[^}]*\}|[^{&%*#])(?:\{[^}]*\}|[^{])*$/;

/** Splits a constraint string, or gives undefined if it is malformed. */
export function parseConstraints(text: string): Constraint[] | undefined {
  const constraints: Constraint[] = [];
  for (const entry of text === "" ? [] : text.split(",")) {
    const groups = CONSTRAINT.exec(entry)?.groups;
    if (groups === undefined || /^[=!~]$/.test(entry)) return undefined;
    const role = groups.clobber
      ? "clobber"
      : groups.prefix === "="
        ? "output"
        : groups.prefix === "!"
          ? "label"
          : "input";
    constraints.push({ role, indirect: groups.indirect !== undefined });
  }
  return constraints;
}

/** What is wrong between a signature and a constraint string, if anything. */
export function inlineAsmViolation(type: FunctionType, text: string): string | undefined {
  if (type.variadic) return "inline assembly cannot be variadic";
  const constraints = parseConstraints(text);
  if (constraints === undefined) return `the constraints "${text}" are malformed`;
  const roles = constraints.map(({ role }) => role[0]).join("");
  if (!/^o*[il]*c*$/.test(roles)) return "constraints must come in the order outputs, inputs and labels, clobbers";

  const results = constraints.filter(({ role, indirect }) => role === "output" && !indirect).length;
  const inputs = constraints.filter(({ role, indirect }) => role === "input" || (role === "output" && indirect)).length;
  const { returns, params } = type;
  const fields = returns.kind === "struct" ? returns.fields.length : undefined;
  const fits = results > 1 ? fields === results : fields === undefined && (returns.kind === "void") === (results === 0);
  if (!fits) return `the constraints have ${results} outputs, which does not fit the result type ${returns}`;
  if (inputs !== params.length)
    return `the constraints have ${inputs} inputs, but there are ${params.length} parameters`;
  return undefined;
}

/**
 * Creates inline assembly, to use as the callee of a call.
 * @example b.call(inlineAsm(functionType(i32, [i32]), "bswap $0", "=r,0"), [x])
 */
export function inlineAsm<R extends Type>(
  type: FunctionType<R>,
  code: string,
  constraints: string,
  options: InlineAsmOptions = {},
): InlineAsm<R> {
  checkOptions("inlineAsm", options, ["sideEffects", "alignStack", "dialect", "unwind"]);
  checkChoice("assembly dialect", options.dialect ?? "att", ["att", "intel"]);
  if (typeof code !== "string" || typeof constraints !== "string") {
    throw new UsageError("inlineAsm takes a function type, and then the code and the constraints as strings.");
  }
  const violation =
    type?.kind === "function" ? inlineAsmViolation(type, constraints) : "its type must come from functionType";
  if (violation !== undefined) throw new UsageError(`inlineAsm: ${violation}.`);
  return new InlineAsm(type, code, constraints, options);
}
