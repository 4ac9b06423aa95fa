export function parse(text) {
  return Math.round(Number(text.replace("$", "")) * 100);
}
