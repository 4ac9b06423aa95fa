import { quote } from "../../text/shell.ts";
import type { CompletedFlag, CompletedValues, Menu } from "./menus.ts";

/** The zsh completion script. It works when sourced, and as a file named `_proctor` on `$fpath`. */
export function zshScript(menus: Menu[]): string {
  return `#compdef proctor
${menus.map(functionOf).join("\n")}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _proctor "$@"; else compdef _proctor proctor; fi`;
}

function functionOf({ words, commands, flags, operands }: Menu): string {
  const name = `_${words.replaceAll(" ", "_")}`;
  const specs = (...more: string[]) =>
    [...flags.flatMap(specsOf), ...more].map(quote).join(" \\\n    ");
  if (commands.length === 0)
    return `${name}() {\n  _arguments -S ${specs(`*: :${actionFor(operands)}`)}\n}`;

  const described = commands.map((command) => quote(`${command.name}:${command.description}`));
  return `${name}() {
  local -a choices=(
    ${described.join("\n    ")}
  )
  if (( CURRENT > 2 )); then
    shift words && (( CURRENT-- ))
    (( $+functions[${name}_$words[1]] )) && ${name}_$words[1]
  elif [[ $PREFIX == -* ]]; then
    _arguments ${specs()}
  else
    _describe command choices
  fi
}`;
}

/**
 * The `_arguments` specs of one flag. All are marked repeatable, so zsh keeps offering a typed
 * flag.
 */
function specsOf({ names, description, values }: CompletedFlag): string[] {
  const help = `[${description.replace(/[\\[\]:$`]/g, "\\$&")}]`;
  return names.map((name) =>
    values
      ? `*${name}${name.startsWith("--") ? "=" : "+"}${help}: :${actionFor(values)}`
      : `*${name}${help}`,
  );
}

function actionFor(values: CompletedValues): string {
  if (values === "files") return "_files";
  return `(${values.join(" ")} )`;
}
