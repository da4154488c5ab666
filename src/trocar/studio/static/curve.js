// The held-out score against the minutes spent.

import { svg } from "./dom.js";

const [WIDTH, HEIGHT] = [560, 230];
const [LEFT, RIGHT, TOP, BOTTOM] = [44, 546, 10, 192];

/** Round values from 0 that reach the largest in at most five steps. */
function ticks(largest) {
  const unit = 10 ** Math.floor(Math.log10(largest / 5));
  const step = unit * [1, 2, 5, 10].find((factor) => largest / (unit * factor) <= 5);
  return Array.from({ length: Math.ceil(largest / step) + 1 }, (_, n) => Number((n * step).toPrecision(3)));
}

export function curve(points) {
  const across = ticks(Math.max(1, ...points.map((point) => point.minutes)));
  const up = ticks(100);
  const x = (minutes) => LEFT + (minutes / across.at(-1)) * (RIGHT - LEFT);
  const y = (score) => BOTTOM - (score / 100) * (BOTTOM - TOP);
  const dot = ({ minutes, map50 }) => {
    const title = svg("title", {}, `${(100 * map50).toFixed(1)}% after ${minutes} minutes`);
    return svg("circle", { cx: x(minutes), cy: y(100 * map50), r: 3.5 }, title);
  };
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "curve", role: "img", "aria-label": "Score by minutes" },
    ...up.map((score) => svg("line", { x1: LEFT, x2: RIGHT, y1: y(score), y2: y(score) })),
    ...up.map((score) => svg("text", { x: LEFT - 8, y: y(score) + 4, "text-anchor": "end" }, `${score}%`)),
    ...across.map((minutes) => svg("text", { x: x(minutes), y: BOTTOM + 16, "text-anchor": "middle" }, minutes)),
    svg("text", { x: RIGHT, y: HEIGHT - 3, "text-anchor": "end" }, "minutes spent on training labels"),
    svg("polyline", { points: points.map(({ minutes, map50 }) => [x(minutes), y(100 * map50)]).join(" ") }),
    ...points.map(dot),
  );
}
