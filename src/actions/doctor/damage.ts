// Looks for damage in the store: in SQLite's pages, and in each run's record.
import path from "node:path";
import { messageOf } from "../../errors.ts";
import { StoreDamaged } from "../../store/database.ts";
import { Home } from "../../store/home.ts";
import { Store } from "../../store/store.ts";
import { few, oneLine } from "../../text/clip.ts";
import { type Diagnosis, problem } from "./diagnosis.ts";

export function damageFindings(): Diagnosis[] {
  const found = damageInStore();
  if (found.length === 0) return [];
  const { database, backups } = new Home(process.env);
  const name = path.basename(database);
  const lines = [
    `${database} is damaged.`,
    ...found,
    "No code is lost: branches and refs/proctor/ are in each repository.",
    "If only one run is affected, `proctor run PLAN --fresh` starts that plan over, and keeps its old tip.",
    `To recover, stop proctor, and move ${name}* out of that folder. Then copy a backup in as ${name}; \`proctor backup\` puts them in ${backups}.`,
    "With no backup, proctor starts an empty store. Tick the steps that have landed, and run each unfinished plan with --branch and its branch's name.",
  ];
  return [problem("store", lines.join("\n"))];
}

function damageInStore(): string[] {
  let store: Store | undefined;
  try {
    store = new Store(process.env);
    return [
      ...store.damage().map((text) => `SQLite says: ${oneLine(text, 200)}`),
      ...runsIn(store),
    ];
  } catch (error) {
    if (!(error instanceof StoreDamaged)) throw error;
    return [`SQLite says: ${messageOf(error.cause)}`];
  } finally {
    store?.close();
  }
}

function runsIn(store: Store): string[] {
  const names = store
    .allRuns()
    .filter((run) => store.journalOrDamage(run) instanceof StoreDamaged)
    .map(({ id, planPath, root }) => `${id} (${planPath} in ${root})`);
  return names.length > 0 ? [`These runs cannot be read: ${few(names).join(", ")}.`] : [];
}
