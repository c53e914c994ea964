import { type Body, type FunctionOptions, formatValue, Module } from "irsmith";

export function x86Module() {
  return new Module("test", { target: "x86_64-linux-gnu" });
}

/** Defines `@f` in a module of its own. */
export function define(options: FunctionOptions, body: Body) {
  return x86Module().define("f", options, body);
}

/** The lines of `@f`'s body, trimmed, less the first label and empty lines. */
export function bodyOf(options: FunctionOptions, body: Body) {
  const lines = formatValue(define(options, body)).split("\n");
  return lines.slice(2, -1).flatMap((line) => line.trim() || []);
}
