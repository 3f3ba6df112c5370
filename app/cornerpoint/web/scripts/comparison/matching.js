// Two diagrams as lists of points that know their partners.

import { call } from "../base/api.js";

/** How many of a diagram's points can be chosen. The rest are too faint to be seen on the skin. */
const PROMINENT = 30;

export function isChoosable(point) {
  return Boolean(point.isProminent || point.partner?.isProminent);
}

export function gap(a, b) {
  const deaths = a.death === b.death ? 0 : Math.abs(a.death - b.death);
  return Math.max(Math.abs(a.birth - b.birth), deaths);
}

/**
 * Return the bottleneck `distance`, and `sides`: the query's points and the case's, each from the
 * most prominent down. A point is { side, row, birth, death, lifetime, isProminent, partner }.
 */
export async function match(queryDiagram, caseDiagram) {
  const sides = [queryDiagram, caseDiagram].map(pointsOf);
  // Unequal numbers of cornerlines are infinitely far apart, and then nothing else is matched.
  const [mine, theirs] = sides.map(
    (points) => points.filter(({ death }) => death === Infinity).length,
  );
  const hasCornerlines = mine === theirs;
  const sent = sides.map((points) =>
    points.filter(({ death }) => hasCornerlines || death < Infinity),
  );
  const [a, b] = sent.map((points) =>
    points.map(({ birth, death }) => [birth, death < Infinity ? death : null]),
  );
  const { distance, matching } = await call("POST", "v1/compare", { a, b });
  for (const [i, j] of matching) if (i !== null && j !== null) join(sent[0][i], sent[1][j]);
  joinLeftovers(sent, distance);
  return { sides, distance, hasCornerlines };
}

function pointsOf(diagram, side) {
  const points = diagram.map(([birth, end], row) => {
    const death = end ?? Infinity;
    return { side, row, birth, death, lifetime: death - birth, partner: null };
  });
  points.sort((a, b) => b.lifetime - a.lifetime || a.birth - b.birth);
  points.forEach((point, rank) => (point.isProminent = rank < PROMINENT));
  return points;
}

function join(a, b) {
  [a.partner, b.partner] = [b, a];
}

/**
 * The bottleneck distance is settled by a few points, and leaves the others on the diagonal.
 * Pair those where that costs less than leaving both alone. No pair costs more than `distance`,
 * so the matching still attains it.
 */
function joinLeftovers(sides, distance) {
  const [mine, theirs] = sides.map((points) =>
    points.filter((one) => one.isProminent && !one.partner),
  );
  const pairs = mine.flatMap((a) =>
    theirs.map((b) => ({ a, b, gain: (a.lifetime + b.lifetime) / 2 - gap(a, b) })),
  );
  for (const { a, b, gain } of pairs.sort((one, other) => other.gain - one.gain)) {
    if (gain > 0 && gap(a, b) <= distance && !a.partner && !b.partner) join(a, b);
  }
}
