import { IRFunction } from "../ir/function.ts";
import { UNNAMED_ADDRS } from "../ir/globals.ts";
import type { Attachment } from "../ir/metadata.ts";
import { functionType, type Type } from "../ir/types.ts";
import { parseAlignment, parseAttributes, parseCallingConvention, type WrittenAttributes } from "./parse-attributes.ts";
import { parseBody } from "./parse-body.ts";
import { resolveBlockAddresses, takeKey } from "./parse-expression.ts";
import { applyPrefix, parseComdatUse, parsePrefix } from "./parse-global.ts";
import { parseAttachment } from "./parse-metadata.ts";
import { parseAddressSpace, parseResultType, parseType } from "./parse-type.ts";
import { parseTypedConstant } from "./parse-value.ts";
import type { Parser } from "./parser.ts";
import { type Key, NEXT_NUMBER, nameOfKey } from "./scope.ts";

interface WrittenParameter {
  readonly start: number;
  readonly type: Type;
  readonly attributes: WrittenAttributes;
  readonly key: Key;
}

/** Parses `declare …` or `define … { … }`. */
export function parseFunction(p: Parser): void {
  const { start, scope } = p;
  const hasBody = p.token === "define";
  p.next();
  const attachments = hasBody ? undefined : parseAttachments(p);
  const prefix = parsePrefix(p);
  const { linkage = "external" } = prefix;
  if (
    hasBody
      ? ["extern_weak", "appending", "common"].includes(linkage)
      : linkage !== "external" && linkage !== "extern_weak"
  ) {
    p.fail(`a function ${hasBody ? "with" : "without"} a body cannot be ${linkage}`, start);
  }
  const callingConvention = parseCallingConvention(p);
  const result = parseAttributes(p, "result");
  const typeStart = p.start;
  const returns = parseResultType(p);
  const writtenKey = takeKey(p, "@name", "@0");
  const { parameters, variadic } = parseParameters(p);
  const type = p.checked(typeStart, () =>
    functionType(
      returns,
      parameters.map((parameter) => parameter.type),
      { variadic },
    ),
  );
  const unnamedAddr = p.acceptOneOf(UNNAMED_ADDRS);

  const fn = new IRFunction(p.module, nameOfKey(writtenKey), type, parseAddressSpace(p, p.layout.programAddressSpace));
  applyPrefix(fn, prefix);
  fn.callingConvention = callingConvention;
  fn.unnamedAddr = unnamedAddr;
  const key = scope.defineGlobal(writtenKey, fn, start);
  const params = parameters.map((parameter) => parameter.attributes);
  p.attributes.whenResolved({ function: parseAttributes(p, "function"), result, params }, fn);
  parseProperties(p, fn);
  fn.attachments = attachments ?? parseAttachments(p);

  scope.function = fn;
  parameters.forEach((parameter, index) => {
    scope.defineLocal(parameter.key, fn.params[index], parameter.start);
    p.positions?.record(fn.params[index], parameter.start);
  });
  if (hasBody) {
    parseBody(p);
    resolveBlockAddresses(p, key, (label) => scope.findLocal(label));
  }
  scope.finishFunction();
}

function parseAttachments(p: Parser): Attachment[] {
  const attachments: Attachment[] = [];
  while (p.token === "!name") attachments.push(parseAttachment(p));
  return attachments;
}

function parseParameters(p: Parser): { parameters: WrittenParameter[]; variadic: boolean } {
  const parameters: WrittenParameter[] = [];
  let variadic = false;
  p.expect("(");
  if (p.token !== ")") {
    do {
      variadic = p.accept("...");
      if (variadic) break;
      const start = p.start;
      const type = parseType(p);
      const attributes = parseAttributes(p, "parameter");
      const key = p.token === "%name" ? p.word : p.token === "%0" ? p.number : NEXT_NUMBER;
      if (key !== NEXT_NUMBER) p.next();
      parameters.push({ start, type, attributes, key });
    } while (p.accept(","));
  }
  p.close(")");
  return { parameters, variadic };
}

/** In the order of their places among a function's operands. */
const FUNCTION_OPERANDS = ["personality", "prefix", "prologue"];

function parseProperties(p: Parser, fn: IRFunction): void {
  if (p.accept("section")) fn.section = p.takeString() || undefined;
  if (p.accept("partition")) fn.partition = p.takeString() || undefined;
  parseComdatUse(p, fn);
  if (p.accept("align")) fn.align = parseAlignment(p);
  if (p.accept("gc")) fn.gc = p.takeString() || undefined;
  for (const keyword of ["prefix", "prologue", "personality"]) {
    if (p.accept(keyword)) fn.setOperand(FUNCTION_OPERANDS.indexOf(keyword), parseTypedConstant(p));
  }
}
