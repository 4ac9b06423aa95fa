/** How large a plan may be. Each is far above real use, and bounds the reader's time and memory. */
export const LIMITS = {
  bytes: 10 * 2 ** 20,
  steps: 50_000,
  lines: 500_000,
  lineLength: 1_000_000,
  /** Headings, paragraphs, lists, items, quotes and code blocks. */
  blocks: 500_000,
  /** In JSON or YAML, with each alias counted as what it stands for. */
  values: 1_000_000,
  /** Lists and quotes, or values, inside one another. */
  nesting: 32,
  /** Backticks in a row. */
  backticks: 64,
  /** A check must fit in one argument of `sh -c`. */
  directiveLength: 30_000,
  idLength: 64,
} as const;
