export * from "../../interop/objects/inputs.ts";
