// Lenient schemas for the fields of agents' events. A missing or malformed field gets a default, so
// that the rest of the event can still be used.
import * as z from "zod";

export const text = z.string().catch("");
export const amount = z.number().nonnegative().catch(0);
export const flag = z.boolean().catch(false);
export const toolInput = z.record(z.string(), z.unknown()).catch({});

export function maybe<Schema extends z.ZodType>(schema: Schema) {
  return schema.optional().catch(undefined);
}
