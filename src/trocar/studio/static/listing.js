// The frames that a grid's address stands for. Box goes on through them, and leads back to the page where it stopped.

import { address } from "./address.js";
import { idOf } from "./stills.js";

export class Listing {
  /** That of the last grid which led to Box. */
  static latest = null;
  /** Those loaded so far, each with the `page` that it came on. */
  frames = [];
  #place;
  #load;
  #after;
  #loading = null;

  /** `load(after)` gives `{ frames, after }`, and an `after` of null at the end. */
  constructor(place, load) {
    [this.#place, this.#load, this.#after] = [place, load, place.query.after];
  }

  get hasMore() {
    return this.#after !== null;
  }

  /** Whether the address leaves out the pages before its own. */
  get hasEarlier() {
    return Boolean(this.#place.query.after);
  }

  /** The frame that the address asks to have in view, if it has been loaded. */
  get wanted() {
    return this.frames.find((each) => idOf(each) === this.#place.query.at);
  }

  /** The frames of the next page. */
  more() {
    return (this.#loading ??= this.#nextPage().finally(() => (this.#loading = null)));
  }

  /** The grid with a frame in view, or else from its beginning. */
  addressOf(key) {
    const { id, parts, query } = this.#place;
    const found = key && this.frames.find((each) => idOf(each) === idOf(key));
    return address([id, ...parts], { ...query, after: found?.page, at: found && idOf(found) });
  }

  async #nextPage() {
    const page = this.#after;
    const { frames, after } = await this.#load(page);
    const added = frames.map((each) => ({ ...each, page }));
    this.frames.push(...added);
    this.#after = after;
    return added;
  }
}
