// Reads a settings file as a flat list of settings, and puts single settings back as they were.

import { applyEdits as applyJsonEdits, modify, parse as parseJson } from "jsonc-parser";
import { logIgnored } from "../../debug.ts";
import {
  boundedJson,
  DataTooLarge,
  MAX_YAML_VALUES,
  shallow,
  withFewValues,
} from "../../text/data.ts";
import { applyEdits } from "../../text/edits.ts";
import { yamlLibrary } from "../../text/yaml.ts";
import type { Replacement } from "./lead.ts";

type SettingPath = (string | number)[];

export interface Setting {
  path: SettingPath;
  /** The value's words, in lower case, without quotes or brackets. */
  words: string[];
}

export interface SettingsFile {
  /** The file's settings, by dotted name. */
  settings: Map<string, Setting>;
  /** This file's text, with the named settings as they are in `old`. */
  restore(names: string[], old: string): string;
}

const wordsOf = (value: string): string[] => value.toLowerCase().match(/[^\s"'[\]{},=:]+/g) ?? [];

/** Null for a file that is a program or a plain list, or that does not parse. */
export async function readSettings(file: string, text: string): Promise<SettingsFile | null> {
  if (/\.(toml|ini|cfg|conf)$|(flake8|pylintrc|coveragerc|shellcheckrc)$/.test(file))
    return readTables(text);
  try {
    if (/\.ya?ml$/.test(file)) return readYaml(text);
    const isJson = /\.jsonc?$|rc$/.test(file) && /^\s*([{/]|$)/.test(text);
    return isJson ? readJson(boundedJson(text)) : null;
  } catch (error) {
    if (error instanceof DataTooLarge) return null;
    throw error;
  }
}

function flatten(data: unknown, path: SettingPath = [], into = new Map<string, Setting>()) {
  const isTable = (value: unknown) => typeof value === "object" && value !== null;
  if (Array.isArray(data) ? data.length > 0 && data.every(isTable) : isTable(data)) {
    for (const [key, value] of Object.entries(data as object))
      flatten(value, [...path, Array.isArray(data) ? Number(key) : key], into);
  } else if (path.length > 0)
    into.set(path.join("."), { path, words: wordsOf(JSON.stringify(data)) });
  return into;
}

/** Each named setting's path, and its value in `old`. */
function oldValues(names: string[], settings: Map<string, Setting>, old: unknown) {
  const oldSettings = flatten(old);
  return names.map((name): [SettingPath, unknown] => {
    const { path = [] } = oldSettings.get(name) ?? settings.get(name) ?? {};
    return [path, path.reduce((table, key) => Object(table)[key], old)];
  });
}

function readJson(text: string): SettingsFile {
  const settings = flatten(parseJson(text));
  return {
    settings,
    restore: (names, old) =>
      oldValues(names, settings, parseJson(old)).reduce(
        (result, [path, value]) => applyJsonEdits(result, modify(result, path, value, {})),
        text,
      ),
  };
}

function readYaml(text: string): SettingsFile | null {
  const { parseDocument } = yamlLibrary();
  const document = parseDocument(withFewValues(text, MAX_YAML_VALUES));
  if (document.errors.length > 0) return null;
  let data: unknown;
  try {
    data = shallow(document.toJS());
  } catch (error) {
    logIgnored("expanding the aliases of a YAML file", error);
    return null;
  }
  const settings = flatten(data);
  return {
    settings,
    restore(names, old) {
      for (const [path, value] of oldValues(names, settings, parseDocument(old).toJS())) {
        if (value === undefined) document.deleteIn(path);
        else document.setIn(path, value);
      }
      return document.toString();
    },
  };
}

/** A `[table]` line, or a key with its value and the lines that continue it. */
const TABLE_OR_KEY =
  /^[ \t]*\[+(?!\[)([^\]\n]+)\]+[ \t]*(?:#.*)?\r?$\n?|^([ \t]*)("[^"\n]+"|[\w.*/-]+)[ \t]*[=:](.*(?:\r?\n(?:\2[ \t]+\S|[ \t]*["\]}](?![^\n=]*=)).*)*)\r?\n?/gm;

/** TOML and INI are read as ranges of text, so that comments and layout survive. */
function entriesOf(text: string) {
  const keys = new Map<string, Setting & Replacement & { table: string }>();
  const tableStarts = new Map([["", 0]]);
  let table = "";
  for (const { 0: all, 1: header, 3: key = "", 4: value = "", index } of text.matchAll(
    TABLE_OR_KEY,
  )) {
    const end = index + all.length;
    if (header) {
      // Each table of an array, such as [[tool.mypy.overrides]], has the same header.
      for (table = header; tableStarts.has(table); ) table += "+";
      tableStarts.set(table, end);
      continue;
    }
    const path = table ? [table, key] : [key];
    const words = wordsOf(value.replace(/(^|\s)[#;].*/g, ""));
    keys.set(path.join("."), { path, words, table, start: index, end, text: `${all.trimEnd()}\n` });
  }
  return { keys, tableStarts };
}

function readTables(text: string): SettingsFile {
  const { keys, tableStarts } = entriesOf(text);
  return {
    settings: keys,
    restore(names, oldText) {
      const old = entriesOf(oldText).keys;
      const edits: Replacement[] = [];
      const lostTables = new Map<string, string>();
      for (const name of names) {
        const [now, { table = "", text: was = "" } = {}] = [keys.get(name), old.get(name)];
        const start = now?.start ?? tableStarts.get(table);
        if (start === undefined) lostTables.set(table, (lostTables.get(table) ?? "") + was);
        else edits.push({ start, end: now?.end ?? start, text: was });
      }
      const tables = [...lostTables].map(([table, lines]) => `\n[${table}]\n${lines}`);
      return applyEdits(text, edits) + tables.join("");
    },
  };
}
