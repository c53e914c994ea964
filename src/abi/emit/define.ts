export * from "../../interop/functions/define.ts";
