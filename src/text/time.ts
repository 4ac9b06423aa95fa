/** Formats a time like "2027-03-15 09:30 UTC", for a reader who may be in any time zone. */
export function formatUtc(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
