// Ralph's prd.json: user stories, taken one at a time by priority.
import { planOf, readEntry } from "../data/entries.ts";
import { type DataValue, referencesIn, textOf } from "../data/value.ts";
import type { DataDialect } from "../draft.ts";

const storiesIn = (root: DataValue) => root.fields?.get("userStories")?.items;

export const prdJson: DataDialect = {
  name: "prd-json",
  format: "JSON",
  expectedForm: 'list them like {"userStories": [{"id": "US-001", "title": "Add the parser"}]}',
  recognises: (root) => storiesIn(root) !== undefined,
  stepsIn: (root) => storiesIn(root) ?? [],

  read(root, problems) {
    const queue = (storiesIn(root) ?? []).flatMap((story) => {
      const steps = readEntry(
        story,
        {
          done: { key: "passes", values: [true] },
          trackingFields: ["priority", "dependsOn"],
          noteFields: ["notes", "completionNotes"],
        },
        problems,
      );
      const after = referencesIn(story, "dependsOn", problems);
      // Read a priority such as "P1" as 1. A story with no number comes last.
      const priority = /-?\d+(?:\.\d+)?/.exec(textOf(story.fields?.get("priority")))?.[0];
      return steps.map((step) => ({
        step: { ...step, after },
        rank: Number(priority ?? Number.MAX_SAFE_INTEGER),
      }));
    });
    return planOf(queue, root);
  },
};
