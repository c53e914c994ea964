import { debugNodes, findNodeSchema, type NodeSchema } from "../../ir/debug-nodes.ts";
import {
  type Attachment,
  AttachmentObject,
  type Metadata,
  type MetadataField,
  MetadataNode,
} from "../../ir/metadata.ts";
import { metadataType } from "../../ir/types.ts";
import { didYouMean } from "../../support/suggest.ts";
import { isNodeHole, parseNodeHole } from "./holes.ts";
import { type NodePlan, parseNodeFields, planFor } from "./node.ts";
import type { Parser } from "./parser.ts";
import { parseType } from "./type.ts";
import { parseConstant, parseValue } from "./value.ts";

/** The fields of a node that has been used but not yet defined. */
const UNDEFINED: MetadataField[] = [];

function growTo<T>(list: (T | null)[], length: number): (T | null)[] {
  while (list.length < length) list.push(null);
  return list;
}

/** The numbered nodes. A forward reference gets the very object that the definition later fills. */
export class NodeTable {
  private readonly p: Parser;
  private readonly dense: (MetadataNode | null)[] = [];
  /** Numbers that are too high for the file to have that many nodes. */
  private readonly sparse = new Map<number, MetadataNode>();
  private undefinedCount = 0;

  constructor(p: Parser) {
    this.p = p;
  }

  /** Takes the current token, `!0`. */
  take(): MetadataNode {
    const node = this.get(this.p.number);
    this.p.next();
    return node;
  }

  get(id: number): MetadataNode {
    const { dense } = this;
    return (id < dense.length ? dense[id] : null) ?? this.findOrAdd(id);
  }

  isDefined(node: MetadataNode): boolean {
    return node.fields !== UNDEFINED;
  }

  /** Hears that a numbered node has been given its fields, by a definition that starts at `start`. */
  noteDefinition(node: MetadataNode, start: number): void {
    this.undefinedCount--;
    if (node.distinct && node.schema === debugNodes.DISubprogram) this.p.subprograms.push(node);
    this.p.positions?.record(node, start);
  }

  private findOrAdd(id: number): MetadataNode {
    const { p, dense, sparse } = this;
    const isDense = id < p.bytes.length / 8 && id < 2 ** 25;
    const known = isDense ? undefined : sparse.get(id);
    if (known !== undefined) return known;
    const node = new MetadataNode(null, UNDEFINED, false);
    this.undefinedCount++;
    if (isDense) growTo(dense, id + 1)[id] = node;
    else sparse.set(id, node);
    return node;
  }

  finish(): void {
    const { p, dense, sparse } = this;
    const isUndefined = (node: MetadataNode | null | undefined): boolean => node?.fields === UNDEFINED;
    if (this.undefinedCount === 0) return;
    // Searching for the first use now saves recording where every node is used.
    p.seek(p.origin);
    while (p.token !== "!0" || !isUndefined(dense[p.number] ?? sparse.get(p.number))) p.next();
    p.fail(`${p.tokenText()} is not defined in this ${p.host === undefined ? "module" : "text"}`);
  }
}

/** Parses `!0 = …`. */
export function parseNodeDefinition(p: Parser): void {
  const { start, number } = p;
  const node = p.nodes.take();
  if (p.nodes.isDefined(node)) p.fail(`!${number} is defined twice`, start);
  p.expect("=");
  if (p.token === "metadata") p.fail("a node has no type. Write !0 = !{…}, as LLVM has since version 3.6");
  node.distinct = p.accept("distinct");
  parseNodeInto(p, node, false);
  p.nodes.noteDefinition(node, start);
}

function parseNodeInto(p: Parser, node: MetadataNode, isOperandOfCall: boolean): MetadataNode {
  p.enter();
  if (p.token === "!name") {
    const { start } = p;
    const plan = takeKind(p, node.distinct, isOperandOfCall);
    node.schema = plan.schema;
    node.fields = parseNodeFields(p, plan, node.distinct, start);
  } else {
    if (!p.accept("!")) p.expected("a metadata node");
    node.fields = parseElements(p);
  }
  p.leave();
  return node;
}

/** Whether a kind of node is only ever written `distinct`. */
export function mustBeDistinct(schema: NodeSchema): boolean {
  return schema === debugNodes.DICompileUnit || schema === debugNodes.DIAssignID;
}

function takeKind(p: Parser, distinct: boolean, isOperandOfCall: boolean): NodePlan {
  const { word } = p;
  const schema = word.plan?.schema ?? findNodeSchema(word.keyword);
  if (schema === undefined) {
    p.fail(`!${word.text} is not a kind of node.${didYouMean(word.text, Object.keys(debugNodes))}`.replace(/\.$/, ""));
  }
  if (schema === debugNodes.DIArgList && !isOperandOfCall) {
    p.fail("!DIArgList can only be an operand of a debug record or of a call");
  }
  if (!distinct && mustBeDistinct(schema)) p.fail(`!${schema.name} must be distinct`);
  p.next();
  word.plan ??= planFor(schema);
  return word.plan;
}

/** Parses `{ … }`. */
export function parseElements(p: Parser): MetadataField[] {
  p.expect("{");
  return p.listUntil("}", parseOptionalMetadata);
}

export function parseOptionalMetadata(p: Parser): Metadata | null {
  if (p.token === "!0" || p.token === "!name") return parseNode(p);
  return p.accept("null") ? null : parseMetadata(p, false);
}

/** Parses a reference to a node, or a node written in place. */
export function parseNode(p: Parser, isOperandOfCall = false): MetadataNode {
  if (p.token === "!0") return p.nodes.take();
  if (p.token === "<hole>") return parseNodeHole(p);
  const start = p.start;
  const node = parseNodeInto(p, new MetadataNode(null, UNDEFINED, false), isOperandOfCall);
  p.positions?.record(node, start);
  return node;
}

/** Parses a node, a string or a typed value. Only the operand of a call or debug record can be a local value. */
export function parseMetadata(p: Parser, isOperandOfCall: boolean): Metadata {
  if (p.token === "!") {
    const start = p.start;
    p.next();
    if (p.at("<string>")) return p.takeString();
    p.seek(start);
  }
  if (p.token === "!" || p.token === "!0" || p.token === "!name" || isNodeHole(p)) return parseNode(p, isOperandOfCall);

  const start = p.start;
  const usesBefore = p.scope.forwardUses;
  const type = parseType(p);
  if (type === metadataType) p.fail("metadata needs no type here. Leave out the word metadata", start);
  return p.scope.wrap(isOperandOfCall ? parseValue(p, type) : parseConstant(p, type), usesBefore);
}

/** Parses `!kind !0`. */
export function parseAttachment(p: Parser): Attachment {
  const kind = p.takeWord("!name").text;
  return new AttachmentObject(kind, parseNode(p));
}

/** Parses `!name = !{…}`. A name that is defined again gains more nodes. */
export function parseNamedMetadata(p: Parser): void {
  const name = p.takeWord("!name").text;
  p.expect("=");
  p.expect("!");
  p.expect("{");
  const nodes = p.module.namedMetadata.get(name) ?? [];
  p.module.namedMetadata.set(name, nodes);
  p.listUntil("}", () => {
    if (p.token !== "!0" && !(p.token === "!name" && p.word.text === "DIExpression")) p.expect("!0");
    nodes.push(parseNode(p));
  });
}
