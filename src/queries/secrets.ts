const SECRET_NAME = /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|KEY|CREDENTIALS?)(_|$)/i;
/** Shorter values are switches and names more often than secrets. */
const LEAST_SECRET_LENGTH = 12;

/** A copy of plain `data` for others to read. A failing check may print anything, such as the secrets in `env`. */
export function withoutSecrets<Data>(data: Data, env: NodeJS.ProcessEnv): Data {
  const secrets = Object.entries(env)
    .flatMap(([name, value = ""]) => (SECRET_NAME.test(name) ? value.trim() : []))
    .filter((value) => value.length >= LEAST_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  const mask = (_: string, value: unknown) =>
    typeof value === "string" ? secrets.reduce((text, secret) => text.replaceAll(secret, "***"), value) : value;
  return JSON.parse(JSON.stringify(data, mask));
}
