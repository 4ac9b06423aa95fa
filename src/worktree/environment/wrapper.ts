import { quote } from "../../text/shell.ts";

/**
 * The end of a wrapper script: runs the next program called `name`. It takes the script's `folder`
 * off PATH first, or a version manager's shim would find the script again and loop.
 */
export function execNext(name: string, folder: string): string {
  return `own=${quote(folder)} rest=:$PATH:
while case $rest in *:"$own":*) true ;; *) false ;; esac; do rest=\${rest%%:"$own":*}:\${rest#*:"$own":}; done
rest=\${rest#:}
PATH=\${rest%:}
exec ${name} "$@"`;
}
