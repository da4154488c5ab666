// A video's pictures for playing, streamed from the server in runs and addressed by row.

import { away, request } from "./api.js";

const HEADER_BYTES = 12;
const KEPT = 1500;

export class FrameBuffer {
  #jpegs = new Map();
  #streaming = Promise.resolve();

  /** The server blanks out-of-body frames, unless `options` has `reveal`. With a `model`, it draws that model's boxes. */
  constructor(video, frames, side, options = {}) {
    Object.assign(this, { video, frames, side, options });
  }

  has(row) {
    return this.#jpegs.has(row);
  }

  /** Null for a damaged frame. */
  async picture(row) {
    this.load([row]);
    const jpeg = await this.#jpegs.get(row);
    return jpeg && createImageBitmap(jpeg);
  }

  /** One request for all the rows that are missing, since each request costs the server a seek. */
  load(rows) {
    const pending = new Map();
    for (const row of rows.filter((each) => each < this.frames.length && !this.has(each))) {
      const jpeg = new Promise((resolve, reject) => pending.set(this.frames[row], { resolve, reject }));
      jpeg.catch(() => this.#jpegs.delete(row));
      this.#jpegs.set(row, jpeg);
      if (this.#jpegs.size > KEPT) this.#jpegs.delete(this.#jpegs.keys().next().value);
    }
    if (!pending.size) return;
    // A tracker needs its frames in order.
    const turn = this.options.model ? this.#streaming : Promise.resolve();
    this.#streaming = turn
      .then(() => this.#stream(pending))
      .then(
        () => pending.forEach(({ resolve }) => resolve(null)),
        (error) => pending.forEach(({ reject }) => reject(error)),
      );
  }

  async #stream(pending) {
    const body = { video: this.video, frames: [...pending.keys()], side: this.side, ...this.options };
    const reader = (await request("pictures", { body })).body.getReader();
    let bytes = new Uint8Array();
    for (let chunk; (chunk = (await reader.read().catch(away)).value);) {
      const joined = new Uint8Array(bytes.length + chunk.length);
      joined.set(bytes);
      joined.set(chunk, bytes.length);
      for (bytes = joined; bytes.length >= HEADER_BYTES;) {
        const header = new DataView(bytes.buffer, bytes.byteOffset);
        const end = HEADER_BYTES + header.getUint32(8);
        if (bytes.length < end) break;
        pending.get(header.getFloat64(0)).resolve(new Blob([bytes.subarray(HEADER_BYTES, end)]));
        bytes = bytes.subarray(end);
      }
    }
  }
}

/** The last row at or before a value in an ascending list, or the first row. */
export function rowAt(values, value) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (values[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
