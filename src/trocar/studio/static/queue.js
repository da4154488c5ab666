// The frames that Box goes through: this annotator's share of the queue, or those that Browse found.

import { FrameAnnotations } from "./annotations.js";
import { post } from "./api.js";
import { Listing } from "./listing.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { idOf } from "./stills.js";

const AHEAD = 3;

/** Fetches ahead, so that the next frame is there at once. Fires `change` when `done` and `left` may have changed. */
export class Queue extends EventTarget {
  #split;
  /** If any, only their frames are given. */
  operations;
  /** Upcoming frames as `{ key, annotations }`, where the annotations may still be a promise. */
  #ahead = [];
  /** Frames handed out, by id. They stay this annotator's, and are not offered twice. */
  #given = new Map();
  #refreshing = Promise.resolve();
  done = 0;
  left = 0;

  constructor(split, operations) {
    super();
    [this.#split, this.operations] = [split, operations];
  }

  get #asker() {
    const { annotator, person } = session;
    return { annotator, surgeon: person.surgeon, split: this.#split, operations: this.operations };
  }

  /** Undefined at the end. A frame that fails to open is passed over the next time. */
  async next() {
    if (!this.#ahead.length) await this.refresh();
    const [upcoming] = this.#ahead;
    if (upcoming) this.hold(upcoming.key);
    return upcoming?.annotations;
  }

  /** For a frame that the user has now been shown. */
  hold(key) {
    this.#given.set(idOf(key), key);
    this.#ahead = this.#ahead.filter((each) => idOf(each.key) !== idOf(key));
  }

  /** Start over with the frames left for later, and select new ones if none is free. */
  async fill() {
    await outbox.sent;
    await post("queue/fill", this.#asker);
    this.#given.clear();
    await this.refresh();
  }

  refresh() {
    this.#refreshing = this.#refreshing.catch(() => {}).then(() => this.#take());
    return this.#refreshing;
  }

  /** The very next frame keeps its turn, because its picture is already here. The order after it may change. */
  async #take() {
    await outbox.sent; // fetching ahead can wait, and would hold the save up
    const keep = [...this.#ahead.slice(0, 1).map(({ key }) => key), ...[...this.#given.values()].reverse()];
    const count = this.#ahead.length ? AHEAD - 1 : AHEAD;
    const { frames, kept, done, left } = await post("queue/take", { ...this.#asker, keep, count });

    const first = this.#ahead.slice(0, 1).filter(({ key }) => kept.map(idOf).includes(idOf(key)));
    const isNew = (key) => !this.#given.has(idOf(key)) && !first.some((each) => idOf(each.key) === idOf(key));
    // One after another, so that the frame which is needed first does not share the decoder.
    let turn = Promise.allSettled(first.map((each) => this.#reopen(each)));
    const upcoming = (key) => {
      const annotations = turn.then(() => FrameAnnotations.open(key));
      turn = Promise.allSettled([annotations]);
      return { key, annotations };
    };
    this.#ahead = [...first, ...frames.filter(isNew).map(upcoming)];
    Object.assign(this, { done, left }).dispatchEvent(new Event("change"));
  }

  /** For newer proposals. The old annotations stay ready until the new ones are. */
  async #reopen(upcoming) {
    upcoming.annotations = await FrameAnnotations.open(upcoming.key);
  }
}

/** The frames after one of the latest grid's, in its order. After a reload there are none. */
export class Browsed extends EventTarget {
  #listing = Listing.latest;
  #place;

  constructor(key) {
    super();
    this.#place = this.#listing?.frames.findIndex((each) => idOf(each) === idOf(key)) ?? -1;
  }

  /** The grid with a frame in view, or else from its beginning. */
  addressOf(key) {
    return this.#listing?.addressOf(key) ?? "#browse";
  }

  async next() {
    while (this.#place >= 0) {
      const { frames, hasMore } = this.#listing;
      if (this.#place + 1 < frames.length) {
        const frame = frames[++this.#place];
        if (!frame.isJudged) return FrameAnnotations.open(frame);
      } else if (hasMore) await this.#listing.more();
      else return;
    }
  }

  hold() {}

  async refresh() {}
}
