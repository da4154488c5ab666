// One history of edits for each person. It lives in the store, so it reaches across frames, modes and reloads.

import { outbox } from "./outbox.js";
import { session } from "./session.js";

export const newEditId = () => crypto.randomUUID();

/**
 * Save a change as one step of the history. Given an earlier edit's id, it takes that edit's place. A `growing` one
 * is an open interval following the playhead, which is no new decision.
 */
export function saveEdit(change, { edit = newEditId(), growing = false, classes = session.classIds } = {}) {
  const subject = [change.kind, change.video, change.frame].join();
  outbox.put("edits", { edit, growing, classes, change }, subject);
  return edit;
}

/** `direction` is "undo" or "redo". Resolves with the `{ edit, text, change }` concerned, or null if there is none. */
export const travel = (direction) => outbox.put(direction, {});
