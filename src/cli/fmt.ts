import { loadModule, saveModule } from "./modules.ts";

export function fmtCommand(file: string, options: { output?: string }): void {
  saveModule(loadModule(file), options.output);
}
