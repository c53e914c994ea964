// The commands and their options.
import { type Command, Option } from "commander";
import { DEFAULT_LLVM, NEWEST_LLVM, OLDEST_LLVM } from "../ir/versions.ts";
import { EMITS, ENGINES, LEVELS, SANITIZERS } from "../run/compiler.ts";
import { abiCommand } from "./abi.ts";
import { buildCommand } from "./build.ts";
import { ccCommand } from "./cc.ts";
import { cfgCommand } from "./cfg.ts";
import { covCommand } from "./cov.ts";
import { doctorCommand } from "./doctor.ts";
import { fmtCommand } from "./fmt.ts";
import { optCommand } from "./opt.ts";
import { PASSES } from "./pass-table.ts";
import { refsCommand } from "./refs.ts";
import { runCommand } from "./run.ts";
import { verifyCommand } from "./verify.ts";

const standardOption = () =>
  choice("--std <standard>", "the C standard (default: c17)", ["c89", "c99", "c11", "c17", "c23"]);

/** An option that takes one of `choices`. */
export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

/** An option that may be given many times, and yields an array. */
export function repeated(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value: string, earlier: string[] = []) => [...earlier, value]);
}

const includes = () => repeated("-I, --include <dir>", "search this folder for headers");
const defines = () => repeated("-D, --define <macro>", "define NAME or NAME=VALUE");

/** Adds the options that `run` and `build` share. */
function withToolOptions(command: Command): Command {
  return command
    .addOption(choice("-O, --level <level>", "the optimisation level (default: 0)", LEVELS))
    .addOption(repeated("-l, --library <lib>", "link with a library, by name or path"))
    .addOption(repeated("-L, --library-dir <dir>", "search this folder for libraries"))
    .addOption(repeated("--framework <name>", "link with one of Apple's frameworks"))
    .addOption(repeated("--compile-arg <arg>", "pass an argument to Clang as it compiles"))
    .addOption(repeated("--link-arg <arg>", "pass an argument to Clang as it links"))
    .addOption(choice("--sanitize <kind>", "instrument every function", SANITIZERS));
}

export function addCommands(program: Command): void {
  withToolOptions(program.command("run"))
    .description("run a module's main, and exit with its status")
    .argument("<file>", "IR text or bitcode, or - for standard input")
    .argument("[args...]", "the program's arguments, after --")
    .addOption(choice("--engine <engine>", "what runs it (default: clang if there is one, else wasm)", ENGINES))
    .option("--coverage", "afterwards, print how often each source line ran")
    .action(runCommand);
  withToolOptions(program.command("build"))
    .description("compile modules and link them")
    .argument("<file...>", "IR text or bitcode (- for standard input), C sources, objects and libraries")
    .requiredOption("-o, --output <out>", "the file to write, or - for standard output")
    .addOption(choice("--emit <kind>", "what to make (default: by the extension of <out>, else exe)", EMITS))
    .option("--target <triple>", "the target of modules that name none (default: this machine)")
    .option("--cpu <name>", "the CPU, such as x86-64-v3 or native")
    .option("--lto", "optimise across the modules when linking")
    .option("--sysroot <dir>", "the folder with the target's headers and libraries")
    .option("--linker <linker>", "the linker, by name (lld, mold) or path")
    .option("-T, --linker-script <file>", "link with this script")
    .option("--freestanding", "link no C library or start-up code")
    .option("--unit-size <count>", "about how many instructions go in each unit of a large module")
    .option(
      "--print-commands <dir>",
      "write the tools' inputs to this folder, and print the commands instead of running them",
    )
    .action(buildCommand);
  program
    .command("abi")
    .description("show or emit how the functions of a C header are called")
    .argument("<header>", "a C header, or - for standard input")
    .addOption(repeated("--target <triple>", "the target, by default this machine; repeat it to compare several"))
    .addOption(choice("--emit <format>", "what to print", ["table", "json", "llvm", "wrappers"]).default("table"))
    .addOption(repeated("--only <name>", "take only this function, or show this record"))
    .addOption(includes())
    .addOption(defines())
    .addOption(standardOption())
    .option("--cpu <name>", "the CPU, such as x86-64-v3")
    .addOption(repeated("--features <list>", "CPU features, such as +avx2,-fma"))
    .option("--float-abi <abi>", "hard, single, softfp or soft")
    .action(abiCommand);
  program
    .command("cc")
    .description("compile a C file to IR")
    .argument("<file>", "a C file, or - for standard input")
    .option("--target <triple>", "the target (default: this machine)")
    .addOption(includes())
    .addOption(defines())
    .option("-g, --debug", "add debug info")
    .addOption(standardOption())
    .option("-o, --output <out>", "the file to write, as bitcode if it ends in .bc (default: standard output)")
    .action(ccCommand);
  program
    .command("fmt")
    .description("read a module and print it, or convert it between text and bitcode, without verifying it")
    .argument("<file>", "IR text or bitcode, or - for standard input")
    .option("-o, --output <out>", "the file to write, as bitcode if it ends in .bc (default: standard output)")
    .option(
      "--llvm <version>",
      `print for this version of LLVM, from ${OLDEST_LLVM} to ${NEWEST_LLVM} (default: ${DEFAULT_LLVM})`,
    )
    .action(fmtCommand);

  program
    .command("verify")
    .description("check IR as LLVM does, and report every error")
    .argument("<files...>", "IR text or bitcode, or - for standard input")
    .action(verifyCommand);
  program
    .command("opt")
    .description("run irsmith's passes on a module, in order, or LLVM's")
    .argument("<file>", "IR text or bitcode, or - for standard input")
    .addOption(repeated("--pass <name>", `one of: ${Object.keys(PASSES).join(", ")}`))
    .option("--llvm-passes <pipeline>", "then run exactly these passes of LLVM's, such as mem2reg,instcombine")
    .option("-o, --output <out>", "the file to write, as bitcode if it ends in .bc (default: standard output)")
    .addOption(choice("--gcov-format <format>", "whose tools read the files (default: llvm)", ["llvm", "gcc"]))
    .addOption(choice("--gcov-runtime <kind>", "embedded needs no --coverage when linking", ["linked", "embedded"]))
    .option(
      "--gcov-version <version>",
      "the version of GCC's gcov that will read the files (default: the installed one)",
    )
    .option("--gcov-atomic", "count with atomic operations, for programs with threads")
    .addOption(repeated("--gcov-include <regex>", "count only in source files whose path matches"))
    .addOption(repeated("--gcov-exclude <regex>", "do not count in source files whose path matches"))
    .option("--gcov-notes <file>", "where the .gcno goes; the .gcda goes beside it")
    .option("--header <file>", "for lower-c-calls: a C header that gives signs, unions, bit-fields and packing")
    .addOption(repeated("--only <name>", "for lower-c-calls: lower only this function"))
    .addOption(includes())
    .addOption(defines())
    .action(optCommand);
  program
    .command("cov")
    .description("report coverage from .gcno and .gcda files")
    .argument("<path...>", "such files, or folders to search for them")
    .addOption(choice("--format <format>", "annotated source, or a tracefile", ["text", "lcov"]).default("text"))
    .action(covCommand);
  program
    .command("refs")
    .description("list the definitions and uses of a global, function, type or local")
    .argument("<name>", "a symbol, or a name in the debug info; @NAME and %NAME are symbols alone")
    .argument("<paths...>", "IR text or bitcode, folders of .ll and .bc files, or - for standard input")
    .option("--source", "show the lines of the original program, through the debug info")
    .option("--json", "print JSON")
    .action(refsCommand);
  program
    .command("cfg")
    .description("print a function's control-flow graph as Graphviz DOT")
    .argument("<file>", "IR text or bitcode, or - for standard input")
    .requiredOption("--function <name>", "the function's symbol, or its name in the debug info")
    .action(cfgCommand);
  program
    .command("doctor")
    .description("say which engines work here, and what to install for the others")
    .action(doctorCommand);
}
