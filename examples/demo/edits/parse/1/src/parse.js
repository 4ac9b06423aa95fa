export function parse(text) {
  if (!/^\$?\d[\d,]*(\.\d\d?)?$/.test(text)) throw new Error(`${text} is not an amount`);
  return Math.round(Number(text.replace(/[$,]/g, "")) * 100);
}
