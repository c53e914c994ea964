import { classify } from "../abi/classify.ts";
import { Module } from "../build/module.ts";
import { type CFunctionDeclaration, type CHeader, externalFunctions } from "../c/header.ts";
import { layoutOf } from "../c/layout.ts";
import type { ParseCOptions } from "../c/parse/index.ts";
import { type CType, isRecord } from "../c/types.ts";
import { importC } from "../clib/import.ts";
import type { CLibrary } from "../clib/library.ts";
import { type Difference, knownDifferences } from "../clib/report/differences.ts";
import { reportAbi } from "../clib/report/report.ts";
import { formatReports } from "../clib/report/report-table.ts";
import { inOneLine, whyUnusable } from "../clib/report/unusable.ts";
import { addWrapper } from "../clib/wrappers.ts";
import { hostTarget } from "../run/host-target.ts";
import { IrsmithError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { type FloatAbi, getTarget, type Target } from "../target/target.ts";
import { printModule } from "../text/print/print.ts";
import { readHeader } from "./abi-header.ts";
import { print, readInput } from "./files.ts";
import { CommandLineError, checkUsage, reportWarning } from "./report.ts";

interface AbiOptions {
  readonly target?: string[];
  readonly emit: "table" | "json" | "llvm" | "wrappers";
  readonly only?: string[];
  readonly include?: string[];
  readonly define?: string[];
  readonly std?: ParseCOptions["standard"];
  readonly cpu?: string;
  readonly features?: string[];
  readonly floatAbi?: FloatAbi;
}

/** What to show for one target. */
interface Selection {
  readonly target: Target;
  readonly header: CHeader;
  readonly functions: readonly CFunctionDeclaration[];
  /** Those asked for by name. */
  readonly records?: readonly CType[];
}

const NAMES_IN_WARNING = 3;

export async function abiCommand(file: string, options: AbiOptions): Promise<void> {
  const { emit, only, include: includeDirs, define: defines, std: standard } = options;
  const targets = chooseTargets(options);
  const input = readInput(file);
  const selections: Selection[] = [];
  for (const target of targets) {
    const header = await readHeader(input, { target, includeDirs, defines, standard });
    selections.push({ target, header, ...select(header, only) });
  }
  if (only) checkSelected(only, selections, input.name);

  if (emit === "table" || emit === "json") printReports(selections, emit);
  else printAsModule(selections[0], input.name, emit === "llvm" ? addDeclaration : addWrapper);
}

type Adder = (library: CLibrary, declaration: CFunctionDeclaration) => void;

const addDeclaration: Adder = (library, declaration) => {
  if (declaration.static) throw new IrsmithError("it is static, so there is no symbol to declare");
  library.symbolFor(declaration);
};

function printAsModule({ header, functions, target }: Selection, file: string, add: Adder): void {
  const library = importC(new Module(file, { target }), header);
  forEachUsable(functions, target, (declaration) => add(library, declaration));
  print((sink) => printModule(library.module, sink, { reuseBuffer: true }));
}

/** Adds each function to a module, with its warnings. One that cannot be called is left out, with a warning too. */
function forEachUsable(
  functions: Selection["functions"],
  target: Target,
  add: (declaration: CFunctionDeclaration) => void,
): void {
  const warned: { name: string; warnings: readonly Difference[] }[] = [];
  for (const declaration of functions) {
    const { name, type } = declaration;
    try {
      add(declaration);
      const warnings = knownDifferences(type, target);
      if (warnings.length > 0) warned.push({ name, warnings });
    } catch (error) {
      reportWarning(`${name} is left out: ${inOneLine(whyUnusable(declaration, error))}`);
    }
  }
  warnOfDifferences(target.name, warned);
}

function printReports(selections: readonly Selection[], format: "table" | "json"): void {
  const reports = selections.map(({ target, header, functions, records }) => {
    return reportAbi(functions, records ?? ownRecords(header, functions), target, { structNames: format === "table" });
  });
  print(format === "json" ? `${JSON.stringify({ targets: reports }, undefined, 2)}\n` : formatReports(reports));
  for (const report of reports) {
    warnOfDifferences(
      report.target,
      report.functions.flatMap((entry) => ("warnings" in entry ? [entry] : [])),
    );
  }
}

function chooseTargets({ target: names, emit, cpu, features, floatAbi }: AbiOptions): Target[] {
  const wanted = names ? [...new Set(names)] : [hostTarget()];
  if (wanted.length > 1 && (emit === "llvm" || emit === "wrappers")) {
    throw new CommandLineError(`--emit ${emit} prints a module, which has one target. Give --target once.`);
  }
  return wanted.map((name) => {
    if (name === undefined)
      throw new CommandLineError("This machine is not a supported target. Name one with --target.");
    const target = checkUsage(() =>
      getTarget(name, { cpu, features: features?.flatMap((list) => list.split(",")), floatAbi }),
    );
    if (!target.supportsC) target.refuseC();
    return target;
  });
}

/** Records that no function uses are shown too, unless functions come from several files and so includes would flood. */
function ownRecords(header: CHeader, functions: Selection["functions"]): CType[] {
  const files = new Set(functions.map(({ position }) => position.file));
  return files.size > 1 ? [] : [...header.tags.values(), ...header.typedefs.values()];
}

function select(header: CHeader, only: readonly string[] | undefined): Pick<Selection, "functions" | "records"> {
  if (!only) return { functions: externalFunctions(header) };
  const names = [...new Set(only)];
  return {
    functions: names.flatMap((name) => header.functions.get(name) ?? []),
    records: names.flatMap((name) => (header.functions.has(name) ? [] : (recordNamed(header, name) ?? []))),
  };
}

function recordNamed({ typedefs, tags }: CHeader, name: string): CType | undefined {
  return [typedefs.get(name), tags.get(name.replace(/^(struct|union) +/, ""))].find((type) => type && isRecord(type));
}

/** What was asked for by name has to exist on some target, and be usable wherever it does. */
function checkSelected(only: readonly string[], selections: readonly Selection[], file: string): void {
  for (const name of only) {
    if (selections.some(({ header }) => header.functions.has(name) || recordNamed(header, name))) continue;
    const { functions, tags } = selections[0].header;
    const hint = didYouMean(name, [...functions.keys(), ...tags.keys()]);
    throw new IrsmithError(`${file} declares no function or record named "${name}".${hint}`);
  }
  if (selections.length > 1) return;
  const [{ functions, records, target }] = selections;
  for (const record of records ?? []) layoutOf(record, target);
  for (const declaration of functions) {
    if (declaration.error) throw declaration.error;
    try {
      classify(declaration.type, target);
    } catch (error) {
      throw whyUnusable(declaration, error);
    }
  }
}

/** One line for each kind, however many functions are of it. */
function warnOfDifferences(
  target: string,
  functions: readonly { name: string; warnings: readonly Difference[] }[],
): void {
  const namesByMessage = new Map<string, string[]>();
  for (const { name, warnings } of functions) {
    for (const { message } of warnings) {
      const names = namesByMessage.get(message) ?? [];
      names.push(name);
      namesByMessage.set(message, names);
    }
  }
  for (const [message, names] of namesByMessage) {
    const more = names.length > NAMES_IN_WARNING ? ` and ${names.length - NAMES_IN_WARNING} more` : "";
    reportWarning(`${names.slice(0, NAMES_IN_WARNING).join(", ")}${more} on ${target}: ${message}`);
  }
}
