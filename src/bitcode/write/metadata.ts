import type { MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { concatBytes, encodeText } from "../../support/text.ts";
import { IN_METADATA } from "../abbreviations.ts";
import { METADATA } from "../codes.ts";
import { type NodeLayout, POINTER_AUTH_WIDTHS, STORED } from "../node-layouts.ts";
import { byteLength } from "./id-table.ts";
import { hasComputedSize, type MetadataTable } from "./metadata-table.ts";
import { RecordWriter } from "./record-writer.ts";

/** Writes all strings as one record: their lengths as a bit stream, and then their bytes. */
export function writeStrings(out: RecordWriter, strings: readonly string[]): void {
  if (strings.length === 0) return;
  const joined = strings.join("");
  const bytes = encodeText(joined);
  // A plain `BitWriter` would do, but a second class would make V8 compile all the writing of bits again.
  const lengths = new RecordWriter(0);
  for (const string of strings) lengths.vbr(bytes.length === joined.length ? string.length : byteLength(string), 6);
  const lengthBytes = concatBytes(lengths.finish());
  out.push(strings.length);
  out.push(lengthBytes.length);
  out.emitBlob(IN_METADATA.strings, lengthBytes, bytes);
}

export function writeNodes(out: RecordWriter, table: MetadataTable, nodes: readonly MetadataNode[]): void {
  for (let index = 0; index < nodes.length; index++) writeNode(out, table, nodes[index]);
}

function writeNode(out: RecordWriter, table: MetadataTable, node: MetadataNode): void {
  const { schema, fields, distinct } = node;
  if (schema === null) {
    for (let index = 0; index < fields.length; index++) out.push(table.optionalId(fields[index]));
    out.emit(distinct ? METADATA.distinctTuple : METADATA.tuple);
    return;
  }
  const layout = table.layoutOf(node);
  const sizeBit = hasComputedSize(node, layout) ? layout.sizeBit : 0;
  out.push((distinct ? 1 : 0) | layout.version | sizeBit | (layout.flag >= 0 && fields[layout.flag] ? 2 : 0));
  const { columns } = layout;
  for (let column = 0; column < columns.length; column++) {
    const { index, stored } = columns[column];
    const field = fields[index];
    if (stored === STORED.node || stored === STORED.bound) out.push(table.optionalId(field));
    else if (stored === STORED.string) out.push(field === "" ? 0 : table.optionalId(field));
    else if (stored === STORED.unsigned) out.pushInteger(field as number | bigint);
    else if (stored === STORED.boolean) out.push(field ? 1 : 0);
    else if (stored === STORED.requiredNode) out.push(table.id(field));
    else if (stored !== STORED.size) pushSpecial(out, table, layout, fields, index, stored);
    else if (sizeBit === 0) out.pushInteger((field ?? 0) as number | bigint);
    else out.push(table.optionalId(field || null));
  }
  for (let index = schema.fields.length; index < fields.length; index++) {
    if (schema.rest === "numbers") out.pushInteger(fields[index] as number | bigint);
    else out.push(table.optionalId(fields[index]));
  }
  out.emit(layout.code);
}

/** The width at which an integer is written, which leaves room for a sign unless it is known to have none. */
function widthOf(value: MetadataField, isUnsigned: boolean): number {
  const integer = BigInt(value as number | bigint);
  const digits = (integer < 0n ? ~integer : integer).toString(2).length;
  return Math.max(64, isUnsigned ? digits : digits + 1);
}

function pushSpecial(
  out: RecordWriter,
  table: MetadataTable,
  layout: NodeLayout,
  fields: readonly MetadataField[],
  index: number,
  stored: number,
): void {
  const field = fields[index];
  switch (stored) {
    case STORED.signed:
      out.push(field as number);
      break;
    case STORED.unlessZero:
      if (field !== 0) out.push(field as number);
      break;
    case STORED.exactString:
      if (field !== null || index < fields.length - 1) out.push(table.optionalId(field));
      break;
    case STORED.plusOne:
      out.pushInteger(field === null ? 0 : Number(field) + 1);
      break;
    case STORED.orOnes32:
      out.push(Number(field ?? -1));
      break;
    case STORED.orOnes64:
      out.pushInteger(Number(field ?? -1));
      break;
    case STORED.language: {
      const name = Number(fields[layout.schema.indexOf.sourceLanguageName]);
      out.pushHalves(name || Number(field), name === 0 ? 0 : 1 << 31);
      break;
    }
    case STORED.pointerAuth:
      out.push(
        field
          ? POINTER_AUTH_WIDTHS.reduceRight((bits, width, at) => (bits << width) | Number(fields[index + at]), 0)
          : 0,
      );
      break;
    case STORED.width:
      out.push(widthOf(field, fields[layout.flag] === true));
      break;
    case STORED.words:
      out.pushWords(BigInt(field as number | bigint), widthOf(field, fields[layout.flag] === true));
      break;
    case STORED.wide: {
      const value = BigInt(field as number | bigint);
      const width = widthOf(field, false);
      out.pushHalves(width, Math.ceil(BigInt.asUintN(width, value).toString(16).length / 16));
      out.pushWords(value, width);
      break;
    }
    default:
      out.push(0);
  }
}
