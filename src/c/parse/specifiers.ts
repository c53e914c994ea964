// The part of a declaration before its declarators: storage class, qualifiers and base type (C23 6.7.1 to 6.7.6).
import { SourceError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import { rvalue } from "../check/conversions.ts";
import { checkRestrict } from "../check/specifiers.ts";
import { c, qualify } from "../constructors.ts";
import { isVariablyModified } from "../syntax/tree.ts";
import type { CType } from "../types.ts";
import { applyTypeAttributes, formed } from "./attributed-types.ts";
import { type Attributes, merge, parseAlignas, parseAttributes, startsAttributes } from "./attributes.ts";
import { parseInteger, tolerantly } from "./constants.ts";
import { checkDepth, parseTypeName } from "./declarators.ts";
import { parseExpression } from "./expressions.ts";
import { MAX_NESTING, type Parser, unsupportedType } from "./parser.ts";
import { UNSUPPORTED_TYPE_NAME } from "./predefined.ts";
import { NeedsPreprocessing, PREPROCESS_HINT } from "./source.ts";
import { parseTagged } from "./tags.ts";
import { isWord, type Token } from "./tokens.ts";

export interface Specifiers {
  readonly type: CType;
  readonly storage: string | undefined;
  readonly isInline: boolean;
  readonly isConstexpr: boolean;
  /** Whether the type is that of the initialiser. `type` then holds only the qualifiers. */
  readonly isInferred: boolean;
  /** Those that are left for each declarator. */
  readonly attributes: Attributes | undefined;
}

/** The qualifiers found in one place. */
export interface Qualifiers {
  const?: boolean;
  volatile?: boolean;
  restrict?: boolean;
  atomic?: boolean;
  /** From `__ptr32` or `__ptr64`. */
  pointerBits?: number;
}

/** Each basic type by its words in alphabetical order, less `signed`, `unsigned` and `_Complex`. */
const BASIC_TYPES = new Map<string, CType>([
  ["void", c.void],
  ["_Bool", c.bool],
  ["char", c.char],
  ["short", c.short],
  ["int short", c.short],
  ["int", c.int],
  ["long", c.long],
  ["int long", c.long],
  ["long long", c.longLong],
  ["int long long", c.longLong],
  ["__int64", c.longLong],
  ["__int64 int", c.longLong],
  ["__int64 long", c.longLong],
  ["__int128", c.int128],
  ["_Float16", c.float16],
  ["__fp16", { kind: "float", name: "__fp16" }],
  ["__bf16", c.bfloat16],
  ["float", c.float],
  ["double", c.double],
  ["double long", c.longDouble],
  ["__float128", c.float128],
]);

const UNSIGNED = new Map<CType, CType>([
  [c.char, c.unsignedChar],
  [c.short, c.unsignedShort],
  [c.int, c.unsignedInt],
  [c.long, c.unsignedLong],
  [c.longLong, c.unsignedLongLong],
  [c.int128, c.unsignedInt128],
]);

const MODIFIERS = new Set(["signed", "unsigned", "_Complex", "__vector"]);
const ALTIVEC_SIZE = 16;

/** Whether a type name starts `distance` tokens past the cursor. */
export function startsType(p: Parser, distance = 0): boolean {
  const token = p.peek(distance);
  const { kind, text } = token;
  if (kind !== "name") return isWord(token) && kind !== "keyword" && kind !== "storage" && kind !== "pragma";
  if (p.typeNamed(text)) return !p.parameterNamed(text);
  const isReserved = text[0] === "_" ? UNSUPPORTED_TYPE_NAME.test(text) : text === "typeof_unqual";
  return isReserved && !p.scope.kindOf(text);
}

export function parseSpecifiers(p: Parser): Specifiers {
  const start = p.offset;
  let named: CType | undefined;
  /** The basic type's words, and those that modify it, each joined by spaces. */
  let words = "";
  let modifiers = "";
  let storage: string | undefined;
  let isInline = false;
  let isConstexpr = false;
  let isInferred = false;
  let qualifiers: Qualifiers | undefined;
  let attributes: Attributes | undefined;

  for (;;) {
    const { kind, text } = p.token;
    const hasType = named !== undefined || words !== "";
    if (kind === "basic type") {
      if (MODIFIERS.has(text)) modifiers += text;
      else if (named || words.length > 20) throw secondType(p);
      else words = words === "" ? text : [...words.split(" "), text].sort().join(" ");
      p.next();
    } else if (kind === "name") {
      const isTypeAllowed = !hasType && (modifiers === "" || (modifiers === "_Complex" && /^(_Float|__)/.test(text)));
      const type = isTypeAllowed ? typeNamed(p, p.token) : undefined;
      if (text === "__auto_type") {
        isInferred = true;
        p.next();
      } else if (type) {
        named = type;
        p.next();
      } else if (text === "alignas" && p.peek().text === "(") {
        p.next();
        attributes = merge(attributes, parseAlignas(p));
      } else if (
        (text === "thread_local" || text === "constexpr") &&
        isWord(p.peek()) &&
        p.peek().kind !== "attribute"
      ) {
        if (text === "constexpr") isConstexpr = true;
        else attributes = merge(attributes, { offset: p.offset, threadLocal: true });
        p.next();
      } else if (text === "typeof_unqual" && isTypeAllowed) {
        named = parseTypeOperator(p);
      } else {
        break;
      }
    } else if (kind === "tag") {
      if (hasType) throw secondType(p);
      named = parseTagged(p, attributes?.declspecAlign);
      if (p.peek(-1).text === "}" && attributes) attributes = { ...attributes, declspecAlign: undefined };
    } else if (kind === "type operator" || (text === "_Atomic" && p.peek().text === "(")) {
      if (hasType) throw secondType(p);
      named = parseTypeOperator(p);
    } else if (kind === "qualifier") {
      qualifiers = parseQualifier(p, qualifiers);
    } else if (kind === "storage") {
      if (text === "_Thread_local") attributes = merge(attributes, { offset: p.offset, threadLocal: true });
      else if (text === "inline") isInline = true;
      else if (text === "auto" && isInferring(p)) isInferred = true;
      else if (text !== "__extension__") storage = onlyStorage(p, storage);
      p.next();
    } else if (p.accept("_Alignas")) {
      attributes = merge(attributes, parseAlignas(p));
    } else if (p.accept("_Noreturn")) {
      attributes = merge(attributes, { offset: start, call: { noreturn: true }, hasNoreturnKeyword: true });
    } else if (startsAttributes(p)) {
      attributes = parseAttributes(p, attributes);
    } else {
      break;
    }
  }

  if (!named && words === "" && modifiers === "") {
    if (!isInferred && !isImplicitInt(p, start)) throw missingType(p);
    named = c.int;
  }
  if (isConstexpr) {
    qualifiers = { ...qualifiers, const: true };
    // Its value never changes, so one object can serve every call.
    if (storage === undefined || storage === "auto" || storage === "register") storage = "static";
  }
  let type = named && modifiers === "" ? named : basicType(p, named, words, modifiers, start);
  if (attributes && (attributes.vectorSize ?? attributes.vectorLength) !== undefined) {
    type = applyTypeAttributes(p, type, attributes);
    attributes = { ...attributes, mode: undefined, vectorSize: undefined, vectorLength: undefined };
  }
  if (attributes?.error && p.scope.outOfReach.has(attributes.error)) type = applyTypeAttributes(p, type, attributes);
  if (qualifiers) type = applyQualifiers(p, type, qualifiers, start);
  return { type, storage, isInline, isConstexpr, isInferred, attributes };
}

function onlyStorage(p: Parser, earlier: string | undefined): string {
  const { text } = p.token;
  if (earlier !== undefined && earlier !== text) throw p.error(`a declaration cannot be both ${earlier} and ${text}`);
  return text;
}

/** Whether the `auto` under the cursor stands for a type, as in C23's `auto const x = 1`. */
function isInferring(p: Parser): boolean {
  let distance = 1;
  while (p.peek(distance).kind === "qualifier") distance++;
  return (p.scope.isC23 || !p.isStrict) && p.peek(distance).kind === "name" && p.peek(distance + 1).text === "=";
}

function isImplicitInt(p: Parser, start: number): boolean {
  if (!p.scope.isC89) return false;
  const next = p.peek();
  return p.token.kind === "name"
    ? !isWord(next) && (next.text !== "*" || p.offset > start)
    : p.offset > start || p.is("*");
}

function typeNamed(p: Parser, { text }: Token): CType | undefined {
  const type = p.typeNamed(text);
  // The names that need no declaration include types that some targets lack.
  if (type)
    return text[0] === "_" && (type.kind === "integer" || type.kind === "float") ? formed(p, type, p.offset) : type;
  if (!UNSUPPORTED_TYPE_NAME.test(text)) return undefined;
  return unsupportedType(text, p.error(`the type ${text} is not supported`));
}

function basicType(p: Parser, named: CType | undefined, words: string, modifiers: string, offset: number): CType {
  let type = named ?? BASIC_TYPES.get(words || (modifiers === "_Complex" ? "double" : "int"));
  if (!type) throw p.error(`'${words}' is not a type`, offset);
  if (modifiers === "") return formed(p, type, offset);

  if (modifiers.includes("signed")) {
    const isUnsigned = modifiers.includes("unsigned");
    if (isUnsigned && /(?<!un)signed/.test(modifiers)) throw p.error("a type cannot be signed and unsigned", offset);
    if (type.kind === "bitint") type = { ...type, signed: !isUnsigned };
    else if (UNSIGNED.has(type) && isUnsigned) type = UNSIGNED.get(type) ?? type;
    else if (type === c.char) type = c.signedChar;
    else if (!UNSIGNED.has(type) && type.kind !== "unsupported")
      throw p.error("only an integer type can be signed or unsigned", offset);
  }
  type = formed(p, type, offset);
  if (modifiers.includes("__vector")) return applyTypeAttributes(p, type, { offset, vectorSize: ALTIVEC_SIZE });
  return modifiers.includes("_Complex") ? formed(p, { kind: "complex", element: type }, offset) : type;
}

/** `typeof(...)`, `_Atomic(...)` or `_BitInt(...)`. */
function parseTypeOperator(p: Parser): CType {
  const { offset } = p;
  const before = p.peek(-1).text;
  const { text } = p.next();
  p.expect("(");
  if (text === "_BitInt") {
    const bits = parseInteger(p);
    p.expect(")");
    if (typeof bits !== "bigint") return unsupportedType("_BitInt", bits);
    const isUnsigned = before === "unsigned" || p.is("unsigned");
    return formed(p, { kind: "bitint", bits: Number(bits), signed: !isUnsigned }, offset);
  }
  let type = text === "_Atomic" || startsType(p) ? parseTypeName(p) : parseTypeofOperand(p);
  // Spelt out in full, signatures that repeat one another by typeof would grow exponentially.
  if (text !== "_Atomic" && type.typedefName === undefined && holdsSignature(type)) {
    type = { ...type, typedefName: p.source.text.slice(offset, p.offset + 1) };
  }
  p.expect(")");
  if (text === "_Atomic") return checkDepth(p, formed(p, { kind: "atomic", value: type }, offset), offset);
  if (text === "typeof") return type;
  const plain = type.kind === "atomic" ? type.value : type;
  return qualify(plain, { const: undefined, volatile: undefined, restrict: undefined });
}

function parseTypeofOperand(p: Parser): CType {
  p.enter();
  const operand = tolerantly(p, () => parseExpression(p));
  p.leave();
  if (operand instanceof SourceError) return unsupportedType("typeof(...)", operand);
  if (operand.kind === "member" && operand.field.bits !== undefined && p.isStrict) {
    throw p.error("typeof cannot be applied to a bit-field", operand.offset);
  }
  // Only then is the operand evaluated (C23 6.7.3.6).
  if (isVariablyModified(operand.type)) p.lengths.push(rvalue(p, operand));
  return operand.type;
}

function holdsSignature(type: CType): boolean {
  let inner = type;
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    if (inner.kind !== "pointer" && inner.kind !== "array") return inner.kind === "function";
    inner = inner.kind === "pointer" ? inner.pointee : inner.element;
  }
  return true;
}

/** Adds the qualifier under the cursor. Those that say nothing about representation are dropped. */
export function parseQualifier(p: Parser, qualifiers: Qualifiers = {}): Qualifiers {
  const { text } = p.next();
  if (text === "const" || text === "volatile" || text === "restrict") qualifiers[text] = true;
  else if (text === "_Atomic") qualifiers.atomic = true;
  else if (text.startsWith("__ptr")) qualifiers.pointerBits = Number(text.slice(-2));
  return qualifiers;
}

export function applyQualifiers(p: Parser, type: CType, qualifiers: Qualifiers, offset: number): CType {
  if (
    qualifiers.const &&
    !(qualifiers.volatile || qualifiers.restrict || qualifiers.atomic || qualifiers.pointerBits)
  ) {
    const shared = p.scope.constTypes.get(type) ?? qualify(type, qualifiers);
    p.scope.constTypes.set(type, shared);
    return shared;
  }
  const { atomic, pointerBits, ...plain } = qualifiers;
  if (plain.restrict) checkRestrict(p, type, offset);
  if (pointerBits !== undefined && pointerBits !== p.target.pointerBits) {
    const reason = `a ${pointerBits}-bit pointer on ${p.target.name} is not supported`;
    return unsupportedType(`__ptr${pointerBits}`, p.error(reason, offset));
  }
  const isWrapped = atomic && type.kind !== "atomic";
  return qualify(isWrapped ? formed(p, { kind: "atomic", value: type }, offset) : type, plain);
}

function secondType(p: Parser): Error {
  return p.error(`'${p.token.text}' follows another type. Is a ';' missing before it?`, p.semicolonOffset);
}

function missingType(p: Parser): Error {
  const { kind, text } = p.token;
  if (kind === "string" && p.peek(-1).text === "extern") return p.error(`extern ${text.slice(0, 5)} is C++, not C`);
  if (kind !== "name") return p.expected("a type");
  if (["class", "namespace", "template", "using"].includes(text)) return p.error(`'${text}' is C++, not C`);
  if (p.peek().text === "(" && !text.startsWith("__")) return undeclared(p, `expected a type before '${text}'.`);
  const tagged = p.scope.tags.get(text);
  if (tagged) return p.error(`unknown type name '${text}'. Did you mean "${tagged.kind} ${text}"?`);
  const hint = p.scope.isSealed && !p.function ? "" : " Declare it first, or include the header that does.";
  const known = [...p.scope.typedefs.keys(), ...p.scope.predefined.keys(), ...BASIC_TYPES.keys(), "unsigned", "struct"];
  return undeclared(p, `unknown type name '${text}'.${didYouMean(text, known) || hint}`);
}

/** The error for the unknown name under the cursor, which may be one of the compiler's own macros. */
export function undeclared(p: Parser, reason: string): Error {
  const { text } = p.token;
  if (p.source.isPreprocessed || !/^__[A-Z\d_]+__$/.test(text)) return p.malformed(reason);
  return new NeedsPreprocessing(`'${text}' needs a preprocessor. ${PREPROCESS_HINT}`, p.source.position(p.offset));
}
