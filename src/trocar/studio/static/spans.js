// Lists of half-open `[start, stop]` spans, ascending, none touching another.

export const spanAt = (spans, place) => spans.find(([start, stop]) => start <= place && place < stop);

export function union(...lists) {
  const joined = [];
  for (const [start, stop] of lists.flat().sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], stop);
    else if (start < stop) joined.push([start, stop]);
  }
  return joined;
}

export function subtract(spans, holes) {
  const cut = (left, [from, to]) =>
    left
      .flatMap(([start, stop]) => [
        [start, Math.min(stop, from)],
        [Math.max(start, to), stop],
      ])
      .filter(([start, stop]) => start < stop);
  return holes.reduce(cut, spans);
}

export const intersect = (one, other) => subtract(one, subtract(one, other));
