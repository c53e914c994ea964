import { Labels } from "../analysis/labels.ts";
import { descriptionsOf, fieldOf } from "../analysis/references/search.ts";
import type { IRFunction } from "../ir/function.ts";
import type { IRModule } from "../ir/module.ts";
import { SourceError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { controlFlowDot } from "../text/print/dot.ts";
import { print } from "./files.ts";
import { loadModule } from "./modules.ts";

const MAX_LISTED = 10;

/** Finds a function by its symbol, with or without `@`, or else by its name in the debug info. */
function findFunction(module: IRModule, name: string): IRFunction {
  const labels = new Labels();
  const defined = module.functions.filter((candidate) => !candidate.isDeclaration);
  const label = name.startsWith("@") ? name : `@${name}`;
  const bySymbol =
    module.getFunction(name) ?? module.functions.find((candidate) => labels.ofGlobal(candidate) === label);
  if (bySymbol !== undefined) return bySymbol;
  const described = defined.filter((candidate) =>
    descriptionsOf(candidate).some((node) => fieldOf(node, "name") === name),
  );
  if (described.length === 1) return described[0];

  const symbols = (described.length > 0 ? described : defined).map((candidate) => labels.ofGlobal(candidate).slice(1));
  const list = symbols.slice(0, MAX_LISTED).join(", ") + (symbols.length > MAX_LISTED ? ", …" : "");
  const reason =
    described.length > 0
      ? `several functions are called ${name}. Choose one by its symbol: ${list}`
      : `there is no function ${label}.${didYouMean(name, symbols) || (list && ` It defines ${list}`)}`;
  throw new SourceError(reason, { file: module.name });
}

export function cfgCommand(file: string, options: { function: string }): void {
  print(controlFlowDot(findFunction(loadModule(file), options.function)));
}
