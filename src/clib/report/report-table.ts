// Prints ABI reports as text, with one column for each target.
import { printable } from "../../support/printable.ts";
import type {
  AbiReport,
  FieldReport,
  FunctionReport,
  RecordReport,
  Span,
  UnusableReport,
  ValueReport,
} from "./report.ts";

/** A row of cells, each of one or more lines. */
type Row = readonly (readonly string[])[];

/** The lines of a cell are wrapped so that the targets' columns share about this many characters. */
const SHARED_WIDTH = 100;
const LEAST_WIDTH = 32;

export function formatReports(reports: readonly AbiReport[]): string {
  const targets = reports.map((report) => report.target);
  const functions = byName(reports.map((report) => report.functions));
  const records = byName(reports.map((report) => report.records));
  const blocks = [
    ...functions.map((each) => functionBlock(targets, each)),
    ...records.map((each) => recordBlock(targets, each)),
  ];
  return blocks.join("\n");
}

/** Lines up the entries of one name across targets. A header may declare a name on only some. */
export function byName<T extends { readonly name: string }>(lists: readonly (readonly T[])[]): (T | undefined)[][] {
  const rows = new Map<string, (T | undefined)[]>();
  for (const [column, list] of lists.entries()) {
    for (const entry of list) {
      const row = rows.get(entry.name) ?? lists.map(() => undefined);
      row[column] = entry;
      rows.set(entry.name, row);
    }
  }
  return [...rows.values()];
}

function functionBlock(targets: string[], entries: (FunctionReport | UnusableReport | undefined)[]): string {
  const usable = entries.map((entry) => (entry && "ir" in entry ? entry : undefined));
  const rows: Row[] = [[[""], ...targets.map((target) => [target])]];
  const valueRow = (
    label: (value: ValueReport) => string,
    pick: (entry: FunctionReport) => ValueReport | undefined,
  ) => {
    const values = usable.map((entry) => entry && pick(entry));
    const first = values.find((value) => value && value.type !== "void");
    if (first) rows.push([[label(first), `  ${first.type}`], ...values.map(valueCell)]);
  };
  valueRow(
    () => "result",
    (entry) => entry.result,
  );
  const count = Math.max(...usable.map((entry) => entry?.params.length ?? 0));
  for (let index = 0; index < count; index++) {
    valueRow(
      (value) => value.name ?? `#${index + 1}`,
      (entry) => entry.params[index],
    );
  }

  const notes = entries.flatMap((entry, column) => {
    const on = targets.length > 1 ? ` on ${targets[column]}` : "";
    if (!entry) return [`not declared${on}`];
    if ("error" in entry) return [`cannot be called${on}: ${entry.error}`];
    return [`IR${on}: ${entry.ir}`, ...entry.warnings.map(({ message }) => `warning${on}: ${message}`)];
  });
  const titles = new Set(entries.flatMap((entry) => entry?.declaration ?? []));
  return block([...titles], rows.length > 1 ? rows : [], notes);
}

function valueCell(value: ValueReport | undefined): string[] {
  if (!value) return ["-"];
  const carriers = value.ir.length > 0 ? `: ${value.ir.join(", ")}` : "";
  return [value.location, `${value.kind}${carriers}`, `(${value.reason})`];
}

function recordBlock(targets: string[], entries: (RecordReport | undefined)[]): string {
  const row = (label: string, cell: (record: RecordReport) => string[]): Row => [
    [label],
    ...entries.map((record) => (record ? cell(record) : ["-"])),
  ];
  const rows: Row[] = [[[""], ...targets.map((target) => [target])]];
  rows.push(row("size, alignment", ({ size, align }) => [`${size}, ${align}`]));
  const members = byName(entries.map((record) => record?.fields.map(keyed) ?? []));
  for (const member of members) {
    const first = member.find((entry) => entry !== undefined);
    const cells = member.map((entry) => [entry ? place(entry.field) : "-"]);
    if (first) rows.push([[`${first.field.name ?? "(unnamed)"}: ${typeText(first.field)}`], ...cells]);
  }
  rows.push(row("padding", ({ padding }) => (padding.length > 0 ? padding.map(place) : ["none"])));
  return block([entries.find((record) => record)?.name ?? ""], rows, []);
}

function keyed(field: FieldReport, index: number) {
  return { name: field.name ?? `#${index}`, field };
}

export function typeText({ type, record }: FieldReport): string {
  return record === undefined ? type : type.replace(/(struct|union) \(unnamed\)/, () => record);
}

export function place({ offsetBits, sizeBits }: Span): string {
  const [offset, bit] = [Math.floor(offsetBits / 8), offsetBits % 8];
  const count = (amount: number, unit: string) => `${amount} ${unit}${amount === 1 ? "" : "s"}`;
  if (bit === 0 && sizeBits % 8 === 0) return `${count(sizeBits / 8, "byte")} at ${offset}`;
  return `${count(sizeBits, "bit")} at ${offset}, bit ${bit}`;
}

function block(titles: readonly string[], rows: readonly Row[], notes: readonly string[]): string {
  const limit = Math.max(LEAST_WIDTH, Math.floor(SHARED_WIDTH / ((rows[0]?.length ?? 2) - 1)));
  const wrapped = rows.map((row) =>
    row.map((cell, column) => (column === 0 ? cell : cell.flatMap((line) => wrap(line, limit)))),
  );
  const widths: number[] = [];
  for (const row of wrapped) {
    for (const [column, cell] of row.entries()) {
      for (const line of cell) widths[column] = Math.max(widths[column] ?? 0, line.length);
    }
  }
  const lines = wrapped.flatMap((row) =>
    Array.from({ length: Math.max(...row.map((cell) => cell.length)) }, (_, at) =>
      row
        .map((cell, column) => (cell[at] ?? "").padEnd(widths[column]))
        .join("   ")
        .trimEnd(),
    ),
  );
  const text = [...titles, ...[...lines, ...notes].map((line) => `  ${line}`)];
  // File names come from the header, and must not reach a terminal as control characters.
  return `${text.map(printable).join("\n")}\n`;
}

function wrap(text: string, limit: number): string[] {
  if (text.length <= limit) return [text];
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < limit) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(last === undefined ? word : `  ${word}`);
  }
  return lines;
}
