// A card for each function and record, with a column for each target.
import type { FunctionReport, RecordReport, UnusableReport, ValueReport } from "../../../src/clib/report/report.ts";
import { byName } from "../../../src/clib/report/report-table.ts";
import { element, placeholder } from "../dom.ts";
import { count } from "../text.ts";
import type { Column } from "./analyse.ts";
import { drawRecord } from "./record.ts";

const MAX_CARDS = 100;

interface Row {
  readonly name: string;
  readonly type?: string;
  readonly cells: readonly HTMLElement[][];
}

export function drawReport(columns: readonly Column[]): HTMLElement[] {
  if (columns.length === 0) return [placeholder("Pick one or more targets.")];
  const functions = byName(columns.map(({ report }) => report?.functions ?? []));
  const records = byName(columns.map(({ report }) => report?.records ?? []));
  const statics = [...new Set(columns.flatMap((column) => column.statics ?? []))];
  if (functions.length + records.length + statics.length === 0)
    return [placeholder("Declare a function, a struct or a union.")];
  return [
    ...limited(functions, "function", (entries) => functionCard(columns, entries)),
    ...limited(statics, "static function", staticNote),
    ...limited(records, "record", (entries) => recordCard(columns, entries)),
  ];
}

function staticNote(name: string): HTMLElement {
  const text = `${name} is static, so no other file can call it, and the compiler may pass its arguments as it likes.`;
  return element("p", { class: "card note" }, `${text} It is in the IR if something uses it.`);
}

function limited<T>(items: readonly T[], noun: string, draw: (item: T) => HTMLElement): HTMLElement[] {
  const cards = items.slice(0, MAX_CARDS).map(draw);
  if (items.length > MAX_CARDS) cards.push(placeholder(`Not shown: ${count(items.length - MAX_CARDS, noun)}.`));
  return cards;
}

function functionCard(columns: readonly Column[], entries: (FunctionReport | UnusableReport | undefined)[]) {
  const usable = entries.map((entry) => (entry && "ir" in entry ? entry : undefined));
  const valueRows = (fallback: string, values: (ValueReport | undefined)[]): Row[] => {
    const first = values.find((value) => value && value.type !== "void");
    return first ? [{ name: first.name ?? fallback, type: first.type, cells: values.map(valueCell) }] : [];
  };
  const params = (index: number) => usable.map((entry) => entry?.params[index]);
  const results = usable.map((entry) => entry?.result);
  const length = Math.max(...usable.map((entry) => entry?.params.length ?? 0));
  return card(entries.find((entry) => entry)?.declaration ?? "", columns, [
    ...Array.from({ length }, (_, index) => valueRows(`#${index + 1}`, params(index))).flat(),
    ...valueRows("result", results),
    { name: "IR", cells: entries.map((entry, index) => (entry ? signatureCell(entry) : absent(columns[index]))) },
  ]);
}

function valueCell(value: ValueReport | undefined): HTMLElement[] {
  if (!value) return [element("small", {}, "–")];
  return [
    element("span", { class: "location" }, `${value.location} `),
    element("span", { class: `kind ${value.kind}` }, value.kind),
    element("code", { class: "carriers" }, value.ir.join(", ")),
    element("small", {}, value.reason),
  ];
}

function signatureCell(entry: FunctionReport | UnusableReport): HTMLElement[] {
  if ("error" in entry) return [element("p", { class: "error" }, `Cannot be called. ${entry.error}`)];
  const warnings = entry.warnings.map(({ message }) => element("small", { class: "warning" }, `Warning: ${message}`));
  return [element("code", {}, `declare ${entry.ir}`), ...warnings];
}

function recordCard(columns: readonly Column[], entries: (RecordReport | undefined)[]): HTMLElement {
  const cells = entries.map((record, index) => {
    const column = columns[index];
    return record
      ? drawRecord(record, new Map(column.report?.records.map((each) => [each.name, each])))
      : absent(column);
  });
  return card(entries.find((entry) => entry)?.name ?? "", columns, [{ name: "layout", cells }]);
}

function absent({ problems: [first] }: Column): HTMLElement[] {
  return [first ? element("small", { class: "error" }, "See the errors for this target.") : element("small", {}, "–")];
}

function card(title: string, columns: readonly Column[], rows: readonly Row[]): HTMLElement {
  const heads = columns.map(({ target }) => element("th", { scope: "col" }, target));
  const body = rows.map(({ name, type, cells }) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name, type && element("small", {}, type)),
      ...cells.map((cell, index) => element("td", { "data-target": columns[index].target }, ...cell)),
    ),
  );
  const table = element(
    "table",
    { style: `--columns: ${columns.length}` },
    element("thead", {}, element("tr", {}, element("td"), ...heads)),
    element("tbody", {}, ...body),
  );
  const scroller = element("div", { class: "scroll", tabindex: "0", role: "group", "aria-label": title }, table);
  return element("section", { class: "card" }, element("h3", {}, title), scroller);
}
