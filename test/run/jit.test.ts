import { bundledCompiler } from "../../src/run/wasm/compiler-process.ts";
import { describeCalls } from "./jit-suite.ts";

describeCalls("wasm", bundledCompiler);
