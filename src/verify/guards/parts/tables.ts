// The guarded parts of TOML and INI files. They are found as ranges of text, so that comments and
// layout survive when a part is put back.
import type { Language } from "../layout.ts";
import { logicalLines } from "./lines.ts";
import { type FileFormat, spanFormat, type TextPart, tidy } from "./part.ts";

interface KeyRange {
  name: string;
  start: number;
  end: number;
}

interface TableRange extends KeyRange {
  header: string;
  settings: KeyRange[];
}

const plain = (name: string) => name.replace(/["'\s]/g, "");

function tablesOf(text: string, syntax: "toml" | "ini"): { tables: TableRange[]; code: string } {
  const source = syntax === "toml" ? logicalLines(text, "toml") : undefined;
  const code =
    source?.code ?? text.replace(/^[ \t]*[#;].*/gm, (comment) => " ".repeat(comment.length));
  let table: TableRange = { name: "", header: "", start: 0, end: 0, settings: [] };
  const tables = [table];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = Math.min(
      text.length,
      1 + (source?.endOf(start) ?? text.indexOf("\n", start)) || text.length,
    );
    const line = code.slice(start, end).trim();
    const last = table.settings.at(-1);
    if (!line) continue;
    if (!source && last && /[ \t]/.test(text.charAt(start)) && table.header) last.end = end;
    else if (line.startsWith("[")) {
      table = { name: plain(line.replace(/[[\]]/g, "")), header: line, start, end, settings: [] };
      tables.push(table);
    } else
      table.settings.push({
        name: plain(line.split(source ? "=" : /[=:]/, 1)[0] ?? ""),
        start,
        end,
      });
    table.end = end;
  }
  return { tables, code };
}

/** Builds a format that guards each table and each key whose dotted name matches `guarded`. */
function tableFormat(
  syntax: "toml" | "ini",
  language: Language,
  guarded: RegExp,
  whenNew: TextPart["whenNew"] = "settings",
): FileFormat {
  return spanFormat(language, (text) => {
    const { tables, code } = tablesOf(text, syntax);
    const span = (key: string, { start, end }: KeyRange, after?: string | null): TextPart => {
      return { key, start, end, after, whenNew, text: tidy(code.slice(start, end)) };
    };
    return tables.flatMap((table) => {
      if (guarded.test(table.name)) return span(table.name, table);
      // One of several tables of an array, such as Cargo's [[test]], is known by its name.
      const isOneOfMany = table.header.startsWith("[[");
      const label = isOneOfMany ? table.settings.find(({ name }) => name === "name") : undefined;
      const title = label && code.slice(label.start, label.end).trim();
      const after = title ?? (table.header || (tables.length === 1 ? undefined : null));
      return table.settings.flatMap((setting) => {
        const name = table.name ? `${table.name}.${setting.name}` : setting.name;
        return guarded.test(name)
          ? span(`${name} ${plain(title ?? "")}`.trim(), setting, after)
          : [];
      });
    });
  });
}

export const pyproject = tableFormat(
  "toml",
  "python",
  /^(tool\.(pytest|tox)(\.|$)|tool\.coverage\.report\.fail_under|project\.entry-points\.pytest11|tool\..*\.(scripts|tasks)\.tests?$)/,
);
export const pythonIni = tableFormat(
  "ini",
  "python",
  /^((tool:)?pytest$|nosetests$|aliases\.test$|coverage:report\.fail_under|(tox:)?tox\.env_?list|testenv[^.]*\.(commands|set_?env|ignore_|change_?dir|platform))/,
);
export const cargoManifest = tableFormat(
  "toml",
  "rust",
  /^((lib|bin|test)\.(test|doctest|harness)$|test\.(path|required-features)$|package\.auto(tests|lib)$|workspace\.default-members$|profile\.test\.(debug-assertions|overflow-checks))/,
);
export const cargoConfig = tableFormat(
  "toml",
  "rust",
  /^(target(\..*)?\.(runner|rustflags)$|build\.rust(c|doc|flags)|env(\.|$)|alias\.(t$|.*test))/,
);
export const bunfig = tableFormat("toml", "javascript", /^test(\.|$)/);
export const npmrc = tableFormat(
  "ini",
  "javascript",
  /^(script-?shell|node-?options|ignore-?scripts|if-present|workspaces?(\[\])?)$/i,
);
