export * from "../../clib/objects/inputs.ts";
