import { UserError } from "../errors.ts";
import type * as Api from "./api.d.ts";

export { readPlan } from "./read.ts";
export { runPlan } from "./run.ts";
export const ProctorError: typeof Api.ProctorError = UserError;
