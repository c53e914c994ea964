export * from "../../interop/functions/declare.ts";
