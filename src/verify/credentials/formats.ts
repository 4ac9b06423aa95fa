// Finds credentials by their format: providers' tokens, private keys and passwords in URLs.
import { isPlaceholder, passwordIn } from "./values.ts";

export interface Credential {
  value: string;
  /** What the value is, in words that give nothing of it away. */
  what: string;
}

/** Text without a long word that holds a digit, or a password in a URL, needs no scan. */
const MAY_HOLD_CREDENTIAL =
  /(?<![\w+/.-])(?=[\w+/.-]{20})[a-z_+/.-]*\d|hf_[a-z]{34}|:\/\/[^\s:/]+:[^\s@/]+@/i;

/** Common formats that secretlint's recommended preset does not report. */
const OTHER_FORMATS: [what: string, format: RegExp][] = [
  ["an AWS access key", /\b(AKIA|ASIA)[A-Z\d]{16}\b/g],
  ["a Stripe live key", /\b[sr]k_live_[A-Za-z\d]{20,}/g],
  ["a Google API key", /\bAIza[\w-]{35}(?![\w-])/g],
  ["a PyPI token", /\bpypi-AgE[\w-]{50,}/g],
  ["a model provider's key", /\bsk-(ant|proj)-[\w-]{40,}/g],
];

const RULE_PREFIX = "@secretlint/secretlint-rule-";
/** The rule that obeys `secretlint-disable` comments, which an agent could write. */
const COMMENT_RULE = `${RULE_PREFIX}filter-comments`;

export async function findByFormat(text: string): Promise<Credential[]> {
  if (!MAY_HOLD_CREDENTIAL.test(text)) return [];
  const others = OTHER_FORMATS.flatMap(([what, format]) =>
    [...text.matchAll(format)].map(([value]) => ({ value, what })),
  );
  return [...(await runSecretlint(text)), ...others].flatMap(({ value, what }) => {
    if (value.includes("PRIVATE KEY")) return { value, what: "a private key" };
    if (/:\/\/[^/]*@/.test(value)) {
      const password = passwordIn(value);
      return password ? { value: password, what: "a password in a URL" } : [];
    }
    const looksRandom = value.length >= 20 && /\d|[a-z][A-Z]/.test(value);
    return looksRandom && !isPlaceholder(value) ? { value, what } : [];
  });
}

async function runSecretlint(content: string): Promise<Credential[]> {
  const [{ lintSource }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  const rules = preset.rules
    .filter(({ meta }) => meta.id !== COMMENT_RULE)
    .map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content, filePath: "added.txt", ext: ".txt", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range, data }) => {
    // The AWS rule's range starts at the key's name, so prefer the value that a rule quotes.
    const [quoted] = Object.values(data ?? {})
      .filter((each): each is string => typeof each === "string" && content.includes(each))
      .sort((a, b) => b.length - a.length);
    const matched = content.slice(...range);
    const value = quoted && quoted.length >= matched.length ? quoted : matched;
    return { value, what: `a credential (${ruleId.replace(RULE_PREFIX, "")})` };
  });
}
