// Sucrase parses a callback on trial, and so blames a mistake inside it on the line where the callback starts. The
// editor's parser does not back up, and can say where the mistake is.
import { typescriptLanguage } from "@codemirror/lang-javascript";
import type { Problem } from "../problem.ts";

export function placeSyntaxError(problem: Problem, code: string): Problem {
  const lineAt = (offset: number): number => code.slice(0, offset).split("\n").length;
  const cursor = typescriptLanguage.parser.parse(code).cursor();
  let tokenEnd = 0;
  while (cursor.next()) {
    if (cursor.type.isError) {
      // Something that is missing belongs after the last token.
      const offset = cursor.from === cursor.to ? tokenEnd : cursor.from;
      const line = lineAt(offset);
      if (line === problem.line) break;
      if (line > (problem.line ?? 0)) {
        return { severity: "error", message: "Syntax error: something is missing or out of place on this line.", line };
      }
    } else if (cursor.node.firstChild === null && !cursor.type.isSkipped) {
      tokenEnd = cursor.to;
    }
  }
  return problem;
}
