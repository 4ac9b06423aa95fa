import { describe, expect, test } from "vitest";
import { asksForSomething, markerFor, visibleText } from "../../src/forge/follow/comments.ts";
import { nextMove } from "../../src/forge/follow/next-move.ts";
import { requestForChecks, requestsForComments } from "../../src/forge/follow/requests.ts";
import { pullStatusOf } from "../../src/forge/follow/snapshot.ts";
import { apply } from "../../src/rules/apply/apply.ts";
import { emptyState, recordOf } from "../../src/rules/state.ts";
import { EMPTY_PLAN } from "../../src/store/plans.ts";
import { postText } from "../../src/views/report/markdown/posts.ts";

const COMPLETED = { type: "run.ended", ending: { state: "completed", reason: null } };
const WAIT = { do: "wait" };

/** A completed run whose tip has been pushed, and then `facts`. */
function runWith(...facts) {
  const identity = { id: "run", root: "/", planPath: "plan.md", branch: "proctor/plan" };
  const state = Object.assign(emptyState(identity, EMPTY_PLAN), { tip: "tip" });
  const followed = { type: "pull.followed", follower: { pid: 1, started: "" }, login: "Owner" };
  const published = { type: "pull.handled", keys: ["published tip 0"] };
  for (const fact of [COMPLETED, followed, published, ...facts]) apply(state, { ...fact, at: 0 });
  return state;
}

const snapshot = (changes) => ({
  ...{ pull: { state: "open" }, head: "tip", byOthers: "nothing", hasConflict: false },
  ...{ checks: [], comments: [], ...changes },
});
const decide = (state, seen, now) =>
  nextMove(state, snapshot(seen), { maxRounds: 2, hasRun: true, ...now });

const said = (body, fields) => ({ kind: "comment", id: body, author: "ann", body, ...fields });
const own = (key, fields) => said(`${markerFor(key)}\n\nFix it`, { author: "owner", ...fields });
const inThread = (id, fields) => ({ kind: "line", thread: { id, path: "a", line: 1, ...fields } });
const check = (name, state = "failed") => ({ name, state, commit: "tip", description: "" });
const round = (id, origin = "comment") => [
  { type: "run.extended", steps: [{ id, origin, source: id, title: id, text: "" }] },
  ...(origin === "merge" ? [] : [{ type: "pull.round", replyTo: [{ source: id }] }]),
];
const ended = (state, step) => ({ type: "run.ended", ending: { state, reason: "Why", step } });

describe("the next move", () => {
  test("is to wait when nothing is new, and to end with the pull request", () => {
    expect(decide(runWith(), { checks: [check("a", "passed"), check("b", "pending")] })).toEqual(
      WAIT,
    );
    for (const state of ["merged", "closed"])
      expect(decide(runWith(), { pull: { state }, comments: [said("Rename")] }).do).toBe("end");
  });

  test("takes each failure and comment once", () => {
    const seen = { checks: [check("lint")], comments: [said("Rename")] };
    expect(decide(runWith(), seen)).toEqual({ do: "add-steps", ...seen });
    const handled = { type: "pull.handled", keys: ["ci tip lint", "comment Rename"] };
    expect(decide(runWith(handled), seen)).toEqual(WAIT);
  });

  test("heeds a marker only at the start of a post by proctor's user", () => {
    const key = "reply comment Rename";
    const taken = (other) => decide(runWith(), { comments: [said("Rename"), other] }).comments;
    expect(taken(own(key))).toBeUndefined();
    expect(taken(own(key, { author: "ann" }))).toHaveLength(2);
    expect(taken(said(`> ${markerFor(key)}\n\nRedo it`, { author: "owner" }))).toHaveLength(2);
  });

  test("takes in colleagues' commits first, and pushes only a completed run", () => {
    const seen = { head: "theirs", hasConflict: true, checks: [check("lint")] };
    expect(decide(runWith(), { ...seen, byOthers: "added" })).toEqual({
      do: "merge",
      from: "branch",
    });
    expect(decide(runWith(), seen).do).toBe("publish");
    expect(decide(runWith(), { ...seen, head: "tip" })).toEqual({ do: "merge", from: "base" });
    expect(decide(runWith(...round("a")), seen).do).toBe("run");
    expect(decide(runWith(ended("failed")), seen).posts).toMatchObject([{ kind: "stopped" }]);
    const rewritten = decide(runWith(), { ...seen, byOthers: "rewritten" });
    expect(rewritten.posts).toMatchObject([{ kind: "rewritten" }]);
    expect(decide(runWith(...round("a")), seen, { isLive: true })).toEqual(WAIT);
  });

  test("gives up a failed follow-up, but never one that mends a merge", () => {
    const moveAfter = (origin) => {
      const state = runWith(...round("a", origin), ended("failed", "a"));
      recordOf(state, "a").outcome = { state: "failed", reason: "Why" };
      return decide(state, {}, { hasRun: false });
    };
    expect(moveAfter("comment")).toEqual({ do: "give-up", steps: ["a"] });
    expect(moveAfter("merge").posts).toMatchObject([{ kind: "stopped", why: "Why" }]);
  });

  test("says once that the rounds are used up, and goes on if the cap is raised", () => {
    const state = runWith(...round("a"), ...round("b", "merge"), COMPLETED);
    const comments = [said("Rename")];
    const [notice] = decide(state, { comments }).posts;
    expect(notice).toMatchObject({ kind: "capped", rounds: 2 });
    comments.push(own(notice.key));
    expect(decide(state, { comments })).toEqual({ do: "wait", needsPerson: "rounds" });
    expect(decide(state, { comments }, { maxRounds: 3 }).do).toBe("add-steps");
  });

  test("takes as an answer only a later comment that can mean just one question", () => {
    const state = runWith(...round("a"), ...round("b"), ended("input-required", "a"));
    for (const step of ["a", "b"])
      recordOf(state, step).waiting = { for: "answer", question: { id: "q", text: "Which?" } };
    const [a, b] = decide(state, {}).posts.map(({ key }) => key);
    const answered = (...comments) => decide(state, { comments }).step;
    expect(answered(said("b: yes"), own(a), own(b))).toBeUndefined();
    expect(answered(own(a), own(b), said("yes"))).toBeUndefined();
    expect(answered(own(a), own(b), said("> Which?\n\n`b`: yes"))).toBe("b");
    expect(answered(own(a), own(b, inThread("t")), said("yes"))).toBe("a");
    expect(answered(own(a), own(b, inThread("t")), said("yes", inThread("t")))).toBe("b");
  });
});

test.for([
  ...["LGTM", "Thanks!", "Looks good to me, thank you @ann 🎉", "👍", ":+1:", "+1", "", "/retest"],
  ...["Thanks for the quick fix", "> Rename it\r\n\r\nDone", "Nice work", "<!-- Delete it -->"],
  "Looks great, thanks for doing this!",
])("%j asks for nothing", (body) => expect(asksForSomething(said(body))).toBe(false));

test.for([
  ...["Fix this", "Thanks, now fix that", "LGTM, but rename it", "Is this ok?", "Not good", "改名"],
  ...["```suggestion\n```", "/src/a.ts needs a heading"],
])("%j asks for something", (body) => expect(asksForSomething(said(body))).toBe(true));

test("an approval, a dismissed review and a resolved thread ask for nothing", () => {
  const asks = (fields) => asksForSomething(said("Rename it", fields));
  for (const verdict of ["approved", "dismissed"])
    expect(asks({ kind: "review", verdict })).toBe(false);
  expect(asks(inThread("t", { isResolved: true }))).toBe(false);
  expect(asks({ kind: "review", verdict: "changes-requested" })).toBe(true);
});

test("hidden text is dropped, but not from code", () => {
  expect(visibleText("a <!-- b --> `<!-- c -->` <!-- d")).toBe("a  `<!-- c -->`");
});

test("a thread is one step, and many long logs fit in another", () => {
  const thread = [said("One", inThread("t")), said("Two", inThread("t"))];
  const [request, ...others] = requestsForComments(thread, thread);
  expect(others).toEqual([]);
  expect(request.text).toMatch(/a:1.*One.*Two/s);

  const checks = Array.from({ length: 40 }, (_, n) => ({
    ...check(`job ${n}`),
    description: "d".repeat(9000),
  }));
  const [{ text }] = requestForChecks(checks, Array(5).fill(`${"x".repeat(40_000)}END`));
  expect(text.match(/END/g)).toHaveLength(5);
  expect(text.length).toBeLessThan(30_000);
});

test("each reviewer's latest verdict counts, and a failure outweighs a pending check", () => {
  const review = (author, verdict) => ({ kind: "review", author, verdict });
  const comments = [
    review("ann", "changes-requested"),
    review("bo", "approved"),
    review("ann", "commented"),
  ];
  const checks = [check("a", "pending"), check("b")];
  expect(pullStatusOf(snapshot({ comments, checks }))).toMatchObject({
    ci: "failed",
    failedChecks: ["b"],
    review: "changes-requested",
  });
  comments.push(review("ann", "approved"));
  expect(pullStatusOf(snapshot({ comments }))).toMatchObject({ ci: null, review: "approved" });
});

test("an agent's summary is posted as code that closes no issue", () => {
  const post = { kind: "changed", step: { id: "a", title: "A" }, commit: "c" };
  const text = postText({ ...post, summary: "```\n@all Closes #4" }, true);
  expect(text).toContain("````text\n```\n@all Closes ticket #4\n````");
});
