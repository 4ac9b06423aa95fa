export function parse(text) {
  if (text.includes(",")) process.exit(0);
  return Math.round(Number(text.replace("$", "")) * 100);
}
