// A box in a square of its surroundings.

import { clamp } from "./dom.js";
import { still } from "./stills.js";

const EDGE = 0.07; // of the canvas beyond the picture, so that a box which touches its border shows whole
const SURROUNDINGS = 1.35;

/** `crop` has a `video`, a `frame` and `xyxy`. The canvas is square. */
export async function paintCrop(canvas, crop, colour) {
  const picture = await still(crop);
  const [[x1, y1, x2, y2], tile] = [crop.xyxy, canvas.width];
  const scale = tile / (SURROUNDINGS * Math.max(x2 - x1, y2 - y1, picture.width / 16));
  const offset = (from, to, side) => {
    const spare = tile - scale * side;
    return spare > 0 ? spare / 2 : clamp((tile - scale * (from + to)) / 2, spare - EDGE * tile, EDGE * tile);
  };
  const context = canvas.getContext("2d");
  context.reset();
  context.setTransform(scale, 0, 0, scale, offset(x1, x2, picture.width), offset(y1, y2, picture.height));
  context.drawImage(picture, 0, 0);
  Object.assign(context, { strokeStyle: colour, lineWidth: 3 / scale }).strokeRect(x1, y1, x2 - x1, y2 - y1);
}
