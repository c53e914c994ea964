// Draws a struct or union byte by byte, eight bytes to a row.
import type { FieldReport, RecordReport, Span } from "../../../src/abi/report.ts";
import { place, typeText } from "../../../src/abi/report-table.ts";
import { element } from "../dom.ts";
import { count } from "../text.ts";

const ROW_BYTES = 8;
const ROW_BITS = ROW_BYTES * 8;
/** A longer run of rows inside one member is drawn as a single line of text. */
const MAX_PLAIN_ROWS = 3;
const MAX_MEMBERS = 200;
const HUES = [250, 150, 70, 320, 200, 25, 110, 285];

/** A member, or with no hue, padding. */
interface Piece extends Span {
  readonly label: string;
  readonly hue?: number;
}

export function drawRecord(record: RecordReport): HTMLElement[] {
  const { kind, size, align, fields } = record;
  const shown = fields.slice(0, MAX_MEMBERS);
  const members = shown.map((field, index) => ({ ...field, label: nameOf(field), hue: hueOf(field, index) }));
  const drawnBits = shown.length < fields.length && kind === "struct" ? fields[shown.length].offsetBits : size * 8;
  const padding = record.padding.filter(({ offsetBits }) => offsetBits < drawnBits).map(asPadding);
  const solid = members.filter(({ sizeBits }) => sizeBits > 0);
  // The members of a union overlap, so each gets rows of its own, with the bytes that it leaves unused.
  const lanes =
    kind === "union"
      ? solid.map((member) => [
          member,
          asPadding({ offsetBits: member.sizeBits, sizeBits: size * 8 - member.sizeBits }),
        ])
      : [[...solid, ...padding].sort((left, right) => left.offsetBits - right.offsetBits)];

  const paddingBits = record.padding.reduce((sum, { sizeBits }) => sum + sizeBits, 0);
  const paddingText = paddingBits % 8 === 0 ? count(paddingBits / 8, "byte") : count(paddingBits, "bit");
  const picture = element(
    "div",
    {
      class: "bytes",
      role: "img",
      "aria-label": `The bytes of ${record.name}`,
      style: `--digits: ${`${size}`.length}`,
    },
    size > 0 && ruler(),
    ...lanes.flatMap(drawLane),
  );
  const list = shown.map((field) =>
    element("li", {}, element("code", {}, `${nameOf(field)}: ${typeText(field)}`), element("small", {}, place(field))),
  );
  const summary = shown.length < fields.length ? `The first ${shown.length} of ${fields.length} members` : "Members";
  return [
    element("span", { class: "location" }, count(size, "byte")),
    element("small", {}, `aligned to ${align}, ${paddingBits > 0 ? `${paddingText} of` : "no"} padding`),
    picture,
    element("details", {}, element("summary", {}, summary), element("ul", { class: "members" }, ...list)),
  ];
}

function nameOf({ name }: FieldReport): string {
  return name ?? "(unnamed)";
}

/** An unnamed bit-field holds no value, so it looks like padding. */
function hueOf({ name, bitField }: FieldReport, index: number): number | undefined {
  return name === undefined && bitField ? undefined : HUES[index % HUES.length];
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

/** Rows for pieces that are in order and do not overlap. */
function drawLane(pieces: readonly Piece[]): HTMLElement[] {
  const rows = new Map<number, HTMLElement>();
  for (const piece of pieces.filter(({ sizeBits }) => sizeBits > 0)) {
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
  }
  return [...rows.values()];
}

function emptyRow(index: number): HTMLElement {
  return element("div", { class: "byte-row" }, element("span", { class: "offset" }, `${index * ROW_BYTES}`));
}

/** The part of a piece that lies in the row starting at `rowStart`. */
function drawPiece(piece: Piece, rowStart: number): HTMLElement {
  const { offsetBits, sizeBits, label, hue } = piece;
  const start = Math.max(offsetBits, rowStart);
  const bits = Math.min(offsetBits + sizeBits, rowStart + ROW_BITS) - start;
  const isWholeBytes = start % 8 === 0 && bits % 8 === 0;
  const style = `${onBits(start - rowStart, bits)}; --bytes: ${isWholeBytes ? bits / 8 : 1}; --hue: ${hue ?? 0}`;
  const attributes = { class: hue === undefined ? "span padding" : "span", style, title: `${label}: ${place(piece)}` };
  return element("span", attributes, hue !== undefined && label);
}
