// Starts the page and switches between the ways of working.

import { goTo, readAddress } from "./address.js";
import { Failure, Refusal } from "./api.js";
import { editClasses } from "./classes.js";
import { takeSeconds } from "./clock.js";
import { askForAddress, askName, showHelp } from "./dialogs.js";
import { $, fill, h, notice, same, singleClick, sleep, toast } from "./dom.js";
import { watchHeader } from "./header.js";
import { travel } from "./history.js";
import { holdKeysUntil, press, setKeys } from "./keys.js";
import { auditAddress, AuditMode } from "./modes/audit.js";
import { BoxMode, frameAddress } from "./modes/box.js";
import { BrowseMode } from "./modes/browse.js";
import { Errors } from "./modes/errors.js";
import { Overview } from "./modes/overview.js";
import { Playback } from "./modes/playback.js";
import { Results } from "./modes/results.js";
import { ReviewMode } from "./modes/review.js";
import { Start } from "./modes/start.js";
import { intervalsAddress, TagMode } from "./modes/tag.js";
import { VerifyMode } from "./modes/verify.js";
import { outbox } from "./outbox.js";
import { resolveRefusal } from "./refusals.js";
import { session } from "./session.js";

const RETRY_MS = 1000;

/**
 * A mode takes the address and a signal that ends it. It has `elements`, `keys` and `start()`. It may have
 * `revisit(step)`, which shows an edit that was undone or redone and returns a promise, or false if it cannot.
 */
const MODES = [
  { id: "overview", name: "Overview", key: "O", Mode: Overview },
  { id: "box", name: "Box", key: "B", Mode: BoxMode },
  { id: "tag", name: "Tag", key: "T", Mode: TagMode },
  { id: "review", name: "Review", key: "R", Mode: ReviewMode },
  { id: "verify", name: "Verify", key: "V", Mode: VerifyMode },
  { id: "audit", name: "Audit", key: "U", Mode: AuditMode },
  { id: "browse", name: "Browse", key: "G", Mode: BrowseMode },
  { id: "results", name: "Results", key: "E", Mode: Results },
  { id: "playback", under: "results", Mode: Playback },
  { id: "errors", under: "results", Mode: Errors },
];
const TABS = MODES.filter((each) => each.name);
const START = { id: "start", Mode: Start };

/** Where each kind of change is shown. */
const HOMES = { frame: frameAddress, intervals: intervalsAddress, verdicts: () => "#verify", audit: auditAddress };

const EVERYWHERE = [
  { keys: ["Ctrl+Z"], text: "Undo, on whichever frame or clip it was", run: () => retrace("undo") },
  { keys: ["Ctrl+Shift+Z", "Ctrl+Y"], shown: "Ctrl+Shift+Z", text: "Redo", run: () => retrace("redo") },
  ...TABS.map(({ id, name, key }) => ({ keys: [key], text: name, run: () => location.assign(`#${id}`) })),
  { keys: ["C"], text: "Add, rename, merge or delete classes", run: editClasses },
  { keys: ["?"], text: "These keys", run: showHelp },
];

let current = { leaving: new AbortController() };

function enter() {
  current.leaving.abort();
  const [place, leaving] = [readAddress(), new AbortController()];
  const chosen = session.started ? (MODES.find((each) => each.id === place.id) ?? MODES[1]) : START;
  const link = ({ id, name }) =>
    h("a", { href: `#${id}`, ariaCurrent: id === (chosen.under ?? chosen.id) ? "page" : null }, name);
  const mode = new chosen.Mode(place, leaving.signal);
  fill($("nav"), session.started && TABS.map(link));
  fill($("main"), mode.elements);
  $("main").className = document.body.dataset.mode = chosen.id;
  setKeys(session.started ? [...mode.keys, ...EVERYWHERE] : []);
  takeSeconds(); // time spent elsewhere belongs to no edit here
  $("main").classList.add("waiting");
  const started = mode
    .start()
    .finally(() => leaving.signal.aborted || $("main").classList.remove("waiting"))
    .catch((error) => leaving.signal.aborted || showFailure(error, leaving.signal));
  current = { mode, leaving, started, chosen, classes: session.classIds, names: session.classNames };
}

/** The toolbar stays, since it may offer another video. If the server was away, its return tries again. */
function showFailure(error, signal) {
  const retry = h("button", { onclick: enter }, "Try again");
  fill($("main"), h("section", {}, $(".toolbar"), notice("This cannot be shown", error.message, retry)));
  if (!(error instanceof Failure)) throw error;
  if (!(error instanceof Refusal)) session.addEventListener("pulse", () => session.online && enter(), { signal });
}

/** Until the store has answered and the screen shows it, nothing can be edited. */
function retrace(direction) {
  if (outbox.failing || !session.online) return toast("Undo and redo need the studio, which is not answering.");
  $("main").inert = true;
  holdKeysUntil(showStep(direction).finally(() => ($("main").inert = false)));
}

async function showStep(direction) {
  await current.started;
  const step = await travel(direction);
  if (!step) return toast(`Nothing to ${direction}.`);
  toast(`${direction === "undo" ? "Undone" : "Redone"}: ${step.text}`);
  if (!step.change) return enter();
  const shown = current.mode.revisit?.({ ...step, direction });
  if (shown) return shown;
  const entered = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  goTo(HOMES[step.change.kind](step.change));
  await entered;
  await current.started;
  await current.mode.revisit({ ...step, direction });
}

/** Box and Review follow a new or renamed class in place. Everything else starts over, as they do for the keys of points. */
function followClasses() {
  const { chosen, classes, names } = current;
  if (chosen === START || same([classes, names], [session.classIds, session.classNames])) return;
  const isRenumbered = !same(classes, session.classIds.slice(0, classes.length));
  const hasPoints = (all) => all.some(([, points]) => points.length);
  if (isRenumbered || hasPoints(names) !== hasPoints(session.classNames) || !["box", "review"].includes(chosen.id))
    setTimeout(enter);
  else current.classes = session.classIds;
}

addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message);
  if (event.reason instanceof Failure) event.preventDefault(); // anything else is a bug, for the console
});
$("#help").onclick = showHelp;
$("#annotator").onclick = () => askName().then((done) => done && enter());
$("#undo").onclick = singleClick(() => press("Ctrl+Z"));
$("#redo").onclick = singleClick(() => press("Ctrl+Shift+Z"));
watchHeader();
if (!session.person) await askName();
while (
  !(await session.refresh().then(
    () => true,
    (error) => toast(error.message),
  ))
)
  await sleep(RETRY_MS);
outbox.start(resolveRefusal);
session.addEventListener("locked", askForAddress);
session.addEventListener("classes", followClasses);
session.keepInTouch();
addEventListener("hashchange", enter);
enter();
