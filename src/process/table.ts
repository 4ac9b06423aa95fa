// The operating system's list of processes.
import { procTable } from "./tables/proc.ts";
import { psTable } from "./tables/ps.ts";

export const processTable = process.platform === "linux" ? procTable() : psTable("-E");
