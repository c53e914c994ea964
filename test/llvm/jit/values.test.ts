import { test } from "vitest";
import { checkRandomValues, describeValues } from "./values-suite.ts";

describeValues("jit", 40);

test.each([2, 3])("random types behave as they do in C, from seed %i", (seed) => checkRandomValues("jit", seed, 40));
