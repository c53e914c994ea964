export * from "../../interop/functions/call.ts";
