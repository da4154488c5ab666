// Which clip Tag shows next, and what carries on from one clip to the next and over a reload.

import { address } from "./address.js";
import { post } from "./api.js";
import { same } from "./dom.js";
import { session } from "./session.js";

const visited = [];
const upcoming = {};

/** `speed` and whether to `playOn`; and the `place` in the clip at some `address`. */
export const carried = JSON.parse(sessionStorage.getItem("tagging")) ?? { speed: 1 };

export const keepOverReload = () => sessionStorage.setItem("tagging", JSON.stringify({ ...carried, playOn: false }));

export const clipAddress = ({ video, start, stop }, more) => address(["tag", video], { start, stop, ...more });

const take = (split) => post("clips/take", { annotator: session.annotator, split, keep: visited });

/** Null if none is left. */
export async function nextClip(split) {
  const clip = (await upcoming[split]) ?? (await take(split));
  delete upcoming[split];
  return clip;
}

/** Keep a clip from colleagues, and get the one after it ready. */
export function hold(clip, split) {
  if (visited.some((each) => same(each, clip))) return;
  visited.push(clip);
  upcoming[split] = take(split).catch(() => null);
}
