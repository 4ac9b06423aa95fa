import fc from "fast-check";
import { expect, test } from "vitest";
import { layoutOf } from "../../dashboard/run/graph-layout.ts";

const step = (id, more = {}) => ({ id, group: 0, barrier: null, after: [], ...more });
const groups = (length) =>
  Array.from({ length }, (_, at) => ({ title: `Group ${at}`, parent: null }));
const ids = (prefix, length) => Array.from({ length }, (_, at) => `${prefix}${at}`);

test("a shared barrier is one arrow, within a group and between groups", () => {
  const [first, second, third] = ["a", "b", "c"].map((prefix) => ids(prefix, 500));
  const steps = [
    ...first.map((id) => step(id)),
    ...second.map((id) => step(id, { barrier: 0 })),
    ...third.map((id) => step(id, { barrier: 1, group: 1 })),
  ];
  const { levels, edges } = layoutOf({ groups: groups(2), barriers: [first, second], steps });
  expect(edges).toEqual([["group 0", "group 1"]]);
  expect(levels[0][0]).toMatchObject({ stages: [first, second], edges: [["stage 0", "stage 1"]] });
});

test("a long chain, written backwards, is laid out in its order of work", () => {
  const chain = ids("s", 10_000);
  const steps = chain.map((id, at) => step(id, { after: at > 0 ? [chain[at - 1]] : [] })).reverse();
  const [[box]] = layoutOf({ groups: groups(1), barriers: [], steps }).levels;
  expect(box.stages.flat()).toEqual(chain);
  expect(box.edges).toHaveLength(9999);
});

test("in any plan each step is drawn once, below those of its group that it waits for", () => {
  const drafts = fc.array(
    fc.record({ group: fc.nat(3), after: fc.uniqueArray(fc.nat(20), { maxLength: 3 }) }),
  );
  const property = fc.property(drafts, (all) => {
    const steps = all.map(({ group, after }, at) =>
      step(`s${at}`, {
        group,
        after: after.filter((other) => other < at).map((other) => `s${other}`),
      }),
    );
    const boxes = layoutOf({ groups: groups(4), barriers: [], steps }).levels.flat();
    expect(boxes.flatMap(({ stages }) => stages.flat()).sort()).toEqual(
      steps.map(({ id }) => id).sort(),
    );
    for (const { id, group, after } of steps) {
      const stageOf = (one) =>
        boxes.find((box) => box.group === group).stages.findIndex((ids) => ids.includes(one));
      for (const other of after) expect(stageOf(other)).toBeLessThan(stageOf(id));
    }
  });
  fc.assert(property, { seed: 1 });
});
