/** A seeded source of numbers in [0, 1), so that every search repeats exactly. */
export type Random = () => number;

/** A Weyl sequence passed through an integer hash. */
export function seededRandom(seed: number): Random {
  let state = Math.imul(seed + 1, 0x2c1b3c6d);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

export function pick<T>(items: ArrayLike<T>, random: Random): T {
  return items[Math.floor(random() * items.length)];
}

export function shuffled<T>(items: Iterable<T>, random: Random): T[] {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    const item = result[last];
    result[last] = result[other];
    result[other] = item;
  }
  return result;
}
