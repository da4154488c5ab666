// Full-size pictures, decoded by the server. The last few stay in memory.

import { away, request } from "./api.js";

const KEPT = 24;
const stills = new Map();

export const idOf = ({ video, frame }) => `${frame}@${video}`;

export function still({ video, frame }) {
  const id = idOf({ video, frame });
  const picture = stills.get(id) ?? download(video, frame);
  stills.delete(id);
  stills.set(id, picture);
  if (stills.size > KEPT) stills.delete(stills.keys().next().value);
  picture.catch(() => stills.delete(id));
  return picture;
}

/** For when the masks have changed. */
export const forgetStills = () => stills.clear();

async function download(video, frame) {
  const response = await request("still", { query: { video, frame } });
  return createImageBitmap(await response.blob().catch(away));
}
