import { DataLayout } from "../../ir/data-layout.ts";
import type { IRModule } from "../../ir/module.ts";
import { spellName } from "../../ir/spelling.ts";
import { ASSEMBLY_PROPERTIES, appendAssembly } from "../../versions/assembly.ts";
import { upgradeDataLayout } from "../../versions/layouts.ts";
import { upgradeModule } from "../../versions/upgrade/index.ts";
import { upgradeSections } from "../../versions/upgrade/sections.ts";
import { parseAttributeGroup } from "./attributes.ts";
import { skipUseListOrder } from "./body.ts";
import { finishBlockAddresses } from "./expression.ts";
import { parseFunction } from "./function.ts";
import { parseComdatDefinition, parseGlobal } from "./global.ts";
import { declareCalledIntrinsics } from "./implicit-intrinsics.ts";
import { parseNamedMetadata, parseNodeDefinition } from "./metadata.ts";
import { Parser } from "./parser.ts";
import type { SourcePositions } from "./source-positions.ts";
import { finishTypes, parseTypeDefinition } from "./type.ts";

/** Fills an empty module from LLVM's text, and records in `positions`, if given, where each part of it stands. */
export function parseText(module: IRModule, bytes: Uint8Array, file: string, positions?: SourcePositions): void {
  parseEntities(new Parser(bytes, file, module, positions));
}

/** Parses all of a text into the parser's module. */
export function parseEntities(p: Parser): void {
  parseWhole(p, () => {
    parseHeader(p);
    while (p.token !== "<end>") parseEntity(p);
  });
}

/** Parses all of a text with `parse`, and then resolves what it has referred to. */
export function parseWhole<T>(p: Parser, parse: () => T): T {
  const { bytes } = p;
  if ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff)) {
    p.fail("this file is in UTF-16. Save it as UTF-8");
  }
  try {
    p.next();
    const result = parse();
    p.expect("<end>");
    finish(p);
    return result;
  } catch (error) {
    // The engine's own limits, such as the size of a Map, or a stack that the caller had nearly used up.
    if (error instanceof RangeError) p.fail(`this exceeds a limit of the JavaScript engine (${error.message})`);
    throw error;
  }
}

/** Parses the target and the source's name. They come first, since default alignments depend on the target. */
function parseHeader(p: Parser): void {
  const { module } = p;
  let layout: { text: string; start: number } | undefined;
  while (p.token === "target" || p.token === "source_filename") {
    const property = p.expectOneOf("a property", p.accept("target") ? ["triple", "datalayout"] : ["source_filename"]);
    p.expect("=");
    const start = p.start;
    const text = p.takeString();
    if (property === "triple") module.triple = p.host?.agreeOnTriple(p, text, start) ?? text;
    else if (property === "datalayout") layout = { text, start };
    else module.sourceFilename = text;
  }
  if (layout === undefined) return;
  const text = upgradeDataLayout(module.triple, layout.text);
  p.host?.agreeOnLayout(p, text, layout.start);
  module.dataLayout = p.checked(layout.start, () => new DataLayout(text));
}

function parseEntity(p: Parser): void {
  switch (p.token) {
    case "!0":
      if (!p.quick.parseNodeLines()) parseNodeDefinition(p);
      break;
    case "define":
    case "declare":
      parseFunction(p);
      break;
    case "@name":
    case "@0":
      parseGlobal(p);
      break;
    case "%name":
    case "%0":
      parseTypeDefinition(p);
      break;
    case "$name":
      parseComdatDefinition(p);
      break;
    case "!name":
      parseNamedMetadata(p);
      break;
    case "attributes":
      parseAttributeGroup(p);
      break;
    case "module":
      parseModuleAssembly(p);
      break;
    case "uselistorder":
    case "uselistorder_bb":
      skipUseListOrder(p);
      break;
    case "^0":
      skipSummaryEntry(p);
      break;
    case "target":
    case "source_filename":
      p.fail(`${p.token} must come before everything else in the file`);
      break;
    default:
      p.expected("a function, a global, a type or metadata");
  }
}

function parseModuleAssembly(p: Parser): void {
  p.expect("module");
  p.expect("asm");
  const parseProperty = (): [string, string] => {
    if (p.token !== "name:" || !ASSEMBLY_PROPERTIES.includes(p.word.text)) {
      p.expected(`a property (${ASSEMBLY_PROPERTIES.join(", ")}) and a colon`);
    }
    return [p.takeWord("name:").text, p.takeString()];
  };
  const properties = new Map(p.accept("(") ? p.listUntil(")", parseProperty) : []);
  let code = "";
  do {
    // LLVM ends the text with a newline after each line, so an empty one adds nothing.
    const line = p.takeString();
    code += line === "" || line.endsWith("\n") ? line : `${line}\n`;
  } while (p.token === "<string>");
  appendAssembly(p.module, code, properties);
}

/** Drops an entry of a ThinLTO summary, which LLVM computes again from the module whenever it needs one. */
function skipSummaryEntry(p: Parser): void {
  p.expect("^0");
  p.expect("=");
  if (!p.accept("name:")) {
    if (!p.atKeyword) p.expected("the kind of a summary entry");
    p.next();
    p.expect(":");
  }
  if (p.accept("<integer>")) return;
  p.expect("(");
  for (let depth = 1; depth > 0; p.next()) {
    if (p.token === "<end>") p.expected("')'");
    depth += p.token === "(" ? 1 : p.token === ")" ? -1 : 0;
  }
}

function finish(p: Parser): void {
  finishTypes(p);
  for (const [name, offset] of p.undefinedComdats) {
    if (!p.host?.module.comdats.has(name)) p.fail(`the comdat $${spellName(name)} is not defined`, offset);
  }
  p.nodes.finish();
  p.attributes.finish(p);
  finishBlockAddresses(p);
  const implicit = declareCalledIntrinsics(p);
  p.scope.finishModule();
  upgradeSections(p.module);
  upgradeModule(p.module, {
    onReplace: (made, original) => p.positions?.inherit(made, original),
    tbaaTags: p.tbaaTags,
    subprograms: p.subprograms,
    implicit,
  });
}
