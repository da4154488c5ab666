// The model's boxes on any frame, from the few frames that it has looked at.

import { overlap } from "./geometry.js";
import { rowAt } from "./frame-buffer.js";
import { placedPoints } from "./keypoints.js";

export class Interpolation {
  #predictions;
  #frames;
  #reach;

  /** `predictions` are `{ frame, boxes }`, ascending. One says nothing of frames further than `reach` from it. */
  constructor(predictions, reach) {
    [this.#predictions, this.#frames, this.#reach] = [
      predictions,
      predictions.map((prediction) => prediction.frame),
      reach,
    ];
  }

  covers(frame) {
    return this.#around(frame).length > 0;
  }

  /** Those of the nearer prediction, each moved part of the way to its match in the other. */
  boxes(frame) {
    const [near, far] = this.#around(frame);
    if (!far) return near?.boxes ?? [];
    const share = (frame - near.frame) / (far.frame - near.frame);
    return near.boxes.map((box) => {
      const fit = (other) => (other.label === box.label ? overlap(box.xyxy, other.xyxy) : 0);
      const [match = box] = far.boxes.filter(fit).sort((a, b) => fit(b) - fit(a));
      const between = (from, to) => from.map((value, n) => value + share * (to[n] - value));
      const goals = new Map(placedPoints(match));
      const points = placedPoints(box).map(([name, point]) => [
        name,
        between(point, goals.get(name) ?? point).with(2, point[2]),
      ]);
      return { ...box, xyxy: between(box.xyxy, match.xyxy), points: Object.fromEntries(points) };
    });
  }

  #around(frame) {
    const row = rowAt(this.#frames, frame);
    const distance = (prediction) => Math.abs(prediction.frame - frame);
    const pair = this.#predictions.slice(row, this.#frames[row] > frame ? row + 1 : row + 2);
    return pair.filter((prediction) => distance(prediction) <= this.#reach).sort((a, b) => distance(a) - distance(b));
  }
}
