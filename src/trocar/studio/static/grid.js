// A grid of frames under their boxes, which asks for more as its end comes into view.

import { fill, h, notice } from "./dom.js";
import { FrameBuffer } from "./frame-buffer.js";
import { drawPoint, placedPoints } from "./keypoints.js";
import { Listing } from "./listing.js";
import { session } from "./session.js";

const SIDE = 320;

/** The first line under a tile. */
export const frameCaption = ({ video, frame }, when) =>
  h("p", { title: `${video}, frame ${frame}` }, h("span.name", {}, video), h("span.quiet", {}, when));

export class Grid {
  #tiles = h("div.tiles");
  #end = h("div.grid-end");
  #listing;
  #signal;
  /** Resolves once the latest page has its pictures. */
  painted;
  element = h("div.grid", {}, this.#tiles, this.#end);

  /**
   * `load` is a listing's. A frame has `video`, `frame`, `size` and `boxes`, the `href` that it leads to, and the
   * elements of its `caption`.
   */
  constructor(place, load, signal) {
    [this.#listing, this.#signal] = [new Listing(place, load), signal];
  }

  async start(emptyTitle, emptyText) {
    const listing = this.#listing;
    await this.#more();
    if (!this.#tiles.firstChild) fill(this.element, notice(emptyTitle, emptyText));
    if (listing.hasEarlier)
      this.element.prepend(h("a.button.earlier", { href: listing.addressOf(null) }, "Show from the first frame"));
    this.#tiles.children[listing.frames.indexOf(listing.wanted)]?.focus();
  }

  async #more() {
    const frames = await this.#listing.more();
    const canvases = frames.map(() => h("canvas"));
    const tile = (frame, n) =>
      h("a.tile", { href: frame.href, onclick: () => this.#leaveAt(frame) }, canvases[n], h("div", {}, frame.caption));
    this.#tiles.append(...frames.map(tile));
    this.painted = this.#paint(frames, canvases);
    this.painted.then(() => this.#listing.hasMore && !this.#signal.aborted && this.#awaitEnd());
  }

  /** The browser's Back then returns to this frame. */
  #leaveAt(frame) {
    Listing.latest = this.#listing;
    history.replaceState(null, "", this.#listing.addressOf(frame));
  }

  #awaitEnd() {
    const watcher = new IntersectionObserver(
      ([end]) => {
        if (!end.isIntersecting) return;
        watcher.disconnect();
        this.#more();
      },
      { root: this.element, rootMargin: "600px" },
    );
    watcher.observe(this.#end);
  }

  /** One request for each video, one after another, since each costs the server seeks. */
  async #paint(frames, canvases) {
    for (const video of new Set(frames.map((each) => each.video))) {
      if (this.#signal.aborted) return;
      const numbers = [...new Set(frames.filter((each) => each.video === video).map((each) => each.frame))];
      const buffer = new FrameBuffer(video, numbers, SIDE);
      buffer.load([...numbers.keys()]);
      const paint = async (each, n) => {
        const picture = each.video === video && (await buffer.picture(numbers.indexOf(each.frame)).catch(() => null));
        if (picture) paintTile(canvases[n], picture, each);
      };
      await Promise.all(frames.map(paint));
    }
  }
}

/** A box is dashed if it is not a label, and takes its class's colour unless it has one of its own. */
function paintTile(canvas, picture, { size, boxes }) {
  const scale = SIDE / Math.max(...size);
  const [width, height] = size.map((side) => Math.round(side * scale));
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  context.drawImage(picture, 0, 0, width, height);
  for (const box of boxes) {
    const { xyxy, label, dashed, colour = session.classes[label]?.colour } = box;
    const [x1, y1, x2, y2] = xyxy.map((value) => value * scale);
    context.setLineDash(dashed ? [7, 5] : []);
    Object.assign(context, { strokeStyle: colour, lineWidth: 3 }).strokeRect(x1, y1, x2 - x1, y2 - y1);
    for (const [, [x, y, visibility]] of placedPoints(box))
      drawPoint(context, [x * scale, y * scale], visibility, colour);
  }
}
