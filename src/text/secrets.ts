export const SECRET_NAME = /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|KEY|CREDENTIALS?)(_|$)/i;
/**
 * Values shorter than this are not masked, since they are more often switches and names than
 * secrets.
 */
export const MIN_SECRET_LENGTH = 12;
/**
 * A fragment of a secret that is shorter than this is not masked: it gives nothing away, and often
 * matches by chance.
 */
const MIN_FRAGMENT_LENGTH = 4;
const MASK = "***";
/** Matches the marker that `clip` and its like leave where they shortened a text. */
const TRUNCATION_MARKER = /(\n\[… \d+ \w+ left out …\]\n|…)/;

/** The secret values of an environment. A check or an agent may print any of them. */
export class Secrets {
  /** The secrets, longest first, since one may contain another. */
  #values: string[] = [];

  constructor(env: NodeJS.ProcessEnv) {
    this.add(
      Object.entries(env).flatMap(([name, value = ""]) =>
        SECRET_NAME.test(name) ? value.trim() : [],
      ),
    );
  }

  /** Masks `values` too, from now on. */
  add(values: string[]): void {
    // A secret may also be printed escaped as JSON, or one line at a time.
    const forms = values.flatMap((value) => [
      value,
      JSON.stringify(value).slice(1, -1),
      ...value.split("\n"),
    ]);
    this.#values = [...new Set([...this.#values, ...forms.map((form) => form.trim())])]
      .filter((form) => form.length >= MIN_SECRET_LENGTH)
      .sort((a, b) => b.length - a.length);
  }

  /**
   * A copy of the JSON value `data` with secrets masked: in all of its strings, or only in those
   * under one of `keys`.
   */
  mask<Data>(data: Data, keys?: string[]): Data {
    if (this.#values.length === 0) return data;
    const masked = (key: string, value: unknown) => {
      if (keys) return keys.includes(key) && value !== undefined ? this.mask(value) : value;
      return typeof value === "string" ? this.#maskText(value) : value;
    };
    return JSON.parse(JSON.stringify(data, masked));
  }

  filter(): SecretFilter {
    return new SecretFilter(this.#values);
  }

  /**
   * Masks whole secrets, and also the fragments left on either side where shortening the text cut
   * through one.
   */
  #maskText(text: string): string {
    const pieces = this.#values
      .reduce((rest, secret) => rest.replaceAll(secret, MASK), text)
      .split(TRUNCATION_MARKER);
    const withoutParts = (piece: string, at: number) => {
      if (at % 2 === 1) return piece;
      const head = at > 0 ? longest(this.#values, (secret) => overlap(secret, piece)) : 0;
      const rest = head < MIN_FRAGMENT_LENGTH ? piece : MASK + piece.slice(head);
      const tail =
        at < pieces.length - 1 ? longest(this.#values, (secret) => overlap(rest, secret)) : 0;
      return tail < MIN_FRAGMENT_LENGTH ? rest : rest.slice(0, -tail) + MASK;
    };
    return pieces.map(withoutParts).join("");
  }
}

/**
 * Masks secrets in a stream, even those split between chunks. The filter works in Latin-1, which
 * preserves every byte.
 */
export class SecretFilter {
  readonly #secrets: string[];
  #held = "";

  constructor(secrets: string[]) {
    this.#secrets = secrets.map((secret) => Buffer.from(secret).toString("latin1"));
  }

  pass(data: Buffer | string): Buffer {
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    if (this.#secrets.length === 0) return bytes;
    const text = this.#held + bytes.toString("latin1");
    let end = text.length - longest(this.#secrets, (secret) => overlap(text, secret));
    // The held-back end may overlap a whole secret. Hold that back too, so that it is masked in one
    // piece.
    for (const secret of this.#secrets) {
      const start = text.indexOf(secret, end - secret.length + 1);
      if (start >= 0 && start < end) end = start;
    }
    this.#held = text.slice(end);
    return this.#masked(text.slice(0, end));
  }

  /** Returns the end of the stream, which was held back in case it began a secret. */
  flush(): Buffer {
    const held = this.#held;
    this.#held = "";
    return this.#masked(held);
  }

  #masked(text: string): Buffer {
    return Buffer.from(
      this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text),
      "latin1",
    );
  }
}

/** The length of the longest end of `left` that is also a start of `right`. */
function overlap(left: string, right: string): number {
  const first = right.charAt(0);
  let at = left.indexOf(first, left.length - right.length);
  while (first && at >= 0 && !right.startsWith(left.slice(at))) at = left.indexOf(first, at + 1);
  return first && at >= 0 ? left.length - at : 0;
}

function longest(secrets: string[], measure: (secret: string) => number): number {
  return Math.max(0, ...secrets.map(measure));
}
