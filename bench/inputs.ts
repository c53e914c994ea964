// Makes the files of the real inputs, in out/bench.

import { existsSync, renameSync, writeFileSync } from "node:fs";
import { llvmTool } from "../test/support/llvm-tools.ts";
import { cppSource } from "./cpp-source.ts";
import { capture, inWork, nodeScript } from "./measure.ts";

export interface Input {
  readonly name: string;
  readonly text: string;
  /** As LLVM writes it. */
  readonly bitcode: string;
  /** What `generate` takes, for an input that irsmith generates. */
  readonly generatorSize?: number;
}

function assemble(text: string): string {
  const bitcode = text.replace(/\.ll$/, ".bc");
  capture([llvmTool("llvm-as"), "-disable-verify", text, "-o", bitcode]);
  return bitcode;
}

/** It is generated afresh each time, since it changes with the builder. */
export function frontEndInput(size: number): Input {
  const stem = inWork(`front-end-${size}`);
  capture([...nodeScript("phases-contender"), String(size), stem, "generate", "print"]);
  renameSync(`${stem}.print`, `${stem}.ll`);
  return { name: "Front end", text: `${stem}.ll`, bitcode: assemble(`${stem}.ll`), generatorSize: size };
}

export function cppInput(size: number): Input {
  const stem = inWork(`cpp-${size}`);
  if (!existsSync(`${stem}.bc`)) {
    writeFileSync(`${stem}.cpp`, cppSource(size));
    capture([llvmTool("clang++"), "-w", "-g", "-S", "-emit-llvm", `${stem}.cpp`, "-o", `${stem}.ll`]);
    assemble(`${stem}.ll`);
  }
  return { name: "C++", text: `${stem}.ll`, bitcode: `${stem}.bc` };
}
