import type { CompletedValues, Menu } from "./menus.ts";

/** The bash completion script. It works in bash 3.2, which macOS has, without bash-completion. */
export function bashScript(menus: Menu[]): string {
  return `_proctor() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} menu=proctor offer= word
  # Bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$menu $word" in
      ${menus.map(({ words }) => `"${words}"`).join(" | ")}) menu="$menu $word" ;;
      *) break ;;
    esac
  done

  case "$menu:$previous:$current" in
${menus.flatMap(casesOf).join("\n")}
  esac
  COMPREPLY=()
  # With no reply, bash completes the names of files itself.
  [[ $offer == /files ]] && return
  compopt +o default 2>/dev/null
  for word in $offer; do [[ $word == "$current"* ]] && COMPREPLY+=("$word"); done
  return 0
}
complete -o default -F _proctor proctor`;
}

function casesOf({ words, commands, flags, operands }: Menu): string[] {
  const offering = (patterns: string[], values: CompletedValues) =>
    `    ${patterns.join(" | ")}) offer="${values === "files" ? "/files" : values.join(" ")}" ;;`;
  const after = (name: string) => `"${words}:${name}:"*`;
  const flagNames = flags.flatMap(({ names }) => names);
  return [
    ...flags.flatMap(({ names, values }) => (values ? offering(names.map(after), values) : [])),
    offering([`"${words}:"*:-*`], flagNames),
    offering([`"${words}:"*`], commands.length > 0 ? commands.map(({ name }) => name) : operands),
  ];
}
