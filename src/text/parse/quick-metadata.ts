// The same short way as quick.ts, for metadata: with debug info, nodes are up to half of a file.

import type { FieldSchema, NodeSchema } from "../../ir/debug-nodes.ts";
import type { MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { withoutSpareRoom } from "../../support/lists.ts";
import { Exact, LineScanner } from "./line-scanner.ts";
import { mustBeDistinct } from "./metadata.ts";
import { completeNode, type NodePlan, parseField } from "./node.ts";
import type { Parser } from "./parser.ts";

const BANG = 0x21;
const OPEN_PARENTHESIS = 0x28;
const CLOSE_PARENTHESIS = 0x29;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const COMMA = new Exact(", ");
const COLON = new Exact(": ");
const EQUALS = new Exact(" = ");
const DISTINCT = new Exact("distinct");
const SPACE_AND_BANG = new Exact(" !");
const NULL = new Exact("null");

export class QuickMetadataParser extends LineScanner {
  protected readonly p: Parser;

  constructor(p: Parser) {
    super(p.bytes, p.words);
    this.p = p;
  }

  /** Parses as many definitions of nodes as it can from the current token on, and gives whether there were any. */
  parseNodeLines(): boolean {
    const { p } = this;
    const first = p.start;
    let start = first;
    for (this.at = first; this.takeDefinition(); start = this.at) this.skipBlanks();
    p.seek(start);
    return start !== first;
  }

  /** Takes a reference such as `!7`. */
  protected takeNode(): MetadataNode | null {
    const start = this.at;
    const id = this.acceptByte(BANG) ? this.takeNumber() : -1;
    if (id >= 0) return this.p.nodes.get(id);
    this.at = start;
    return null;
  }

  private takeDefinition(): boolean {
    const { nodes } = this.p;
    const start = this.at;
    const node = this.takeNode();
    if (node === null || nodes.isDefined(node) || !this.accept(EQUALS)) return false;
    const distinct = this.accept(DISTINCT);
    if (!(distinct ? this.accept(SPACE_AND_BANG) : this.acceptByte(BANG))) return false;
    const isTuple = this.acceptByte(OPEN_BRACE);
    const plan = isTuple ? null : (this.takeKeyword()?.plan ?? null);
    const fields = isTuple ? this.takeElements() : plan && this.takeFields(plan, distinct);
    if (fields === null) return false;
    node.schema = plan?.schema ?? null;
    node.distinct = distinct;
    node.fields = fields;
    nodes.noteDefinition(node, start);
    return true;
  }

  private takeElements(): MetadataField[] | null {
    const elements: MetadataField[] = [];
    do {
      const element = this.takeNode();
      if (element === null && !this.accept(NULL)) return null;
      elements.push(element);
    } while (this.accept(COMMA));
    return this.acceptByte(CLOSE_BRACE) ? withoutSpareRoom(elements) : null;
  }

  private takeFields({ schema, indices, required }: NodePlan, distinct: boolean): MetadataField[] | null {
    if (schema.rest !== undefined || mustBeDistinct(schema) || !this.acceptByte(OPEN_PARENTHESIS)) return null;
    const fields: MetadataField[] = schema.defaults.slice();
    let seen = 0;
    let index = -1;
    do {
      const name = this.takeKeyword()?.keyword ?? "";
      // Fields mostly come in the order of the schema.
      index = schema.fields[index + 1]?.name === name ? index + 1 : (indices.get(name) ?? -1);
      if (index < 0 || (seen & (1 << index)) !== 0 || !this.accept(COLON)) return null;
      seen |= 1 << index;
      fields[index] = this.takeField(schema, schema.fields[index]);
    } while (this.accept(COMMA));
    const isWhole = this.acceptByte(CLOSE_PARENTHESIS) && (seen & required) === required;
    return isWhole && completeNode(schema, fields, seen, undefined, distinct) === undefined ? fields : null;
  }

  /** Takes a reference or a plain number itself, and leaves any other value to the grammar. */
  private takeField(schema: NodeSchema, field: FieldSchema): MetadataField {
    const { p, at: start } = this;
    if (field.kind === "node") {
      const node = this.takeNode();
      if (node !== null) return node;
    } else if (field.kind === "unsigned") {
      const number = this.takeNumber();
      if (number >= 0 && (field.bits >= 32 || number >> field.bits === 0)) return number;
    }
    p.seek(start);
    const value = parseField(p, schema, field);
    this.at = p.start;
    return value;
  }
}
