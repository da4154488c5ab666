// The project's next step as a button, and scores in a surgeon's words.

import { address } from "./address.js";
import { post } from "./api.js";
import { clockTime } from "./dom.js";
import { session } from "./session.js";

export const SCORE_WORDS = "How well it finds and names instruments on held-out frames (mAP50). 100% is perfect.";
export const PRESENCE_WORDS = "How well it tells which instruments are in view on held-out footage (presence mAP).";
export const FLATTERS = "These are held-out labels. Changing them to suit a model flatters its score.";

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

const PLACES = {
  box: ["Box frames", "#box"],
  "box-held-out": ["Box held-out frames", "#box/held-out"],
  tag: ["Tag clips", "#tag"],
  "tag-held-out": ["Tag held-out clips", "#tag?split=test"],
  verify: ["Verify crops", "#verify"],
  train: ["Go to training", "#results"],
  evaluate: ["Go to its score", "#results"],
};

export async function holdOut(wanted) {
  await post("hold-out", wanted);
  await session.refresh();
}

async function boxToAdapt(operations) {
  await post("queue/adapt", { operations });
  location.assign(address(["box"], { operations: JSON.stringify(operations) }));
}

/** `{ text, run() }` for one of the adviser's steps. */
export function stepAction({ action, operations, start }) {
  if (action in PLACES) return { text: PLACES[action][0], run: () => location.assign(PLACES[action][1]) };
  if (!operations.length) return { text: "Go to the overview", run: () => location.assign("#overview") };
  const names = operations.join(", ");
  if (action === "adapt") return { text: `Box frames of ${names}`, run: () => boxToAdapt(operations) };
  if (action === "undo-hold-out") return { text: `Train on ${names}`, run: () => holdOut({ operations, undo: true }) };
  const from = start === null ? "" : ` from ${clockTime(start)} on`;
  return { text: `Hold out ${names}${from}`, run: () => holdOut({ operations, start }) };
}
