// The grammar of expressions (C23 6.5). What each operator means for its operands' types is in ../check/.

import { SourceError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import { decodeText, encodeText } from "../../support/text.ts";
import { call } from "../check/calls.ts";
import { cast, concrete, condition, integer, placeholder, promote, rvalue, sizeType } from "../check/conversions.ts";
import {
  addressOf,
  alignOfType,
  complexPart,
  declaredAlign,
  dereference,
  member,
  sizeOfType,
  subscript,
} from "../check/objects.ts";
import {
  arithmetic,
  assignment,
  comparison,
  conditional,
  increment,
  logical,
  unary,
  update,
} from "../check/operators.ts";
import { callOverloaded } from "../check/overloads.ts";
import { c, qualify } from "../constructors.ts";
import { spell } from "../spell.ts";
import {
  type ArithmeticOperator,
  type ComparisonOperator,
  type Expression,
  hasVariableSize,
  localVariable,
} from "../syntax/tree.ts";
import { type CType, isInteger } from "../types.ts";
import type { Meaning } from "./block-scopes.ts";
import { variableOf } from "./bodies.ts";
import { implicitDeclaration, isBuiltinName, parseBuiltin } from "./builtins.ts";
import { NULLPTR } from "./compatible.ts";
import { plainConstant } from "./constants.ts";
import { parseTypeName } from "./declarators.ts";
import { VariableDeclaration } from "./entities.ts";
import { parseGeneric } from "./generic.ts";
import { parseInitializer } from "./initializers.ts";
import { parseCharacter, parseNumber, parseStrings } from "./literals.ts";
import { MAX_NESTING, type Parser } from "./parser.ts";
import { startsType, undeclared } from "./specifiers.ts";
import { parseStatementExpression } from "./statements.ts";

/** The operators between two operands, from the loosest to the tightest. Any other token has the precedence 0. */
const BINARY_LEVELS = [
  "= += -= *= /= %= &= |= ^= <<= >>=",
  "?",
  "||",
  "&&",
  "|",
  "^",
  "&",
  "== !=",
  "< > <= >=",
  "<< >>",
  "+ -",
  "* / %",
];
const PRECEDENCE = new Map(BINARY_LEVELS.flatMap((level, index) => level.split(" ").map((text) => [text, index + 1])));
const [ASSIGNMENT, CONDITIONAL, OR, AND, EQUALITY, RELATIONAL] = ["=", "?", "||", "&&", "==", "<"].map(
  (text) => PRECEDENCE.get(text) as number,
);
export const COMPLEX_PART = /^__(real|imag)(?:__)?$/;
const FUNCTION_NAMES = new Set(["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"]);

/** Reads a plain string. */
export function parseText(p: Parser): string {
  const { kind, text } = p.token;
  // The intrinsics' headers have one of these in the attributes of every function.
  const isAsWritten = kind === "string" && text[0] === '"' && !text.includes("\\") && p.peek(1).kind !== "string";
  if (isAsWritten) return p.next().text.slice(1, -1);
  const bytes = kind === "string" ? plainConstant(p, parseStrings(p)).bytes : undefined;
  if (!bytes) throw p.expected("a string");
  return decodeText(bytes);
}

export function parseExpression(p: Parser): Expression {
  const first = parseAssignment(p);
  if (p.token.text !== ",") return first;
  const effects = [rvalue(p, first)];
  while (p.accept(",")) effects.push(rvalue(p, parseAssignment(p)));
  const value = effects.pop() as Expression;
  return { kind: "comma", type: value.type, offset: first.offset, effects, value };
}

export function parseAssignment(p: Parser): Expression {
  const { chain } = p;
  p.chain = 0;
  const result = parseOperators(p, ASSIGNMENT);
  if (chain > p.chain) p.chain = chain;
  return result;
}

/** Reads an expression with no assignment or comma outside parentheses, as a constant expression is. */
export function parseTernary(p: Parser): Expression {
  return parseOperators(p, CONDITIONAL);
}

/** Reads operands, and the operators between them that bind at least so tightly. */
function parseOperators(p: Parser, leastPrecedence: number): Expression {
  let result = parseUnary(p);
  for (;;) {
    const { offset } = p;
    const operator = p.token.text;
    const precedence = operator === ")" || operator === ";" ? 0 : (PRECEDENCE.get(operator) ?? 0);
    if (precedence < leastPrecedence) return result;
    if (precedence === CONDITIONAL) {
      result = parseChoices(p, result);
      continue;
    }
    p.next();
    p.enter();
    // Assignments group from the right.
    const right = parseOperators(p, precedence === ASSIGNMENT ? precedence : precedence + 1);
    p.leave();
    result = applyOperator(p, operator, precedence, result, right, offset);
    if (result.kind !== "integer") p.lengthen(offset);
  }
}

function applyOperator(
  p: Parser,
  operator: string,
  precedence: number,
  a: Expression,
  b: Expression,
  offset: number,
): Expression {
  if (precedence === ASSIGNMENT) {
    return operator === "="
      ? assignment(p, a, b, offset)
      : update(p, operator.slice(0, -1) as ArithmeticOperator, a, b, offset);
  }
  if (precedence === OR || precedence === AND) return logical(p, operator as "&&" | "||", a, b, offset);
  const left = rvalue(p, a);
  const right = rvalue(p, b);
  if (precedence === EQUALITY || precedence === RELATIONAL)
    return comparison(p, operator as ComparisonOperator, left, right, offset);
  return arithmetic(p, operator as ArithmeticOperator, left, right, offset);
}

/** Reads `a ? b : c ? d : e` in a loop, since tables written that way are long. */
function parseChoices(p: Parser, first: Expression): Expression {
  const choices: { test: Expression; chosen: Expression | undefined; offset: number }[] = [];
  let result = first;
  for (let { offset } = p; p.accept("?"); offset = p.offset) {
    p.enter();
    choices.push({ test: result, chosen: p.is(":") ? undefined : parseExpression(p), offset });
    p.expect(":");
    result = parseOperators(p, OR);
    p.leave();
  }
  for (const { test, chosen, offset } of choices.reverse()) {
    result = chosen ? conditional(p, test, chosen, result, offset) : orElse(p, test, result, offset);
    if (result.kind !== "integer") p.lengthen(offset);
  }
  return result;
}

/** GNU's `a ?: b`, which evaluates `a` once. */
function orElse(p: Parser, test: Expression, otherwise: Expression, offset: number): Expression {
  const tested = condition(p, test);
  // The placeholder would hide that the value is a bit-field's, which decides how it is promoted.
  const value = isInteger(tested.type) ? promote(p, tested) : tested;
  if (value.kind === "integer") return conditional(p, value, value, otherwise, offset);
  const shared = placeholder(value.type, offset);
  const body = conditional(p, shared, shared, otherwise, offset);
  return { kind: "let", type: body.type, offset, placeholder: shared, value, body };
}

/** The operand of a prefix operator or a cast. */
function parseOperand(p: Parser): Expression {
  p.enter();
  const operand = parseUnary(p);
  p.leave();
  return operand;
}

function parseUnary(p: Parser): Expression {
  const { offset } = p;
  const { kind, text } = p.token;
  if (kind === "name") return parsePostfix(p, parseName(p));
  if (kind === "number") return parsePostfix(p, parseNumber(p));
  if (kind === "string") return parsePostfix(p, parseStrings(p));
  if (kind === "character") return parsePostfix(p, parseCharacter(p));
  if (text === "(") return startsType(p, 1) ? parseCast(p) : parsePostfix(p, parseParenthesized(p));
  if (text === "&&") return parseLabelAddress(p);
  if (text === "sizeof" || text === "_Alignof" || text === "__alignof__") return parseSizeOrAlignment(p);
  if (p.accept("*")) return dereference(p, parseOperand(p), offset);
  if (p.accept("&")) return addressOf(p, parseOperand(p), offset);
  if (p.accept("_Generic")) return parsePostfix(p, parseGeneric(p));
  if (p.accept("__extension__")) return parseOperand(p);
  if (p.accept("++") || p.accept("--")) return increment(p, text, parseOperand(p), offset, false);
  if (text === "^") throw p.unsupported("a block literal");
  if (text !== "+" && text !== "-" && text !== "~" && text !== "!") throw p.expected("an expression");
  p.next();
  return unary(p, text, parseOperand(p), offset);
}

function parseParenthesized(p: Parser): Expression {
  p.next();
  p.enter();
  const inner = p.token.text === "{" ? parseStatementExpression(p) : parseExpression(p);
  p.leave();
  p.expect(")");
  return inner;
}

function parseLabelAddress(p: Parser): Expression {
  const { offset } = p;
  if (!p.function) throw p.error("the address of a label can be taken only in its function");
  p.next();
  const label = p.function.jumps.read();
  p.function.jumps.addressed.add(label);
  return { kind: "label address", type: c.voidPointer, offset, label };
}

/** An expression that first evaluates the array lengths that have been read since `mark`. */
export function afterLengths(p: Parser, mark: number, value: Expression): Expression {
  const effects = p.takeLengths(mark);
  return effects.length === 0 ? value : { kind: "comma", type: value.type, offset: value.offset, effects, value };
}

function parseTypeInParentheses(p: Parser): CType {
  p.expect("(");
  const type = parseTypeName(p);
  p.expect(")");
  return type;
}

function parseCast(p: Parser): Expression {
  const { offset } = p;
  const mark = p.lengths.length;
  const type = parseTypeInParentheses(p);
  if (p.is("{")) return parsePostfix(p, parseCompoundLiteral(p, type, mark, offset));
  return afterLengths(p, mark, cast(p, parseOperand(p), type, offset));
}

function parseCompoundLiteral(p: Parser, written: CType, mark: number, offset: number): Expression {
  if (hasVariableSize(written)) throw p.error("a compound literal cannot have a variable length", offset);
  const { type, initializer } = parseInitializer(p, concrete(written, p.target), !p.function);
  if (!p.function) {
    const variable = new VariableDeclaration("", type, p.source, offset);
    Object.assign(variable, { static: true, isDefined: true, initializer });
    return { kind: "compound literal", type, offset, variable, initializer };
  }
  const variable = localVariable("", type, offset);
  const literal: Expression = { kind: "compound literal", type, offset, variable, initializer };
  if (p.lengths.length === mark) return literal;
  return dereference(p, afterLengths(p, mark, addressOf(p, literal, offset)), offset);
}

function parseSizeOrAlignment(p: Parser): Expression {
  const { offset } = p;
  const { text } = p.next();
  const mark = p.lengths.length;
  let type = p.is("(") && startsType(p, 1) ? parseTypeInParentheses(p) : undefined;
  let operand: Expression | undefined;
  if (!type || p.is("{")) {
    operand = type ? parsePostfix(p, parseCompoundLiteral(p, type, mark, offset)) : parseOperand(p);
    type = operand.type;
  }
  if (text === "sizeof" && hasVariableSize(type)) return afterLengths(p, mark, sizeOfType(p, type, operand, offset));
  p.takeLengths(mark);
  if (text === "sizeof") return sizeOfType(p, type, operand, offset);
  const align = (operand && declaredAlign(p, operand)) ?? alignOfType(p, type, text === "__alignof__");
  return integer(BigInt(align), sizeType(p), offset);
}

/** Reads a list in parentheses. */
export function parseArguments(p: Parser): Expression[] {
  const args: Expression[] = [];
  p.expect("(");
  if (p.accept(")")) return args;
  p.enter();
  do args.push(parseAssignment(p));
  while (p.accept(","));
  p.leave();
  if (!p.accept(")")) throw p.expected("',' or ')'");
  return args;
}

function parsePostfix(p: Parser, primary: Expression): Expression {
  let result = primary;
  for (let count = 1; ; count++) {
    const { offset } = p;
    const { text } = p.token;
    if (text === ")" || text === ";" || text === ",") return result;
    if (text === "(") {
      result = call(p, result, parseArguments(p), offset);
    } else if (text === "->" || text === ".") {
      p.next();
      const object = text === "." ? result : dereference(p, result, offset);
      const nameOffset = p.offset;
      result = member(p, object, p.expectName("the name of a member"), nameOffset);
    } else if (text === "[") {
      p.next();
      p.enter();
      result = subscript(p, result, parseExpression(p), offset);
      p.leave();
      p.expect("]");
    } else if (text === "++" || text === "--") {
      p.next();
      result = increment(p, text, result, offset, true);
    } else {
      return result;
    }
    // The code generator goes several calls deeper for each of these, so they have the lower limit too.
    if (count > MAX_NESTING) throw p.tooDeep(offset);
    p.lengthen(offset);
  }
}

function parseName(p: Parser): Expression {
  const { offset } = p;
  const name = p.token.text;
  const found = isBuiltinName(p, name) ? undefined : useName(p, name, offset);
  if (!found) return parseUndeclaredName(p, name, offset);
  p.next();
  const overloads = found.kind === "function" && found.declaration.error && p.is("(") && p.scope.overloads.get(name);
  return overloads ? callOverloaded(p, overloads, parseArguments(p), offset) : found;
}

/** The names that mean something unless the program declares them. */
function parseUndeclaredName(p: Parser, name: string, offset: number): Expression {
  if (p.typeNamed(name)) throw p.expected("an expression");
  if (name === "alignof") return parseSizeOrAlignment(p);
  const isCalled = p.peek().text === "(";
  if (isCalled && (name === "offsetof" || isBuiltinName(p, name))) return parseBuiltin(p);
  const part = COMPLEX_PART.exec(name)?.[1];
  const known = predefinedValue(p, name, offset) ?? (isCalled && !part ? implicitDeclaration(p, name) : undefined);
  if (!part && !known) {
    const { scope, blocks } = p;
    const inScope = [blocks.names.names(), scope.enumConstants.keys(), scope.variables.keys(), scope.functions.keys()];
    const hint =
      scope.isSealed && !p.function
        ? ""
        : didYouMean(
            name,
            inScope.flatMap((names) => [...names]),
          );
    throw undeclared(p, `'${name}' is not declared.${hint}`);
  }
  p.next();
  return known ?? complexPart(p, parseOperand(p), part === "imag", offset);
}

function predefinedValue(p: Parser, name: string, offset: number): Expression | undefined {
  if (name === "true" || name === "false") return integer(BigInt(name === "true"), c.bool, offset);
  if (name === "nullptr") return { kind: "convert", type: NULLPTR, offset, operand: integer(0n, c.int, offset) };
  if (!FUNCTION_NAMES.has(name) || !p.function) return undefined;
  const { declaration } = p.function;
  const isPretty = declaration !== undefined && name === "__PRETTY_FUNCTION__";
  const params = declaration?.type.params.map(({ type }) => ({ name: undefined, type })) ?? [];
  const text = isPretty ? spell({ ...declaration.type, params }, declaration.name) : (declaration?.name ?? "");
  const units = [...encodeText(text)];
  return { kind: "string", type: c.array(qualify(c.char, { const: true }), units.length + 1), offset, units };
}

/** What a name stands for as an expression, if it is declared and is not a type. */
export function useName(p: Parser, name: string, offset: number): Expression | undefined {
  const { scope } = p;
  const parameter = p.parameterLists.length > 0 ? p.parameterNamed(name) : undefined;
  const meaning: Meaning | undefined = parameter
    ? variableOf(p, parameter, offset)
    : (p.blocks.names.find(name) ?? scope.functions.get(name) ?? scope.variables.get(name));
  switch (meaning?.kind) {
    case "local":
    case "variable":
      return { kind: "variable", type: concrete(meaning.type, p.target), offset, variable: meaning };
    case "function":
      if (meaning !== p.function?.declaration) p.function?.foreignCallees.add(meaning.asmLabel ?? name);
      return { kind: "function", type: meaning.type, offset, declaration: meaning };
    case "expression":
      return meaning.value.kind === "integer" ? { ...meaning.value, offset } : meaning.value;
    case "typedef":
      return undefined;
  }
  const constant = scope.unknownConstants.get(name) ?? scope.enumConstants.get(name);
  if (constant instanceof SourceError) throw constant;
  return constant && integer(constant.value, constant.type, offset);
}
