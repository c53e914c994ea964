import { DW_OP_consts, DW_OP_LLVM_convert, isValidExpression, operationLength } from "../../ir/debug-expression.ts";
import { debugNodes, type FieldSchema, type NodeSchema } from "../../ir/debug-nodes.ts";
import { dwarfEncodings, dwarfOperations, type Enumeration, flagNames } from "../../ir/dwarf.ts";
import { type Metadata, type MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { type ByteWriter, Literal, putDigits, putLiteral } from "../../support/byte-writer.ts";
import type { Printer } from "./printer.ts";

/** What is printed for one field, prepared once. */
interface FieldPlan {
  readonly field: FieldSchema;
  /** Whether it holds a number with no sign and no name, such as a line. */
  readonly isPlainCount: boolean;
  readonly label: Literal;
  readonly labelAfterComma: Literal;
  /** The names of the values seen so far, for enumerations and flags. */
  readonly spellings: Map<number, Literal>;
}

interface NodePlan {
  readonly opening: Literal;
  readonly fields: readonly FieldPlan[];
}

const CLOSE = 0x29;
const COMMA = new Literal(", ");
const TRUE = new Literal("true");
const FALSE = new Literal("false");
/** Bounds the cache of spellings, since a set of flags can take any value. */
const MAX_SPELLINGS = 1024;

const plans = new Map<NodeSchema, NodePlan>();

function planFor(schema: NodeSchema): NodePlan {
  const fields = schema.fields.map((field) => ({
    field,
    isPlainCount: field.kind === "unsigned",
    label: new Literal(`${field.name}: `),
    labelAfterComma: new Literal(`, ${field.name}: `),
    spellings: new Map(),
  }));
  const plan = { opening: new Literal(`!${schema.name}(`), fields };
  plans.set(schema, plan);
  return plan;
}

/** Writes a specialised node from its `!` to its closing parenthesis, leaving `distinct` to the caller. */
export function printNodeBody(printer: Printer, node: MetadataNode): void {
  const schema = node.schema as NodeSchema;
  const plan = plans.get(schema) ?? planFor(schema);
  const values = node.fields;
  const { out, view } = printer;
  let at = putLiteral(view, out.reserve(), plan.opening);
  let isFirst = true;
  for (let index = 0; index < plan.fields.length; index++) {
    const fieldPlan = plan.fields[index];
    const value = values[index];
    const { printed } = fieldPlan.field;
    if (printed === "unlessDefault") {
      if (value === fieldPlan.field.default || value === "") continue;
    } else if (printed !== "always" && (printed === "never" || !printed(values))) {
      continue;
    }
    at = putLiteral(view, out.reserveAt(at), isFirst ? fieldPlan.label : fieldPlan.labelAfterComma);
    isFirst = false;
    if (fieldPlan.isPlainCount && typeof value === "number" && value <= 0x7fffffff) {
      at = putDigits(view, at, value | 0);
      continue;
    }
    out.position = at;
    printField(printer, schema, fieldPlan, value);
    at = out.position;
  }
  out.position = at;
  if (schema.rest !== undefined && values.length > plan.fields.length) printRest(printer, node, schema);
  out.byte(CLOSE);
}

function printField(printer: Printer, schema: NodeSchema, plan: FieldPlan, value: MetadataField): void {
  const { out } = printer;
  const { kind, names } = plan.field;
  if (typeof value === "number" || typeof value === "bigint") {
    if (names !== undefined) {
      out.literal(plan.spellings.get(Number(value)) ?? spell(plan, names, Number(value)));
      return;
    }
    if (kind === "bound" && schema === debugNodes.DISubrangeType) out.ascii("i64 ");
    out.integer(value);
  } else if (typeof value === "boolean") {
    out.literal(value ? TRUE : FALSE);
  } else if (kind === "string") {
    out.quoted(typeof value === "string" ? value : "");
  } else if (kind === "expression" && isSignedConstant(value)) {
    out.integer(BigInt.asIntN(64, BigInt(value.fields[1] as number | bigint)));
  } else {
    printer.metadata(value);
  }
}

function spell(plan: FieldPlan, names: Enumeration, value: number): Literal {
  const text = plan.field.kind === "flags" ? flagNames(names, value).join(" | ") : names.name(value);
  const literal = new Literal(text ?? String(value));
  if (plan.spellings.size < MAX_SPELLINGS) plan.spellings.set(value, literal);
  return literal;
}

function isSignedConstant(value: MetadataField): value is MetadataNode {
  if (!(value instanceof MetadataNode) || value.schema !== debugNodes.DIExpression) return false;
  return value.fields.length === 2 && value.fields[0] === DW_OP_consts;
}

function printRest(printer: Printer, node: MetadataNode, schema: NodeSchema): void {
  const { out } = printer;
  if (schema.rest === "numbers") {
    printExpression(out, node.fields as readonly (number | bigint)[]);
    return;
  }
  if (schema.rest === "operands") out.ascii(", operands: {");
  for (let index = schema.fields.length; index < node.fields.length; index++) {
    if (index > schema.fields.length) out.literal(COMMA);
    printer.metadata(node.fields[index] as Metadata | null);
  }
  if (schema.rest === "operands") out.ascii("}");
}

function printExpression(out: ByteWriter, elements: readonly (number | bigint)[]): void {
  const isValid = isValidExpression(elements);
  let operationAt = -1;
  let nextOperationAt = 0;
  for (let index = 0; index < elements.length; index++) {
    const element = elements[index];
    let name: string | undefined;
    if (isValid && index === nextOperationAt) {
      operationAt = index;
      nextOperationAt += operationLength(element);
      name = dwarfOperations.name(Number(element));
    } else if (isValid && index === operationAt + 2 && elements[operationAt] === DW_OP_LLVM_convert) {
      name = dwarfEncodings.name(Number(element));
    }
    if (index > 0) out.literal(COMMA);
    if (name === undefined) out.integer(element);
    else out.ascii(name);
  }
}
