// Finds database migrations that share a number. Git merges them cleanly, since they are different
// files, but a migration tool then refuses to run, or skips one of them.
import type { Repository } from "../git/repository.ts";
import type { Refusal } from "../rules/facts.ts";
import type { Change } from "../rules/verification.ts";
import { few } from "../text/clip.ts";

const MIGRATIONS_FOLDER =
  /migrat|(^|\/)(drizzle|evolutions|(alembic|db|database)\/(versions|changelog|changes))\/$/i;
const FLYWAY = /^V(\d+(?:[._]\d+)*)__(.+)\.(?:sql|java|kt)$/;
/** A timestamp in several parts, as Laravel, Diesel and Yii write it, or a plain number. */
const NUMBERED = /^(?:(m\d+_\d+|20\d\d(?:[-_]?\d\d){2}[-_]\d+(?:-\d+)?)|v?(\d+))[-_.]+(.+)$/i;
const DIRECTION = /^(up|down|do|undo)[-_.]|[-_](up|down|undo|rollback)(?=\.|$)/gi;
const PROSE = /\.(md|mdx|rst|txt|adoc|html|png|svg)$/i;

interface Migration {
  number: string;
  /** Equal for the files of one migration, such as its up and down scripts. */
  name: string;
}

interface MergeToInspect {
  /** The commit that the work was written on. */
  base: string;
  /** The commit that it has been merged onto. */
  parent: string;
  tree: string;
  /** What `tree` changes in `parent`. */
  changes: Change[];
}

/**
 * Refuses a merge that adds a migration whose number is taken. The refusal is a collision if the
 * number was taken only after the work began.
 */
export async function refuseDuplicateMigrations(
  repository: Repository,
  { base, parent, tree, changes }: MergeToInspect,
): Promise<Refusal | null> {
  const clashes: string[] = [];
  const collided = new Set<string>();
  for (const [folder, added] of addedMigrations(changes)) {
    const read = (treeish: string) => migrationsIn(repository, treeish, folder);
    const [atBase, before, after] = await Promise.all([read(base), read(parent), read(tree)]);
    for (const number of added) {
      const [old = new Map(), now = new Map()] = [before.get(number), after.get(number)];
      if (now.size < 2 || old.size > 1) continue;
      const paths = (isOld: boolean) =>
        [...now].flatMap(([name, file]) => (old.has(name) === isOld ? folder + file : []));
      const [taken] = paths(true);
      const own = paths(false).join(" and ");
      clashes.push(taken ? `${own} has the same number as ${taken}` : `${own} share a number`);
      if (taken && !atBase.has(number)) collided.add(folder);
    }
  }
  if (clashes.length === 0) return null;
  return {
    kind: "conflict",
    reason: `A migration must be renumbered: ${few(clashes).join("; ")}.`,
    detail:
      "Give this step's migration the next free number, and update whatever names it or says " +
      "which migration it follows. Leave the migrations that have landed as they are.",
    ...(collided.size > 0 && { collided: [...collided] }),
  };
}

/** The numbers that `changes` add to each folder. A migration may be a file or a folder. */
function addedMigrations(changes: Change[]): Map<string, Set<string>> {
  const added = new Map<string, Set<string>>();
  for (const { path } of changes.filter(({ before }) => !before)) {
    if (PROSE.test(path)) continue;
    let folder = "";
    for (const entry of path.split("/")) {
      const migration = migrationOf(folder, entry);
      if (migration) {
        added.set(folder, (added.get(folder) ?? new Set<string>()).add(migration.number));
        break;
      }
      folder += `${entry}/`;
    }
  }
  return added;
}

/** For each number in a folder, one file of each migration that has it, by the migration's name. */
async function migrationsIn({ objects }: Repository, treeish: string, folder: string) {
  const found = await objects.info(`${treeish}:${folder.slice(0, -1)}`);
  const entries = found?.type === "tree" ? (await objects.tree(found.id)).keys() : [];
  const byNumber = new Map<string, Map<string, string>>();
  for (const entry of entries) {
    const migration = migrationOf(folder, entry);
    if (!migration) continue;
    const files = byNumber.get(migration.number) ?? new Map<string, string>();
    byNumber.set(migration.number, files.set(migration.name, entry));
  }
  return byNumber;
}

function migrationOf(folder: string, entry: string): Migration | null {
  const plain = (number: string) => number.replace(/\d+/g, (n) => String(BigInt(n)));
  const [, version, description = ""] = entry.match(FLYWAY) ?? [];
  if (version) return { number: plain(version.replaceAll("_", ".")), name: description };
  if (!MIGRATIONS_FOLDER.test(folder) || PROSE.test(entry)) return null;
  const [, timestamp, number = "", rest = ""] = entry.match(NUMBERED) ?? [];
  const [name = ""] = rest.replace(DIRECTION, "").split(".");
  // A folder such as `v1.2` is no migration, and Django gives a squashed one an old number.
  if (!/\p{L}/u.test(name) || name.startsWith("squashed")) return null;
  return { number: timestamp ?? plain(number), name };
}
