import { controlFlowDot, type Diagnostic, IrsmithError, type Module, parseModule, verify } from "irsmith";
import type { Problem } from "../problem.ts";
import { type Listing, MAX_GRAPH_BLOCKS } from "./messages.ts";

/** A module's text, graphs and problems, as plain data. */
export function listingOf(module: Module): Listing {
  const ir = module.toString();
  const graphs = module.functions
    .filter(({ isDeclaration }) => !isDeclaration)
    .map((each, index) => ({
      name: each.name || `(unnamed ${index + 1})`,
      dot: each.blocks.length > MAX_GRAPH_BLOCKS ? undefined : controlFlowDot(each),
    }));
  return { ir, graphs, problems: withLines(verify(module), ir).map(toProblem) };
}

/** Only a parsed module knows its lines, so an invalid one is read back from its text and verified again. */
function withLines(diagnostics: readonly Diagnostic[], ir: string): readonly Diagnostic[] {
  if (diagnostics.length === 0) return diagnostics;
  try {
    const again = verify(parseModule(ir));
    if (again.length === diagnostics.length) return again;
  } catch (error) {
    if (!(error instanceof IrsmithError)) throw error;
  }
  return diagnostics.map((diagnostic) => ({ ...diagnostic, position: undefined }));
}

function toProblem(diagnostic: Diagnostic): Problem {
  const { severity, message, position } = diagnostic;
  return position ? { severity, message, line: position.line } : { severity, message: String(diagnostic) };
}
