import type { CompletedFlag, CompletedValues, Menu } from "./menus.ts";

export function fishScript(menus: Menu[]): string {
  return `function __proctor_at
    set -l menu proctor
    for word in (commandline -opc)[2..]
        contains -- "$menu $word" ${menus.map(({ words }) => quoted(words)).join(" ")}; or break
        set menu "$menu $word"
    end
    test $menu = "$argv"
end
complete -c proctor -e
complete -c proctor -f
${menus.flatMap(linesOf).join("\n")}`;
}

function linesOf({ words, commands, flags, operands }: Menu): string[] {
  return [
    ...commands.map(({ name, description }) => `-a ${name} -d ${quoted(description)}`),
    ...flags.map(flagText),
    ...(operands.length > 0 ? [offer(operands)] : []),
  ].map((line) => `complete -c proctor -n '__proctor_at ${words}' ${line}`);
}

function flagText({ names, description, values }: CompletedFlag): string {
  const spellings = names.map((name) =>
    name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`,
  );
  return [...spellings, ...(values ? ["-r", offer(values)] : []), "-d", quoted(description)].join(
    " ",
  );
}

function offer(values: CompletedValues): string {
  return values === "files" ? "-F" : `-f -a ${quoted(values.join(" "))}`;
}

/** Unlike other shells, fish reads backslashes between single quotes. */
function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}
