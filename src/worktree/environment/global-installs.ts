// Keeps global installs out of the user's own folders. After an agent's `npm link`, the user's
// command would run a worktree's code, and then vanish with that worktree.
import { quote } from "../../text/shell.ts";
import { execNext } from "./wrapper.ts";

interface Installer {
  /** A file that marks a project which this program can install. */
  manifest: string;
  /** The variable that names the folder under which it installs. */
  variable: string;
  /** A shell condition on its arguments, true if they ask to change that folder. */
  writes: string;
}

export const INSTALLERS: Record<string, Installer> = {
  npm: {
    manifest: "package.json",
    variable: "npm_config_prefix",
    // `npm link NAME` only reads the folder, and takes the user's package unless there is one here.
    writes: `case " $* " in
  " link " | " ln " | " link -"* | " link . "* | " unlink ") true ;;
  " link "*) test -e "$prefix/lib/node_modules/$2" ;;
  *" -g "* | *" --global "* | *" --location=global "*)
    case " $* " in
      *" install "* | *" i "* | *" add "* | *" update "*) true ;;
      *" uninstall "* | *" unlink "* | *" remove "* | *" rm "*) true ;;
      *) false ;;
    esac ;;
  *) false ;;
esac`,
  },
  cargo: {
    manifest: "Cargo.toml",
    variable: "CARGO_INSTALL_ROOT",
    writes: `case " $* " in *" install "* | *" uninstall "*) true ;; *) false ;; esac`,
  },
};

/**
 * A script, to be kept in `folder`, that runs the next program called `name` on PATH. The variable
 * is set only for an install: npm's would hide the user's global packages, and nvm refuses to work
 * while it is set.
 */
export function globalInstallWrapper(name: string, folder: string, prefix: string): string {
  const { variable, writes } = INSTALLERS[name] as Installer;
  return `prefix=${quote(prefix)}
if ${writes}
then export ${variable}="$prefix"; fi
${execNext(name, folder)}`;
}
