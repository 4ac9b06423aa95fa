/** Whether output that came in `chunks` ends with an ASCII `text`. It looks at the end alone, however long the rest. */
export function endsWith(chunks: Buffer[], text: string): boolean {
  const { length } = text;
  const tail = chunks
    .slice(-length)
    .map((chunk) => chunk.toString("latin1", Math.max(0, chunk.length - length)));
  return tail.join("").endsWith(text);
}
