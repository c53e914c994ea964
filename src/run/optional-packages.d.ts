// What we use of the optional packages, declared here so that irsmith builds when they are not installed.

declare module "@yowasp/clang" {
  export type Tree = { [name: string]: Tree | string | Uint8Array };
  type Output = (bytes: Uint8Array | null) => void;
  type Progress = (status: { doneLength: number; totalLength: number }) => void;
  type Options = { stdout?: Output; stderr?: Output; decodeASCII?: boolean; fetchProgress?: Progress };
  type Command = (args: string[] | null, files: Tree, options: Options) => Promise<Tree | undefined>;
  export const runLLVM: Command;
  export const commands: { clang: Command; ar: Command };
  export class Exit extends Error {}
}
