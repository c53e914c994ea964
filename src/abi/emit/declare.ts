export * from "../../clib/functions/declare.ts";
