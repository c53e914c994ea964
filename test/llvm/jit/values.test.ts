import { test } from "vitest";
import { nodeHost } from "../../../src/run/node-host.ts";
import { checkRandomValues, describeValues } from "../../run/jit-values-suite.ts";

const compiler = () => nodeHost.toolchain(undefined, "compile").compiler;

describeValues("jit", compiler, 40);

test.each([2, 3])("random types behave as they do in C, from seed %i", (seed) =>
  checkRandomValues(compiler(), seed, 40),
);
