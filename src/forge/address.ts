// Reads a forge's address and a repository's name from a git remote's URL.

export interface RemoteAddress {
  /** The forge's web address, with any sub-path and no final slash. For ssh it is a guess. */
  server: string;
  isSsh: boolean;
  /** `owner/name`. */
  repository: string;
}

/** Git's short form for ssh: `user@host:path`. */
const SCP_FORM = /^(?:[^/]*@)?(\[[^\]/]+\]|[^/:@]+):(?!\/\/)\/?(.*)$/;
const NAME = /^(?!\.{1,2}$)[\w.-]+$/;

/** Null if the URL names no repository on a server, as when it is a folder's path. */
export function parseRemote(text: string): RemoteAddress | null {
  const written = text.includes("://") ? text : text.replace(SCP_FORM, "ssh://$1/$2");
  if (!URL.canParse(written)) return null;
  const url = new URL(written);
  const parts = url.pathname.split("/").filter(Boolean);
  const name = parts.pop()?.replace(/\.git$/, "") ?? "";
  const owner = parts.pop() ?? "";
  if (!url.hostname || !NAME.test(owner) || !NAME.test(name)) return null;
  const isSsh = !/^https?:$/.test(url.protocol);
  // The port and the leading folders of an ssh address say nothing about the web server.
  const server = isSsh ? `https://${url.hostname}` : [url.origin, ...parts].join("/");
  return { server, isSsh, repository: `${owner}/${name}` };
}
