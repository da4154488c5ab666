// Starts the page and switches between the ways of working.

import { takeSeconds } from "./clock.js";
import { askName, editClasses, showHelp } from "./dialogs.js";
import { $, fill, h, notice, toast } from "./dom.js";
import { watchHeader } from "./header.js";
import { setKeys } from "./keys.js";
import { BoxMode } from "./modes/box.js";
import { Overview } from "./modes/overview.js";
import { ReviewMode } from "./modes/review.js";
import { TagMode } from "./modes/tag.js";
import { VerifyMode } from "./modes/verify.js";
import { session } from "./session.js";

/** A mode takes the rest of the address and a signal that ends it. It has `elements`, `keys` and `start()`. */
const MODES = [
  { id: "overview", name: "Overview", Mode: Overview },
  { id: "box", name: "Box", Mode: BoxMode },
  { id: "tag", name: "Tag", Mode: TagMode },
  { id: "review", name: "Review", Mode: ReviewMode },
  { id: "verify", name: "Verify", Mode: VerifyMode },
];

const EVERYWHERE = [
  {
    keys: MODES.map(({ name }) => name[0]),
    text: "Overview, Box, Tag, Review, Verify",
    run: (index) => (location.hash = MODES[index].id),
  },
  { keys: ["C"], text: "Add or rename classes", run: editClasses },
  { keys: ["?"], text: "These keys", run: showHelp },
];

let leaving = new AbortController();

async function enter() {
  leaving.abort();
  leaving = new AbortController();
  const [id, ...rest] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const chosen = MODES.find((each) => each.id === id) ?? MODES[1];
  const link = (each) => h("a", { href: `#${each.id}`, ariaCurrent: each === chosen ? "page" : null }, each.name);
  const mode = new chosen.Mode(rest, leaving.signal);
  fill($("nav"), MODES.map(link));
  fill($("main"), mode.elements);
  $("main").className = chosen.id;
  setKeys([...mode.keys, ...EVERYWHERE]);
  takeSeconds(); // time spent elsewhere belongs to no edit here
  const { signal } = leaving;
  await mode.start().catch((error) => {
    if (signal.aborted) return;
    const retry = h("button", { onclick: enter }, "Try again");
    // The toolbar stays, since it may offer another video.
    const failure = h("section", {}, $(".toolbar"), notice("This cannot be shown", error.message, retry));
    fill($("main"), failure);
  });
}

addEventListener("unhandledrejection", (event) => toast(event.reason.message));
$("#help").onclick = showHelp;
$("#annotator").onclick = () => askName().then(enter);
watchHeader();
while (!session.person) await askName();
await session.refresh();
session.keepInTouch();
while (!session.classes.length) await editClasses();
addEventListener("hashchange", enter);
enter();
