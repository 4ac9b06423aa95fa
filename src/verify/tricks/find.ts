import { findCasts } from "./casts.ts";
import { findBentDoctests } from "./doctests.ts";
import { findEarlyExits } from "./early-exits.ts";
import { findExpectedOutput } from "./expected-output.ts";
import type { Finder, Lead, Search } from "./lead.ts";
import { findPatchedAssertions } from "./patched-assertions.ts";
import { findLoosenedSettings } from "./settings.ts";
import { findSilencedWarnings } from "./silenced-warnings.ts";
import { findSuppressions } from "./suppressions.ts";
import { findTestDetection } from "./test-detection.ts";

/** One finder for each kind of trick. */
const FINDERS: Finder[] = [
  findSuppressions,
  findCasts,
  findSilencedWarnings,
  findLoosenedSettings,
  findBentDoctests,
  findExpectedOutput,
  findTestDetection,
  findEarlyExits,
  findPatchedAssertions,
];

export async function findLeads(search: Search): Promise<Lead[]> {
  const leads: Lead[] = [];
  for (const file of search.files)
    for (const find of FINDERS) leads.push(...(await find(file, search)));
  return leads;
}
