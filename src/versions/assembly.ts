import type { IRModule } from "../ir/module.ts";

export type AssemblyPart = IRModule["assemblyTargets"][number];

/** What `module asm(…)` can say of the assembly code that follows it. */
export const ASSEMBLY_PROPERTIES: readonly string[] = ["target_features", "target_cpu"];

const NO_PROPERTIES: AssemblyPart["properties"] = new Map();

/** Adds code at the end of a module's assembly. */
export function appendAssembly(module: IRModule, code: string, properties = NO_PROPERTIES): void {
  if (code === "") return;
  const text = code.endsWith("\n") ? code : `${code}\n`;
  module.assembly += text;
  if (properties.size > 0) module.assemblyTargets = [...module.assemblyTargets, { text, properties }];
}

/** Cuts a module's assembly where its properties change. Code that was edited since it was read has none. */
export function assemblyParts({ assembly, assemblyTargets }: IRModule): AssemblyPart[] {
  const parts: AssemblyPart[] = [];
  let end = 0;
  const reach = (offset: number): void => {
    if (offset > end) parts.push({ text: assembly.slice(end, offset), properties: NO_PROPERTIES });
  };
  for (const part of assemblyTargets) {
    const start = `\n${assembly}`.indexOf(`\n${part.text}`, end);
    if (start < 0) continue;
    reach(start);
    parts.push(part);
    end = start + part.text.length;
  }
  reach(assembly.length);
  return parts;
}
