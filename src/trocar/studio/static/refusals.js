// Asking the user about an edit that the server would not take as it is.

import { Clash } from "./api.js";
import { dialog } from "./dialogs.js";
import { clockTime, h } from "./dom.js";
import { session } from "./session.js";
import { Stage } from "./stage.js";
import { still } from "./stills.js";

export const STATE_WORDS = {
  waiting: "Not accepted yet",
  begun: "Draft",
  passed: "Passed to the surgeon",
  skipped: "Skipped",
  accepted: "Accepted",
};

/** For each kind of change, how to show one person's version of it. */
const VERSIONS = {
  async frame({ state, boxes }, { subject }) {
    const stage = new Stage();
    const picture = await still(subject).catch(() => null);
    if (picture) stage.show({ picture, size: [picture.width, picture.height], boxes });
    return [stage.element, h("p", {}, `${STATE_WORDS[state]}: ${boxes.map(nameOf).join(", ") || "no boxes"}`)];
  },
  intervals(lanes, { subject }) {
    const time = (frame) => clockTime(frame / session.video(subject.video).fps, 1);
    const words = (spans) => spans.map((span) => span.map(time).join(" to ")).join(", ") || "removed";
    return lanes.map(({ lane, spans }) => h("p", {}, `${nameOf({ label: lane })}: ${words(spans)}`));
  },
  verdicts: (crops) =>
    crops.map((crop) => h("p", {}, `${nameOf(crop)} on ${crop.video}, frame ${crop.frame}: ${judged(crop)}`)),
};

const nameOf = ({ label }) => session.classes[label]?.name ?? "Out of body";
const judged = ({ right }) => (right === null ? "not judged" : right ? "right" : "wrong");

export async function resolveRefusal(refusal, jobs) {
  if (!(refusal instanceof Clash)) {
    const choices = { discard: "Discard it", retry: "Try again" };
    return dialog({ title: "Your last edit cannot be saved", choices, required: true }, h("p", {}, refusal.message));
  }
  const { kind, who, when, theirs, subject } = refusal;
  const mine = (kind === "frame" && jobs.at(-1).body.change?.after) || refusal.mine;
  const version = async (title, facts) => h("div", {}, h("h3", {}, title), await VERSIONS[kind](facts, refusal));
  const time = when ? `, at ${new Date(when).toLocaleTimeString([], { timeStyle: "short" })}` : "";
  const place = kind === "frame" ? `${subject.video}, frame ${subject.frame}` : subject.video;
  return dialog(
    {
      title: `${who} changed ${place} too`,
      choices: { theirs: "Take theirs", mine: "Keep mine" },
      kind: "wide",
      required: true,
    },
    h("div.versions", {}, await version(`Theirs: ${who}${time}`, theirs), await version("Mine", mine)),
    h("p.quiet", {}, "Your answer decides only where the two of you disagree. All other work of both stands."),
  );
}
