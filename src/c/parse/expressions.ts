// Reads expressions for their type and, where they are constant, their value. A header needs no more of them.
import { IrsmithError, SourceError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import { c } from "../constructors.ts";
import { alignOf, recordLayout, sizeOf } from "../layout.ts";
import { findMember } from "../members.ts";
import { resolveType, STANDARD_INTEGERS } from "../resolve.ts";
import { type CType, decay, isInteger, isRecord } from "../types.ts";
import { binary, commonType, convert, type Operand, truthOf, unary } from "./arithmetic.ts";
import { parseBuiltin, parseGeneric } from "./builtins.ts";
import { parseTypeName } from "./declarators.ts";
import { characterLiteral, numberLiteral, stringLiteral } from "./literals.ts";
import { type Parser, unsupportedType } from "./parser.ts";
import { startsType, undeclared } from "./specifiers.ts";

const BINARY_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];
const PRECEDENCE = new Map(BINARY_LEVELS.flatMap((level, index) => level.split(" ").map((text) => [text, index])));

const PREDEFINED_VALUES = new Map<string, Operand>([
  ["true", { type: c.bool, value: 1n }],
  ["false", { type: c.bool, value: 0n }],
  ["nullptr", { type: c.voidPointer, value: 0n }],
]);

/** Asks about a type's layout. A failure comes back as an error for whatever depends on the answer. */
export function measured<T>(p: Parser, offset: number, measure: () => T): T | SourceError {
  try {
    return measure();
  } catch (error) {
    if (!(error instanceof IrsmithError)) throw error;
    return error instanceof SourceError ? error : p.error(error.message, offset);
  }
}

/** An operand about which nothing is known. */
export function unknown(error: SourceError): Operand {
  return { type: unsupportedType("typeof(...)", error), error };
}

/** The operand that `compute` gives, or an unknown one if it needs the size of a type that has none. */
export function computed(p: Parser, offset: number, compute: () => Operand): Operand {
  const result = measured(p, offset, compute);
  return result instanceof SourceError ? unknown(result) : result;
}

/** An operand of type `size_t`. */
export function sizeOperand(p: Parser, offset: number, measure: () => number): Operand {
  const type = STANDARD_INTEGERS[p.target.dataModel.sizeType];
  const size = measured(p, offset, measure);
  return size instanceof SourceError ? { type, error: size } : { type, value: BigInt(size) };
}

/** Reads an integer constant expression, and gives its value or why it has none. */
export function parseInteger(p: Parser): bigint | SourceError {
  const { offset } = p;
  return integerOf(p, parseConditional(p), offset);
}

export function integerOf(p: Parser, { type, value, error }: Operand, offset: number): bigint | SourceError {
  if (typeof value === "bigint" && isInteger(type)) return value;
  return error ?? p.error("this is not an integer constant", offset);
}

/** Reads a plain string. */
export function parseString(p: Parser): Uint8Array {
  const bytes = p.token.kind === "string" ? parsePrimary(p).bytes : undefined;
  if (!bytes) throw p.expected("a string");
  return bytes;
}

export function parseExpression(p: Parser): Operand {
  let operand = parseConditional(p);
  while (p.accept(",")) operand = { type: decay(parseConditional(p).type) };
  return operand;
}

export function parseConditional(p: Parser): Operand {
  const { offset } = p;
  const condition = parseBinary(p, 0);
  if (!p.accept("?")) return condition;
  p.enter();
  const whenTrue = p.is(":") ? condition : parseExpression(p);
  p.expect(":");
  const whenFalse = parseConditional(p);
  p.leave();
  return computed(p, offset, () => {
    const pointer = decay(whenFalse.type).kind === "pointer" ? whenFalse : whenTrue;
    const type = commonType(whenTrue.type, whenFalse.type, p.target) ?? decay(pointer.type);
    const truth = truthOf(condition);
    if (truth === undefined) return { type, error: condition.error };
    return convert(truth ? whenTrue : whenFalse, type, p.target);
  });
}

function parseBinary(p: Parser, leastPrecedence: number): Operand {
  let result = parseUnary(p);
  for (;;) {
    const { offset } = p;
    const precedence = PRECEDENCE.get(p.token.text);
    if (precedence === undefined || precedence < leastPrecedence) return result;
    const operator = p.next().text;
    p.enter();
    const [left, right] = [result, parseBinary(p, precedence + 1)];
    p.leave();
    result = computed(p, offset, () => applyBinary(p, operator, left, right));
  }
}

function applyBinary(p: Parser, operator: string, left: Operand, right: Operand): Operand {
  const [first, second] = [asValue(left), asValue(right)];
  const [pointer, other] = first.type.kind === "pointer" ? [first, second] : [second, first];
  if (pointer.type.kind !== "pointer" || (operator !== "+" && operator !== "-")) {
    return binary(operator, first, second, p.target);
  }
  const { pointee } = pointer.type;
  const isDifference = other.type.kind === "pointer";
  const type = isDifference ? STANDARD_INTEGERS[p.target.dataModel.ptrdiffType] : pointer.type;
  if (typeof pointer.value !== "bigint" || typeof other.value !== "bigint") return { type };
  const stride = BigInt(pointee.kind === "void" ? 1 : sizeOf(pointee, p.target));
  if (isDifference) return { type, value: stride === 0n ? undefined : (pointer.value - other.value) / stride };
  return { type, value: pointer.value + (operator === "+" ? stride : -stride) * other.value };
}

/** An array or function as the pointer that it turns into. */
function asValue(operand: Operand): Operand {
  const type = decay(operand.type);
  return type === operand.type ? operand : { type, value: operand.address };
}

function dereference(p: Parser, operand: Operand, offset: number): Operand {
  const { type, value, error } = asValue(operand);
  if (type.kind !== "pointer") return unknown(error ?? p.error("this is not a pointer", offset));
  return { type: type.pointee, address: typeof value === "bigint" ? value : undefined };
}

function parseUnary(p: Parser): Operand {
  p.enter();
  const operand = parsePrefixed(p);
  p.leave();
  return operand;
}

function parsePrefixed(p: Parser): Operand {
  const { offset } = p;
  const { text } = p.token;
  if (text === "+" || text === "-" || text === "~" || text === "!") {
    p.next();
    const operand = parseUnary(p);
    return computed(p, offset, () => unary(text, operand, p.target));
  }
  if (p.accept("__extension__")) return parseUnary(p);
  if (p.accept("++") || p.accept("--")) return { type: parseUnary(p).type };
  if (p.accept("*")) return dereference(p, parseUnary(p), offset);
  if (p.accept("&")) {
    const { type, address, error } = parseUnary(p);
    return { type: { kind: "pointer", pointee: type }, value: address, error };
  }
  if (["sizeof", "_Alignof", "__alignof__"].includes(text) || (text === "alignof" && !p.scope.kindOf(text))) {
    return parseSizeOrAlignment(p);
  }
  if (text !== "(" || !startsType(p, 1)) return parsePostfix(p, parsePrimary(p));

  const type = parseTypeInParentheses(p);
  if (p.is("{")) {
    p.skip();
    return parsePostfix(p, { type });
  }
  const operand = asValue(parseUnary(p));
  return computed(p, offset, () => convert(operand, type, p.target));
}

function parseTypeInParentheses(p: Parser): CType {
  p.expect("(");
  const type = parseTypeName(p);
  p.expect(")");
  return type;
}

function parseSizeOrAlignment(p: Parser): Operand {
  const { offset } = p;
  const { text } = p.next();
  const isType = p.is("(") && startsType(p, 1);
  const { type, align }: Operand = isType ? { type: parseTypeInParentheses(p) } : parseUnary(p);
  if (isType && p.is("{")) p.skip();
  return sizeOperand(p, offset, () => {
    // GNU C gives these a size of 1.
    if (type.kind === "void" || (type.kind === "function" && text === "sizeof")) return 1;
    if (text === "sizeof") return sizeOf(type, p.target);
    return align ?? (text === "__alignof__" ? preferredAlign(p, type) : alignOf(type, p.target));
  });
}

/** The alignment of a variable, which on 32-bit x86 is higher than a member's for the 8-byte scalars. */
function preferredAlign(p: Parser, type: CType): number {
  let scalar = type;
  while (scalar.typedefAlign === undefined && (scalar.kind === "array" || scalar.kind === "complex")) {
    scalar = scalar.element;
  }
  const { kind } = resolveType(scalar, p.target);
  const isRaised = scalar.typedefAlign === undefined && (kind === "integer" || kind === "float");
  return Math.max(alignOf(type, p.target), isRaised && sizeOf(scalar, p.target) === 8 ? 8 : 1);
}

function parsePostfix(p: Parser, primary: Operand): Operand {
  let operand = primary;
  for (;;) {
    const { offset } = p;
    const base = operand;
    if (p.accept("[")) {
      const index = parseExpression(p);
      p.expect("]");
      operand = computed(p, offset, () => dereference(p, applyBinary(p, "+", base, index), offset));
    } else if (p.is(".") || p.is("->")) {
      const object = p.next().text === "." ? base : dereference(p, base, offset);
      const name = p.expectName("the name of a member");
      operand = computed(p, offset, () => member(p, object, name));
    } else if (p.is("(")) {
      p.skip();
      const callee = dereference(p, base, offset);
      operand =
        callee.type.kind === "function"
          ? { type: callee.type.returns }
          : unknown(callee.error ?? p.error("this is not a function", offset));
    } else if (p.accept("++") || p.accept("--")) {
      operand = { type: base.type };
    } else {
      return operand;
    }
  }
}

function member(p: Parser, object: Operand, name: string): Operand {
  const { type, offset, align, packed } = findMember(object.type, name, p.target);
  const record = resolveType(object.type, p.target);
  const isPacked = packed || (isRecord(record) && record.definition.packed);
  const limit = isRecord(record) ? recordLayout(record, p.target).align : 1;
  const wanted = Math.max(align ?? 1, isPacked ? 1 : preferredAlign(p, type));
  const address = object.address === undefined ? undefined : object.address + BigInt(offset);
  return { type, address, align: Math.min(wanted, limit, offset & -offset || limit) };
}

function parsePrimary(p: Parser): Operand {
  const { offset } = p;
  const { kind, text } = p.token;
  if (kind === "name") return parseName(p);
  if (kind === "string") {
    const spellings: string[] = [];
    while (p.token.kind === "string") spellings.push(p.next().text);
    return stringLiteral(spellings, p.target);
  }
  if (kind === "number" || kind === "character") {
    p.next();
    const operand = (kind === "number" ? numberLiteral : characterLiteral)(text, p.target);
    return (
      operand ?? unknown(p.error(`this ${kind} is malformed, too large, or of a kind that is not supported`, offset))
    );
  }
  if (p.accept("_Generic")) return parseGeneric(p);
  if (!p.is("(")) throw p.expected("an expression");
  if (p.peek().text === "{") {
    p.skip();
    return unknown(p.error("a statement expression is not supported", offset));
  }
  p.next();
  const operand = parseExpression(p);
  p.expect(")");
  return operand;
}

function parseName(p: Parser): Operand {
  const name = p.token.text;
  const operand = lookUp(p, name);
  const isBuiltin = p.peek().text === "(" && (name === "offsetof" || /^__(builtin|atomic|c11|sync)_/.test(name));
  if (!operand && !isBuiltin) {
    if (p.scope.typeNamed(name)) throw p.expected("an expression");
    const hint = p.scope.isSealed ? "" : didYouMean(name, p.scope.enumConstants.keys());
    throw undeclared(p, `'${name}' is not declared.${hint}`);
  }
  if (!operand) return parseBuiltin(p);
  p.next();
  return operand;
}

function lookUp(p: Parser, name: string): Operand | undefined {
  const { scope } = p;
  const parameter = p.parameterNamed(name);
  if (parameter) return { type: parameter };
  const error = scope.unknownConstants.get(name);
  if (error) return unknown(error);
  const variable = scope.variables.get(name);
  if (variable) return { ...scope.initialValues.get(name), type: variable.type, align: variable.align };
  const declared = scope.functions.get(name);
  return declared ? { type: declared.type } : (scope.enumConstants.get(name) ?? PREDEFINED_VALUES.get(name));
}
