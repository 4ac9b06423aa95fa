// Whoever holds a forge's token can push, approve and merge, so the programs that proctor starts do
// not inherit one.

const FORGE_TOKEN =
  /^(GH|GITHUB|GITEA|FORGEJO)_(PAT|((ENTERPRISE|SERVER|API|O?AUTH|(PERSONAL_)?ACCESS)_)?TOKEN)$/;

export function withoutForgeTokens(
  env: NodeJS.ProcessEnv,
  granted: string[] = [],
): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !FORGE_TOKEN.test(name) || granted.includes(name)),
  );
}
