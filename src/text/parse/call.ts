import { AttributeList } from "../../ir/attributes.ts";
import { type CallSite, NO_BUNDLES } from "../../ir/call-site.ts";
import { functionType } from "../../ir/compound-types.ts";
import { IRFunction } from "../../ir/function.ts";
import { InlineAsm, type InlineAsmOptions, inlineAsmViolation } from "../../ir/inline-asm.ts";
import { Instruction } from "../../ir/instruction.ts";
import { OPCODES, type OpcodeInfo, type TailKind } from "../../ir/opcodes.ts";
import { type FunctionType, metadataType, pointerType, ptr, type Type } from "../../ir/types.ts";
import { callViolation } from "../../ir/typing/control.ts";
import type { Value } from "../../ir/value.ts";
import { parseAttributes, parseCallingConvention, type WrittenAttributes } from "./attributes.ts";
import { parseLabels } from "./control.ts";
import { holeAt } from "./holes.ts";
import { parseFlags, refuse } from "./instruction.ts";
import type { Parser } from "./parser.ts";
import { parseAddressSpace, parseResultType, parseType } from "./type.ts";
import { parseArgumentValue, parseLabel, parseTypedArgument, parseValue } from "./value.ts";

/** Inline assembly as it is written, before the arguments have shown its type. */
interface WrittenAsm {
  readonly start: number;
  readonly code: string;
  readonly constraints: string;
  readonly options: InlineAsmOptions;
}

/** Parses what follows the opcode of a call, invoke or callbr. Calls that are written alike share one `CallSite`. */
export function parseCall(p: Parser, info: OpcodeInfo, tail: TailKind | undefined): Instruction {
  const bits = parseFlags(p, info);
  const callingConvention = parseCallingConvention(p);
  const result = parseAttributes(p, "result");
  const addressSpace = parseAddressSpace(p, p.layout.programAddressSpace);
  const typeStart = p.start;
  const written = signatureInHole(p) ?? parseResultType(p);
  const asm = p.token === "asm" ? parseAsm(p) : undefined;
  const operands: Value[] = [asm ? ptr.null() : parseValue(p, addressSpace === 0 ? ptr : pointerType(addressSpace))];

  let node = p.callSites.step(written).step(result).step(callingConvention).step(tail);
  const params: WrittenAttributes[] = [];
  let forwardsVariadic = false;
  p.expect("(");
  if (p.token !== ")") {
    do {
      forwardsVariadic = p.accept("...");
      if (forwardsVariadic) break;
      const type = parseType(p);
      const attributes = type === metadataType ? p.attributes.none : parseAttributes(p, "parameter");
      operands.push(parseArgumentValue(p, type));
      params.push(attributes);
      node = node.step(type).step(attributes);
    } while (p.accept(","));
  }
  p.close(")");
  if (forwardsVariadic !== (tail === "musttail" && p.scope.function?.functionType.variadic)) {
    refuse(p, info, "the arguments must end in ... if and only if it is a musttail call in a variadic function");
  }
  const ofFunction = parseAttributes(p, "function");
  node = node.step(ofFunction);
  const bundles = p.token === "[" ? parseBundles(p, operands) : NO_BUNDLES;
  for (let index = 0; index < bundles.length; index++) node = node.step(bundles[index].tag).step(bundles[index].count);
  if (info !== OPCODES.call) parseDestinations(p, info, operands);

  const isNew = node.value === undefined;
  if (node.value === undefined) {
    const type = signatureOf(p, written, operands.slice(1, 1 + params.length), typeStart);
    const site = {
      functionType: type,
      argumentCount: params.length,
      callingConvention,
      attributes: AttributeList.empty,
      tail,
      bundles,
    };
    p.attributes.whenResolved({ function: ofFunction, result, params }, site);
    node.value = site;
  }
  const site = node.value;
  if (asm !== undefined) operands[0] = makeAsm(p, asm, site.functionType);
  const call = Instruction.of(info, site.functionType.returns, operands, site, bits);
  if (isNew || bits !== 0) refuse(p, info, callViolation(call));
  return call;
}

/** A template can leave out the type before an interpolated function. */
function signatureInHole(p: Parser): FunctionType | undefined {
  const callee = p.token === "<hole>" ? holeAt(p) : undefined;
  return callee instanceof IRFunction || callee instanceof InlineAsm ? callee.functionType : undefined;
}

/** A call gives either its whole signature, or only the result type and leaves the rest to its arguments. */
function signatureOf(p: Parser, written: Type, args: readonly Value[], start: number): FunctionType {
  if (written.kind === "function") return written;
  return p.checked(start, () =>
    functionType(
      written,
      args.map((argument) => argument.type),
    ),
  );
}

function parseBundles(p: Parser, operands: Value[]): CallSite["bundles"] {
  p.expect("[");
  if (p.token === "]") p.expected("an operand bundle");
  return p.listUntil("]", () => {
    const tag = p.takeString();
    p.expect("(");
    return { tag, count: p.listUntil(")", () => operands.push(parseTypedArgument(p))).length };
  });
}

function parseDestinations(p: Parser, info: OpcodeInfo, operands: Value[]): void {
  p.expect("to");
  operands.push(parseLabel(p));
  if (info === OPCODES.callbr) {
    for (const block of parseLabels(p)) operands.push(block);
    return;
  }
  p.expect("unwind");
  operands.push(parseLabel(p));
}

function parseAsm(p: Parser): WrittenAsm {
  const start = p.start;
  p.expect("asm");
  const options: InlineAsmOptions = {
    sideEffects: p.accept("sideeffect"),
    alignStack: p.accept("alignstack"),
    dialect: p.accept("inteldialect") ? "intel" : "att",
    unwind: p.accept("unwind"),
  };
  const code = p.takeString();
  p.expect(",");
  return { start, code, constraints: p.takeString(), options };
}

function makeAsm(p: Parser, { start, code, constraints, options }: WrittenAsm, type: FunctionType): InlineAsm {
  const problem = inlineAsmViolation(type, constraints);
  if (problem !== undefined) p.fail(problem, start);
  return new InlineAsm(type, code, constraints, options);
}
