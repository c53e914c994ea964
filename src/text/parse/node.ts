// The fields of specialised metadata nodes, read by their descriptions in debug-nodes.ts.

import { DW_OP_consts } from "../../ir/debug-expression.ts";
import { debugNodes, type FieldSchema, type NodeSchema } from "../../ir/debug-nodes.ts";
import {
  dwarfEncodings,
  dwarfOperations,
  dwarfVirtualities,
  type Enumeration,
  subprogramFlags,
} from "../../ir/dwarf.ts";
import { type MetadataField, MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { plainInteger } from "../../ir/plain-integer.ts";
import { didYouMean } from "../../support/suggest.ts";
import { parseElements, parseMetadata, parseNode, parseOptionalMetadata } from "./metadata.ts";
import type { Parser } from "./parser.ts";

/** What reading a kind of node needs from its schema. */
export interface NodePlan {
  readonly schema: NodeSchema;
  readonly indices: ReadonlyMap<string, number>;
  /** A bit for each field that must be given. No node has more than 30. */
  readonly required: number;
}

const plans = new Map<NodeSchema, NodePlan>();

export function planFor(schema: NodeSchema): NodePlan {
  const plan = plans.get(schema) ?? {
    schema,
    indices: new Map(Object.entries(schema.indexOf)),
    required: schema.fields.reduce((bits, field, index) => bits | (field.required ? 1 << index : 0), 0),
  };
  plans.set(schema, plan);
  return plan;
}

/** Parses from the opening parenthesis of a node that starts at `start`. */
export function parseNodeFields(p: Parser, plan: NodePlan, distinct: boolean, start: number): MetadataField[] {
  const { schema } = plan;
  p.expect("(");
  if (schema.rest === "numbers") return p.listUntil(")", parseExpressionElement);
  if (schema.rest === "values") return p.listUntil(")", parseListedValue);

  const fields: MetadataField[] = schema.defaults.slice();
  let others: Map<string, MetadataField[]> | undefined;
  let seen = 0;
  if (p.token !== ")") {
    do {
      if (p.token !== "name:") p.expected("the name of a field, with its colon");
      const index = plan.indices.get(p.word.keyword);
      if (index === undefined) {
        others ??= new Map();
        parseOtherField(p, schema, others);
        continue;
      }
      if ((seen & (1 << index)) !== 0) p.fail(`the field ${p.word.text} is given twice`);
      seen |= 1 << index;
      p.next();
      const field = schema.fields[index];
      // A node written in place recurses, so it takes the way with the fewest frames.
      fields[index] = field.kind === "node" && p.at("!name") ? parseNode(p) : parseField(p, schema, field);
    } while (p.accept(","));
  }
  p.close(")");
  if ((seen & plan.required) !== plan.required) {
    const missing = schema.fields.find((field, index) => field.required && (seen & (1 << index)) === 0);
    p.fail(`!${schema.name} needs the field ${missing?.name}`, start);
  }
  const problem = completeNode(schema, fields, seen, others, distinct);
  if (problem !== undefined) p.fail(problem, start);
  return schema.rest === "operands" ? fields.concat(others?.get("operands") ?? []) : fields;
}

/** The fields that DISubprogram had before `spFlags`, with the flag that each became. */
const OLD_SUBPROGRAM_FLAGS = new Map([
  ["isLocal", "DISPFlagLocalToUnit"],
  ["isDefinition", "DISPFlagDefinition"],
  ["isOptimized", "DISPFlagOptimized"],
]);

/** Parses a field that has no place of its own in the model. */
function parseOtherField(p: Parser, schema: NodeSchema, others: Map<string, MetadataField[]>): void {
  const name = p.word.text;
  const isOld = schema === debugNodes.DISubprogram && (OLD_SUBPROGRAM_FLAGS.has(name) || name === "virtuality");
  if (!isOld && !(schema.rest === "operands" && name === "operands")) {
    p.fail(`!${schema.name} has no field ${name}.${didYouMean(name, Object.keys(schema.indexOf))}`.replace(/\.$/, ""));
  }
  if (others.has(name)) p.fail(`the field ${name} is given twice`);
  p.next();
  if (!isOld) others.set(name, parseElements(p));
  else others.set(name, [name === "virtuality" ? parseNamedNumber(p, dwarfVirtualities, 2) : parseBoolean(p)]);
}

const DEFINITION = 8;

const isAmong = (seen: number, index: number): boolean => (seen & (1 << index)) !== 0;

/** Applies the rules that tie a node's fields together, and says which is broken. */
export function completeNode(
  schema: NodeSchema,
  fields: MetadataField[],
  seen: number,
  others: Map<string, MetadataField[]> | undefined,
  distinct: boolean,
): string | undefined {
  const at = schema.indexOf;
  switch (schema) {
    case debugNodes.DISubprogram:
      if (!isAmong(seen, at.spFlags)) fields[at.spFlags] = oldSubprogramFlags(others);
      if (distinct || (Number(fields[at.spFlags]) & DEFINITION) === 0) return undefined;
      return "a !DISubprogram that is a definition must be distinct";
    case debugNodes.DIEnumerator:
      return fields[at.isUnsigned] && Number(fields[at.value]) < 0
        ? "an unsigned enumerator cannot be negative"
        : undefined;
    case debugNodes.DIFile:
      if (isAmong(seen, at.checksumkind) !== isAmong(seen, at.checksum))
        return "checksumkind and checksum must be given together";
      // LLVM's bitcode has no way to say that a checksum is empty.
      if (fields[at.checksum] === null) fields[at.checksumkind] = 0;
      return undefined;
    case debugNodes.DICompileUnit:
      if (isAmong(seen, at.language) === isAmong(seen, at.sourceLanguageName))
        return "!DICompileUnit needs one of language and sourceLanguageName";
      return isAmong(seen, at.sourceLanguageVersion) && isAmong(seen, at.language)
        ? "sourceLanguageVersion needs sourceLanguageName"
        : undefined;
    case debugNodes.DIDerivedType:
      // LLVM takes the highest address space for none.
      if (fields[at.dwarfAddressSpace] === 0xffff_ffff) fields[at.dwarfAddressSpace] = null;
      return undefined;
    default:
      return undefined;
  }
}

function oldSubprogramFlags(others: Map<string, MetadataField[]> | undefined): number {
  let flags = Number(others?.get("virtuality")?.[0] ?? 0);
  for (const [name, flag] of OLD_SUBPROGRAM_FLAGS) {
    if (others?.get(name)?.[0] ?? name === "isDefinition") flags |= subprogramFlags.code(flag) as number;
  }
  return flags;
}

export function parseField(p: Parser, schema: NodeSchema, field: FieldSchema): MetadataField {
  switch (field.kind) {
    case "node":
      if (field.nonNull && p.token === "null") p.fail(`${field.name} cannot be null`);
      return parseOptionalMetadata(p);
    case "unsigned":
      return parseUnsigned(p, field.bits);
    case "string": {
      if (field.nonNull && p.token === "<string>" && p.word.text === "") p.fail(`${field.name} cannot be empty`);
      const text = p.takeString();
      return text === "" && field.name !== "source" ? null : text;
    }
    case "enum": {
      const names = field.names as Enumeration;
      // DWARF's numbers are open to vendors, but LLVM's own are a closed list.
      const isOpen = names.prefix.startsWith("DW_");
      if (names.prefix === "CSK_" && p.token === "<integer>") p.expected(`a ${names.what}`);
      return parseNamedNumber(p, names, isOpen ? 2 ** field.bits - 1 : names.members.size - 1);
    }
    case "flags": {
      let flags = 0;
      do flags |= parseNamedNumber(p, field.names as Enumeration, 0xffff_ffff);
      while (p.accept("|"));
      return flags >>> 0;
    }
    case "boolean":
      return parseBoolean(p);
    case "signed":
      return parseSigned(p, field.bits);
    case "wide":
      return p.takeInteger();
    case "size":
      return p.token === "<integer>"
        ? p.takeUnsigned64()
        : (plainInteger(schema, parseOptionalMetadata(p), false) ?? 0);
    case "bound":
      return p.token === "<integer>" ? parseSigned(p, 64) : plainInteger(schema, parseOptionalMetadata(p), true);
    case "expression": {
      if (p.token !== "<integer>") return parseOptionalMetadata(p);
      const bits = BigInt.asUintN(64, BigInt(parseSigned(p, 64)));
      return new MetadataNode(debugNodes.DIExpression, [DW_OP_consts, exactNumber(bits)], false);
    }
  }
}

function exactNumber(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function parseUnsigned(p: Parser, bits: number): number | bigint {
  if (bits === 64) return p.takeUnsigned64();
  return p.takeCount(bits === 32 ? 0xffff_ffff : (1 << bits) - 1);
}

function parseSigned(p: Parser, bits: number): number | bigint {
  const start = p.start;
  const value = p.takeInteger();
  if (BigInt.asIntN(bits, BigInt(value)) !== BigInt(value))
    p.fail(`this must fit in a signed ${bits}-bit integer`, start);
  return value;
}

function parseBoolean(p: Parser): boolean {
  if (p.accept("true")) return true;
  return p.accept("false") ? false : p.expected("true or false");
}

function parseNamedNumber(p: Parser, names: Enumeration, most: number): number {
  if (p.token === "<integer>") return p.takeCount(most);
  const code = names.code(p.token);
  if (code === undefined) p.expected(`a ${names.what}`, p.atKeyword ? didYouMean(p.token, names.members.keys()) : "");
  p.next();
  return code;
}

function parseExpressionElement(p: Parser): number | bigint {
  if (p.token === "<integer>") return p.takeUnsigned64();
  return parseNamedNumber(p, p.token.startsWith(dwarfEncodings.prefix) ? dwarfEncodings : dwarfOperations, 0);
}

function parseListedValue(p: Parser): ValueMetadata {
  const start = p.start;
  const metadata = parseMetadata(p, true);
  return metadata instanceof ValueMetadata ? metadata : p.fail("!DIArgList holds only typed values", start);
}
