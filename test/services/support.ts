import fs from "node:fs";
import path from "node:path";
import { parse, stringify } from "smol-toml";
import { processTable } from "../../src/process/table.ts";
import { ROOT } from "../support/project.ts";

/** The manual's recipes under these headings, as one proctor.toml. */
export function recipes(...headings) {
  const page = fs.readFileSync(path.join(ROOT, "docs/using/services.md"), "utf8");
  const parts = headings.map((heading) =>
    parse(page.split(`### ${heading}\n`)[1].match(/```toml\n(.*?)```/s)[1]),
  );
  const merged = (table) => Object.assign({}, ...parts.map((part) => part[table]));
  return stringify({ env: merged("env"), services: merged("services") });
}

/** A web server that answers with what the file `version` held when it started. */
export const WEB = {
  version: "1",
  "server.js": `const fs = require("node:fs");
    const version = fs.readFileSync("version", "utf8").trim();
    if (version === "broken" || fs.existsSync(process.env.NOTES + "/outage"))
      throw new Error("cannot serve " + version);
    fs.writeFileSync("server.log", "up");
    require("node:http").createServer((_, reply) => reply.end(version))
      .listen(process.env.PORT, "127.0.0.1");`,
  "ask.js": `fetch("http://127.0.0.1:" + process.env.PORT).then((reply) => reply.text())
    .then(console.log, () => process.exit(1));`,
  "proctor.toml": `[env]
    PORT = "$PROCTOR_PORT"
    [services.web]
    start = 'echo $$ >> "$NOTES/pids"; exec node server.js'
    ready = "node ask.js"
    stop = 'echo "$PORT $COMPOSE_PROJECT_NAME" >> "$NOTES/stops"'\n`,
};

/** The processes in the note `pids` that are still alive. */
export function survivors(project) {
  const pids = project.note("pids").trim().split(/\s+/).map(Number);
  return pids.filter((pid) => processTable.find(pid));
}
