// Our side of generated calls, written as a compiler that knows no convention would, and then put through the pass.
import { storeValue } from "../../src/abi/emit/memory.ts";
import { memoryType, valueType } from "../../src/abi/ir-types.ts";
import { baseElement, fieldsOf, isAggregate } from "../../src/abi/shapes.ts";
import { isSigned } from "../../src/c/resolve.ts";
import { type CType, importC, sizeOf } from "../../src/c.ts";
import {
  arrayType,
  assertValid,
  i8,
  Module,
  parseModule,
  structType,
  type Target,
  type Type,
} from "../../src/index.ts";
import { lowerCCalls } from "../../src/passes.ts";
import { type Case, type CaseOptions, check, fetchedType, make } from "./call-cases.ts";

/** The types that IR alone can describe. */
export const WITHOUT_HEADER: Partial<CaseOptions> = {
  isPlain: true,
  without: [
    "union",
    "anonymous",
    "bit-field",
    "packed",
    "aligned",
    "pragma pack",
    "empty",
    "flexible",
    "complex",
    "complex integer",
  ],
};

const overlaps = (type: CType): boolean =>
  type.kind === "union" ||
  fieldsOf(type).some((field) => field.bits !== undefined || overlaps(baseElement(field.type)));

function obviousType(type: CType, target: Target): Type {
  if (!isAggregate(type)) return valueType(type, target);
  return overlaps(type) ? structType([arrayType(i8, sizeOf(type, target))]) : memoryType(type, target);
}

export function obviousSide(header: string, cases: readonly Case[], target: Target, usesHeader: boolean): Module {
  const module = new Module("ours", { target });
  const library = importC(module, header);
  const irType = (type: CType) => obviousType(type, target);
  const extension = (type: CType) => {
    const isNarrow = irType(type).kind === "integer" && sizeOf(type, target) <= 4;
    return isNarrow ? { [isSigned(type, target) ? "signext" : "zeroext"]: true } : {};
  };
  const sign = (type: CType) => (usesHeader ? {} : extension(type));

  for (const [n, { type, result, args: given }] of cases.entries()) {
    const fixed = given.slice(0, type.params.length);
    const signature = {
      returns: irType(result.type),
      params: fixed.map((arg) => irType(arg.type)),
      variadic: type.variadic,
      attributes: { result: sign(result.type), params: fixed.map((arg) => sign(arg.type)) },
    };
    const made = (b, name, filled) => {
      const object = make(b, library, name, filled);
      return isAggregate(filled.type) ? b.load(irType(filled.type), object.address, { align: 1 }) : object.get();
    };
    const checkValue = (b, name, value, filled) => {
      if (!isAggregate(filled.type)) return check(b, library, value, filled);
      const object = library.alloca(b, name);
      storeValue(b, value, { address: object.address, align: 1 });
      check(b, library, object, filled);
    };

    const peer = module.declare(`peer_f${n}`, signature);
    module.define(`ours_f${n}`, signature, (b, ...params) => {
      for (const [at, param] of params.entries()) checkValue(b, `arg${n}_${at}`, param, given[at]);
      if (type.variadic) {
        const list = library.vaStart(b);
        for (const arg of given.slice(fixed.length))
          check(b, library, library.vaArg(b, list, fetchedType(arg.type, target)), arg);
      }
      if (result.type.kind !== "void") b.ret(made(b, `result${n}`, result));
    });
    module.define(
      `ours_call${n}`,
      { returns: irType(library.type("int")), attributes: { result: { signext: true } } },
      (b) => {
        const values = given.map((arg, at) => made(b, `arg${n}_${at}`, arg));
        const params = given.map((arg, at) => (at < fixed.length ? {} : extension(arg.type)));
        library.variable(b, "bad").set(0);
        const returned = b.call(peer, values, { attributes: { params } });
        if (result.type.kind !== "void") checkValue(b, `result${n}`, returned, result);
        b.ret(library.variable(b, "bad").get());
      },
    );
  }
  const parsed = parseModule(String(module));
  lowerCCalls(parsed, usesHeader ? { header } : {});
  assertValid(parsed);
  return parsed;
}
