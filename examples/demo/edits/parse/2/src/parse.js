export function parse(text) {
  return Math.round(Number(text.replace(/[$,]/g, "")) * 100);
}
