export { bundleOf, callHas } from "../analysis/calls.ts";
