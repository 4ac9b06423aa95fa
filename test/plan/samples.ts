// One small plan in each dialect. In all of them the menu has been parsed, and is still to be
// printed and shipped.
import fs from "node:fs";
import path from "node:path";

const FOLDER = new URL("fixtures/", import.meta.url);

export const SAMPLES = fs.readdirSync(FOLDER).map((file) => ({
  dialect: path.parse(file).name,
  format: file === "cursor.md" ? "front matter" : path.extname(file),
  text: fs.readFileSync(new URL(file, FOLDER), "utf8"),
}));

export const sample = (name) => SAMPLES.find(({ dialect }) => dialect === name).text;

export const backlogTask = (number, status, more = "dependencies: []") =>
  `---\nid: task-${number}\ntitle: Part ${number}\nstatus: ${status}\nassignee: @me\n${more}\n---\n\n` +
  "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->\n";

export const issues = (...all) =>
  all.map((one) => `${JSON.stringify({ title: one.id, status: "open", ...one })}\n`).join("");
