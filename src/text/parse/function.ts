import { functionType } from "../../ir/compound-types.ts";
import { IRFunction } from "../../ir/function.ts";
import { type Linkage, UNNAMED_ADDRS } from "../../ir/globals.ts";
import type { Attachment } from "../../ir/metadata.ts";
import type { Type } from "../../ir/types.ts";
import type { Constant } from "../../ir/value.ts";
import { listOf, withoutSpareRoom } from "../../support/lists.ts";
import { parseAlignment, parseAttributes, parseCallingConvention, type WrittenAttributes } from "./attributes.ts";
import { parseBody } from "./body.ts";
import { resolveBlockAddresses, takeKey } from "./expression.ts";
import { applyPrefix, parseComdatUse, parsePrefix } from "./global.ts";
import { parseAttachment } from "./metadata.ts";
import type { Parser } from "./parser.ts";
import { type Key, NEXT_NUMBER, nameOfKey } from "./scope.ts";
import { parseAddressSpace, parseResultType, parseType } from "./type.ts";
import { parseTypedConstant } from "./value.ts";

interface WrittenParameters {
  readonly starts: number[];
  readonly types: Type[];
  readonly attributes: WrittenAttributes[];
  readonly keys: Key[];
  variadic: boolean;
}

const NOT_FOR_BODIES: readonly Linkage[] = ["extern_weak", "appending", "common"];

/** Parses `declare …` or `define … { … }`. */
export function parseFunction(p: Parser): void {
  const { start, scope } = p;
  const hasBody = p.token === "define";
  p.next();
  const attachments = hasBody ? undefined : parseAttachments(p);
  const prefix = parsePrefix(p);
  const { linkage = "external" } = prefix;
  if (hasBody ? NOT_FOR_BODIES.includes(linkage) : linkage !== "external" && linkage !== "extern_weak") {
    p.fail(`a function ${hasBody ? "with" : "without"} a body cannot be ${linkage}`, start);
  }
  const callingConvention = parseCallingConvention(p);
  const result = parseAttributes(p, "result");
  const typeStart = p.start;
  const returns = parseResultType(p);
  const writtenKey = takeKey(p, "@name", "@0");
  const parameters = parseParameters(p);
  const { types, variadic } = parameters;
  const type = p.checked(typeStart, () => functionType(returns, types, { variadic }));
  const unnamedAddr = p.acceptOneOf(UNNAMED_ADDRS);

  const fn = new IRFunction(p.module, nameOfKey(writtenKey), type, parseAddressSpace(p, p.layout.programAddressSpace));
  applyPrefix(fn, prefix);
  fn.callingConvention = callingConvention;
  fn.unnamedAddr = unnamedAddr;
  const key = scope.defineGlobal(writtenKey, fn, start);
  p.attributes.whenResolved({ function: parseAttributes(p, "function"), result, params: parameters.attributes }, fn);
  parseProperties(p, fn);
  fn.attachments = (hasBody ? parseAttachments(p) : attachments) ?? fn.attachments;

  scope.function = fn;
  for (const param of fn.params) {
    scope.defineLocal(parameters.keys[param.index], param, parameters.starts[param.index]);
    p.positions?.record(param, parameters.starts[param.index]);
  }
  if (hasBody) {
    parseBody(p);
    resolveBlockAddresses(p, key, (label) => scope.findLocal(label));
  }
  scope.finishFunction();
}

function parseAttachments(p: Parser): Attachment[] | undefined {
  if (p.token !== "!name") return undefined;
  const attachments = listOf<Attachment>();
  while (p.token === "!name") attachments.push(parseAttachment(p));
  return withoutSpareRoom(attachments);
}

function parseParameters(p: Parser): WrittenParameters {
  const parameters: WrittenParameters = { starts: [], types: [], attributes: [], keys: [], variadic: false };
  p.expect("(");
  if (p.token !== ")") {
    do {
      parameters.variadic = p.accept("...");
      if (parameters.variadic) break;
      parameters.starts.push(p.start);
      parameters.types.push(parseType(p));
      parameters.attributes.push(parseAttributes(p, "parameter"));
      const key = p.token === "%name" ? p.word : p.token === "%0" ? p.number : NEXT_NUMBER;
      if (key !== NEXT_NUMBER) p.next();
      parameters.keys.push(key);
    } while (p.accept(","));
  }
  p.close(")");
  return parameters;
}

function parseProperties(p: Parser, fn: IRFunction): void {
  if (p.accept("section")) fn.section = p.takeString() || undefined;
  if (p.accept("partition")) fn.partition = p.takeString() || undefined;
  parseComdatUse(p, fn);
  if (p.accept("align")) fn.align = parseAlignment(p);
  if (p.accept("prefalign")) {
    p.expect("(");
    fn.preferredAlign = parseAlignment(p);
    p.expect(")");
  }
  if (p.accept("gc")) fn.gc = p.takeString() || undefined;
  if (p.accept("prefix")) fn.prefix = parseTypedConstant(p) as Constant;
  if (p.accept("prologue")) fn.prologue = parseTypedConstant(p) as Constant;
  // The setter would refuse a reference to a later function.
  if (p.accept("personality")) fn.setOperand(0, parseTypedConstant(p));
}
