// Draws a struct or union byte by byte, eight bytes to a row.
import type { FieldReport, RecordReport, Span } from "../../../src/clib/report/report.ts";
import { place, typeText } from "../../../src/clib/report/report-table.ts";
import { element } from "../dom.ts";
import { count } from "../text.ts";

const ROW_BYTES = 8;
const ROW_BITS = ROW_BYTES * 8;
/** A longer run of rows inside one member is drawn as a single line of text. */
const MAX_PLAIN_ROWS = 3;
const MAX_MEMBERS = 200;
const MAX_OPENED_BYTES = 128;
const MAX_OPENED_DEPTH = 4;
const HUES = [250, 150, 70, 320, 200, 25, 110, 285];

/** A member, or with no hue, padding. */
interface Piece extends Span {
  readonly label: string;
  readonly hue?: number;
}

type Records = ReadonlyMap<string, RecordReport>;

/** `records` has the target's other records, by name. */
export function drawRecord(record: RecordReport, records: Records): HTMLElement[] {
  const { kind, size, align, fields } = record;
  const shown = fields.slice(0, MAX_MEMBERS);
  const members = shown.map((field, index) => piecesOf(field, [], hueOf(field, index), records));
  const drawnBits = shown.length < fields.length && kind === "struct" ? fields[shown.length].offsetBits : size * 8;
  const padding = record.padding.filter(({ offsetBits }) => offsetBits < drawnBits).map(asPadding);
  // The members of a union overlap, so each gets rows of its own, with the bytes that it leaves unused.
  const lanes =
    kind === "struct"
      ? [[...members.flat(), ...padding]]
      : shown.map(({ sizeBits }, index) => {
          const unused = asPadding({ offsetBits: sizeBits, sizeBits: size * 8 - sizeBits });
          return sizeBits > 0 ? [...members[index], unused] : [];
        });

  const picture = element(
    "div",
    {
      class: "bytes",
      role: "img",
      "aria-label": `The bytes of ${record.name}`,
      style: `--digits: ${`${size}`.length}`,
    },
    size > 0 && ruler(),
    ...lanes.map((lane) => element("div", { class: "lane" }, ...drawLane(lane))),
  );
  const list = shown.map((field, index) =>
    element(
      "li",
      {},
      element("span", painted("swatch", hueOf(field, index))),
      element("code", {}, `${nameOf(field)}: ${typeText(field)}`),
      element("small", {}, place(field)),
    ),
  );
  const summary = shown.length < fields.length ? `The first ${shown.length} of ${fields.length} members` : "Members";
  return [
    element("span", { class: "location" }, count(size, "byte")),
    element("small", {}, `aligned to ${align} · ${describePadding(record)}`),
    picture,
    element("details", {}, element("summary", {}, summary), element("ul", { class: "members" }, ...list)),
  ];
}

function describePadding({ padding, fields }: RecordReport): string {
  const bits = padding.reduce((sum, { sizeBits }) => sum + sizeBits, 0);
  const amount = bits % 8 === 0 ? count(bits / 8, "byte") : count(bits, "bit");
  const ofItsOwn = fields.some(({ record }) => record !== undefined) ? " of its own" : "";
  return `${bits > 0 ? `${amount} of` : "no"} padding${ofItsOwn}`;
}

/** A member as one piece or, if it is a small struct, as its own members and padding. */
function piecesOf(field: FieldReport, outer: FieldReport[], hue: number | undefined, records: Records): Piece[] {
  const { offsetBits, sizeBits } = field;
  if (sizeBits === 0) return [];
  const path = [...outer, field];
  const label = field.name === undefined ? nameOf(field) : path.flatMap(({ name }) => name ?? []).join(".");
  const inner = records.get(field.record ?? "");
  const opens = inner?.kind === "struct" && inner.size * 8 === sizeBits && !field.type.endsWith("]");
  if (!opens || inner.size > MAX_OPENED_BYTES || outer.length >= MAX_OPENED_DEPTH)
    return [{ offsetBits, sizeBits, label, hue }];
  const members = inner.fields.flatMap((member) =>
    piecesOf(member, path, holdsNothing(member) ? undefined : hue, records),
  );
  const pieces = [...members, ...inner.padding.map(asPadding)];
  return pieces.map((piece) => ({ ...piece, offsetBits: offsetBits + piece.offsetBits }));
}

function nameOf({ name }: FieldReport): string {
  return name ?? "(unnamed)";
}

/** An unnamed bit-field holds no value, so it is drawn as padding. */
function holdsNothing({ name, bitField }: FieldReport): boolean {
  return name === undefined && bitField;
}

function hueOf(field: FieldReport, index: number): number | undefined {
  return holdsNothing(field) ? undefined : HUES[index % HUES.length];
}

function painted(className: string, hue: number | undefined, style = ""): Record<string, string> {
  return hue === undefined
    ? { class: `${className} padding`, style }
    : { class: className, style: `--hue: ${hue}; ${style}` };
}

function asPadding(span: Span): Piece {
  return { ...span, label: "padding" };
}

/** The style that puts an element on some of a row's bits. The first column holds the offset. */
function onBits(first: number, bits: number): string {
  return `grid-column: ${first + 2} / span ${bits}`;
}

function ruler(): HTMLElement {
  const marks = Array.from({ length: ROW_BYTES }, (_, byte) =>
    element("span", { style: onBits(byte * 8, 8) }, `${byte}`),
  );
  return element("div", { class: "byte-row ruler" }, ...marks);
}

/** Rows for pieces that do not overlap. */
function drawLane(pieces: readonly Piece[]): HTMLElement[] {
  const rows = new Map<number, HTMLElement>();
  const closeUps = new Map<number, HTMLElement[]>();
  const solid = pieces.filter(({ sizeBits }) => sizeBits > 0);
  for (const piece of solid.sort((left, right) => left.offsetBits - right.offsetBits)) {
    const first = Math.floor(piece.offsetBits / ROW_BITS);
    const last = Math.ceil((piece.offsetBits + piece.sizeBits) / ROW_BITS) - 1;
    const between = last - first - 1;
    for (let index = first; index <= last; index++) {
      const row = rows.get(index) ?? emptyRow(index);
      rows.set(index, row);
      if (index === first + 1 && between > MAX_PLAIN_ROWS) {
        row.append(element("span", { class: "gap" }, `⋮ ${count(between * ROW_BYTES, "byte")} more`));
        index = last - 1;
      } else {
        row.append(drawPiece(piece, index * ROW_BITS));
      }
    }
    if (isSliver(piece)) closeUps.set(last, [...(closeUps.get(last) ?? []), drawBits(piece)]);
  }
  return [...rows].flatMap(([index, row]) => [row, ...(closeUps.get(index) ?? [])]);
}

/** Whether a piece is a bit-field too narrow for its name to be read in its row. */
function isSliver({ offsetBits, sizeBits, hue }: Piece): boolean {
  return hue !== undefined && sizeBits < 16 && (offsetBits % 8 !== 0 || sizeBits % 8 !== 0);
}

/** A close-up of the bytes that hold a bit-field, with a cell for each bit. */
function drawBits({ offsetBits, sizeBits, label, hue }: Piece): HTMLElement {
  const first = offsetBits % 8;
  const cells = Array.from({ length: Math.ceil((first + sizeBits) / 8) * 8 }, (_, bit) =>
    element("i", bit >= first && bit < first + sizeBits ? { class: "set" } : {}),
  );
  const caption = `${label}: ${count(sizeBits, "bit")} in byte ${Math.floor(offsetBits / 8)}`;
  return element("div", { class: "bit-row", style: `--hue: ${hue}` }, ...cells, element("span", {}, caption));
}

function emptyRow(index: number): HTMLElement {
  return element("div", { class: "byte-row" }, element("span", { class: "offset" }, `${index * ROW_BYTES}`));
}

/** The part of a piece that lies in the row starting at `rowStart`. */
function drawPiece(piece: Piece, rowStart: number): HTMLElement {
  const { offsetBits, sizeBits, label, hue } = piece;
  const start = Math.max(offsetBits, rowStart);
  const bits = Math.min(offsetBits + sizeBits, rowStart + ROW_BITS) - start;
  const style = `${onBits(start - rowStart, bits)}; --bits: ${bits}; --skew: ${start % 8}`;
  const attributes = { ...painted("span", hue, style), title: `${label}: ${place(piece)}` };
  return element("span", attributes, hue !== undefined && label);
}
