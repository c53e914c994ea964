export * from "../../interop/objects/object.ts";
