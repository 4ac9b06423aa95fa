export function split(cents, people) {
  const share = Math.floor(cents / people);
  const leftOver = cents % people;
  return Array.from({ length: people }, (_, person) => (person < leftOver ? share + 1 : share));
}
