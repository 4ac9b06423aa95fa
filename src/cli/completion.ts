// `proctor completion`: a script that knows the whole grammar, so that pressing Tab starts no
// process.
import { bashScript } from "./completion/bash.ts";
import { fishScript } from "./completion/fish.ts";
import { menusOf } from "./completion/menus.ts";
import { zshScript } from "./completion/zsh.ts";
import { createProgram } from "./grammar/program.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function completionCommand(shell: keyof typeof SCRIPTS): number {
  console.log(SCRIPTS[shell](menusOf(createProgram())));
  return 0;
}
