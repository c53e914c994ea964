import { arrayType, functionType, namedStruct, structType, targetType, vectorType } from "../../ir/compound-types.ts";
import {
  floatTypes,
  intType,
  labelType,
  MAX_INTEGER_BITS,
  metadataType,
  pointerType,
  ptr,
  type StructType,
  type Type,
  tokenType,
  voidType,
  x86_amx,
} from "../../ir/types.ts";
import { didYouMean } from "../../support/suggest.ts";
import { parseTypeHole } from "./holes.ts";
import { MAX_NESTING, type Parser } from "./parser.ts";
import { type Key, nameOfKey, spellKey } from "./scope.ts";

const MAX_ADDRESS_SPACE = 2 ** 24 - 1;

const KEYWORD_TYPES: Readonly<Record<string, Type>> = {
  ...floatTypes,
  ptr,
  void: voidType,
  label: labelType,
  metadata: metadataType,
  token: tokenType,
  x86_amx,
};

/** The type that the current token names by itself, such as `i32`. */
function keywordType(p: Parser): Type | null {
  const word = p.word;
  if (p.token !== word.key) return null;
  if (word.type !== undefined) return word.type;
  const { text } = word;
  if (/^i\d+$/.test(text)) {
    const bits = Number(text.slice(1));
    if (bits < 1 || bits > MAX_INTEGER_BITS) p.fail(`an integer's width must be from 1 to ${MAX_INTEGER_BITS} bits`);
    word.type = intType(bits);
  } else if (/^b\d+$/.test(text)) {
    p.fail(`${text} is a byte type of LLVM 23, which irsmith does not support`);
  } else {
    word.type = Object.hasOwn(KEYWORD_TYPES, text) ? KEYWORD_TYPES[text] : null;
  }
  return word.type;
}

/** Parses a type other than void. */
export function parseType(p: Parser): Type {
  const start = p.start;
  const type = parseResultType(p);
  if (type === voidType) p.fail("only a function's result can be void", start);
  return type;
}

/** Parses a type that may be void. */
export function parseResultType(p: Parser): Type {
  let type = keywordType(p);
  if (type === null) {
    type = parseCompoundType(p);
  } else {
    p.next();
    if (type === ptr) {
      if (p.token === "addrspace") type = pointerType(parseAddressSpace(p, 0));
      if (p.token === "*") p.fail("ptr* is not a type. Use ptr for a pointer to a pointer");
      if (p.token !== "(") return type;
    }
  }
  const token = p.token;
  return token === "*" || token === "(" || token === "addrspace" ? parseSuffixes(p, type) : type;
}

/** Parses parameter lists, and the stars of typed pointers, which all become `ptr`. */
function parseSuffixes(p: Parser, base: Type): Type {
  let type = base;
  for (;;) {
    if (p.token === "(") {
      type = parseFunctionType(p, type);
    } else if (p.token === "*" || p.token === "addrspace") {
      if (["void", "label", "metadata", "token", "x86_amx"].includes(type.kind)) {
        p.fail(`there are no pointers to ${type}. Use ptr`);
      }
      type = pointerType(parseAddressSpace(p, 0));
      p.expect("*");
    } else {
      return type;
    }
  }
}

function parseFunctionType(p: Parser, returns: Type): Type {
  const start = p.start;
  const params: Type[] = [];
  let variadic = false;
  p.enter();
  p.expect("(");
  if (p.token !== ")") {
    do {
      variadic = p.accept("...");
      if (!variadic) params.push(parseType(p));
    } while (!variadic && p.accept(","));
  }
  p.expect(")");
  p.leave();
  return p.checked(start, () => functionType(returns, params, { variadic }));
}

/** Parses `addrspace(N)` if it is there. */
export function parseAddressSpace(p: Parser, otherwise: number): number {
  if (!p.accept("addrspace")) return otherwise;
  p.expect("(");
  const space = p.token === "<string>" ? parseSymbolicAddressSpace(p) : p.takeCount(MAX_ADDRESS_SPACE);
  p.expect(")");
  return space;
}

function parseSymbolicAddressSpace(p: Parser): number {
  const start = p.start;
  const { layout } = p;
  const name = p.takeString();
  switch (name) {
    case "A":
      return layout.allocaAddressSpace;
    case "G":
      return layout.globalsAddressSpace;
    case "P":
      return layout.programAddressSpace;
    default:
      return (
        layout.addressSpaceNames.get(name) ??
        p.fail('an address space is a number, one of "A", "G" and "P", or a name from the data layout', start)
      );
  }
}

function parseCompoundType(p: Parser): Type {
  if (p.token === "%name" || p.token === "%0") return parseNamedType(p);
  if (p.token === "<hole>") return parseTypeHole(p);
  const start = p.start;
  p.enter();
  const make = parseTypeParts(p);
  p.leave();
  return p.checked(start, make);
}

/** Parses a type that is made of others, and gives a function that makes it or throws a UsageError. */
function parseTypeParts(p: Parser): () => Type {
  if (p.accept("[")) {
    const length = p.takeUnsigned64();
    p.expect("x");
    const element = parseType(p);
    p.expect("]");
    return () => arrayType(element, length);
  }
  if (p.accept("target")) return parseTargetType(p);
  const packed = p.accept("<");
  if (p.token === "{") {
    const fields = parseFields(p, packed);
    return () => structType(fields, { packed });
  }
  if (!packed) p.expected("a type", p.atKeyword ? didYouMean(p.token, Object.keys(KEYWORD_TYPES)) : "");
  const scalable = p.accept("vscale");
  if (scalable) p.expect("x");
  const length = p.takeCount();
  p.expect("x");
  const element = parseType(p);
  p.expect(">");
  return () => vectorType(element, length, { scalable });
}

function parseTargetType(p: Parser): () => Type {
  p.expect("(");
  const name = p.takeString();
  const types: Type[] = [];
  const integers: number[] = [];
  while (p.accept(",")) {
    if (p.token === "<integer>" || integers.length > 0) integers.push(p.takeCount());
    else types.push(parseResultType(p));
  }
  p.expect(")");
  return () => targetType(name, types, integers);
}

/** Parses `{ … }`, and the `>` after it if the struct is packed. */
function parseFields(p: Parser, packed: boolean): Type[] {
  p.expect("{");
  const fields = p.listUntil("}", parseType);
  if (packed) p.expect(">");
  return fields;
}

function typeKey(p: Parser): Key {
  return p.token === "%0" ? p.number : p.word;
}

function parseNamedType(p: Parser): Type {
  const key = typeKey(p);
  let type = p.namedTypes.get(key) ?? p.host?.findStruct(p, key, false);
  if (type === undefined) {
    type = namedStruct(nameOfKey(key));
    p.namedTypes.set(key, type);
    p.undefinedTypes.set(key, p.start);
  }
  p.next();
  return type;
}

/** Parses `%name = type …`. */
export function parseTypeDefinition(p: Parser): void {
  const start = p.start;
  const key = typeKey(p);
  if (p.namedTypes.has(key) && !p.undefinedTypes.has(key)) p.fail(`the type ${spellKey("%", key)} is defined twice`);
  p.next();
  p.expect("=");
  p.expect("type");
  const type = parseStructDefinition(p, key, start) ?? parseTypeAlias(p, key, start);
  checkDepth(p, key, type, p.typeDepths, start);
  p.namedTypes.set(key, type);
  p.undefinedTypes.delete(key);
}

function parseStructDefinition(p: Parser, key: Key, start: number): StructType | undefined {
  const bodyStart = p.start;
  const packed = p.accept("<");
  const fields = p.token === "{" ? parseFields(p, packed) : undefined;
  if (fields === undefined && (packed || !p.accept("opaque"))) {
    p.seek(bodyStart);
    return undefined;
  }
  const known = p.host?.findStruct(p, key, true);
  if (known !== undefined && (fields === undefined || !known.opaque)) {
    const isSame = known.packed === packed && fields?.length === known.fields.length;
    if (fields === undefined || (isSame && fields.every((field, index) => field === known.fields[index]))) return known;
    p.fail(`the module already has the type ${spellKey("%", key)}, with other fields`, start);
  }
  const usedAlready = known ?? (p.namedTypes.get(key) as StructType | undefined);
  const struct = p.checked(start, () => {
    if (usedAlready === undefined) return namedStruct(nameOfKey(key), fields, { packed });
    return fields === undefined ? usedAlready : usedAlready.setBody(fields, { packed });
  });
  p.module.structTypes.push(struct);
  p.positions?.record(struct, start);
  return struct;
}

/** An old form: a name for a type that is no struct, which is replaced by that type wherever it stands. */
function parseTypeAlias(p: Parser, key: Key, start: number): Type {
  const type = parseType(p);
  if (p.namedTypes.has(key))
    p.fail(`${spellKey("%", key)} is used before its definition, but only a struct can be forward-referenced`, start);
  return type;
}

/** Refuses a named type that nests too deeply through others, since much of what walks a type recurses. */
function checkDepth(p: Parser, key: Key, root: Type, depths: Map<Type, number>, offset: number): void {
  const measure = (type: Type, above: number): number => {
    let depth = type.parts.length === 0 ? 0 : depths.get(type);
    if (depth === undefined && above <= MAX_NESTING) {
      depth = 1;
      for (const part of type.parts) depth = Math.max(depth, 1 + measure(part, above + 1));
      depths.set(type, depth);
    }
    if (depth !== undefined && above + depth <= MAX_NESTING) return depth;
    return p.fail(`${spellKey("%", key)} is nested more than ${MAX_NESTING} levels deep, which is the limit`, offset);
  };
  measure(root, 0);
}

/** Whether a type holds a struct that the text has yet to define. A rule that needs its size is left to the verifier. */
export function mayGetSize(p: Parser, type: Type): boolean {
  return p.undefinedTypes.size > 0 && type.mentionsNamedStruct && type.kind !== "function";
}

export function finishTypes(p: Parser): void {
  for (const [key, offset] of p.undefinedTypes) p.fail(`the type ${spellKey("%", key)} is not defined`, offset);
  // A type can have grown deeper since its definition, through fields that were defined after it.
  const depths = new Map<Type, number>();
  for (const [key, type] of p.namedTypes) checkDepth(p, key, type, depths, p.start);
}
