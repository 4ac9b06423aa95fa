/**
 * The size limits of a plan. Each is far above real use, and bounds the time and memory that
 * reading takes.
 */
export const LIMITS = {
  bytes: 10 * 2 ** 20,
  steps: 50_000,
  lines: 500_000,
  lineLength: 1_000_000,
  /** The most Markdown blocks: headings, paragraphs, lists, items, quotes and code blocks. */
  blocks: 500_000,
  /** The most JSON or YAML values, with each alias counted as what it expands to. */
  values: 1_000_000,
  /** How deeply lists and quotes, or JSON and YAML values, may be nested. */
  nesting: 32,
  /** The longest run of backticks. */
  backticks: 64,
  /** The longest directive. A check must fit in one argument of `sh -c`. */
  directiveLength: 30_000,
  idLength: 64,
} as const;
