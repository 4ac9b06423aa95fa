export function addTip(cents, percent) {
  return cents + Math.round((cents * percent) / 100);
}
