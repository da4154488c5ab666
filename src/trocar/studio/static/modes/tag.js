// Tag: watch, and say with a key when each instrument comes and goes.

import { address } from "../address.js";
import { post } from "../api.js";
import { carried, clipAddress, hold, keepOverReload, nextClip } from "../clips.js";
import { clockTime, fill, h, linkSwitch, notice, same, sleep, toast } from "../dom.js";
import { rowAt } from "../frame-buffer.js";
import { IntervalEditor } from "../interval-editor.js";
import { Lanes } from "../lanes.js";
import { editMasks } from "../masks.js";
import { outbox } from "../outbox.js";
import { classCap, Palette, paletteRow } from "../palette.js";
import { picker, videoOptions } from "../picker.js";
import { Player, playerKeys } from "../player.js";
import { session } from "../session.js";
import { spanAt } from "../spans.js";
import { Stage } from "../stage.js";
import { forgetStills } from "../stills.js";
import { Timeline, zoomKeys } from "../timeline.js";

const OUTSIDE = { name: "Out of body", colour: "#ff7a85", cap: "X" };
const LEGEND = { present: "In view", absent: "Watched", unknown: "Not watched", suggested: "Suggested" };
const SAVE_MS = 2000;
const FIRST_LOOK_MS = 1200; // before a new clip plays on: time for the keys of what is in view already
const LANES_ALWAYS_SHOWN = 8;

export const intervalsAddress = (change) => clipAddress(change, { at: firstFrame(change) });

const firstFrame = ({ lanes: [{ before, after }] }) => [...after, ...before][0][0];

export class TagMode {
  #signal;
  #video;
  #query;
  #stage = new Stage();
  #palette = new Palette("A class comes into view, or leaves", (lane) => this.#toggle(lane));
  #title = h("span.title");
  #outside = h("div");
  #below = h("div");
  /** `{ clip, player, lanes, editor, timeline }`, or null until the clip has loaded. */
  #now = null;
  #curves = [];
  #revealed = false;
  #hiding;
  #lit;

  keys = [
    ...playerKeys(() => this.#now?.player),
    this.#palette.keys,
    { keys: ["Enter"], text: "The next clip", buttons: ["Next clip"], run: () => this.#next() },
    { keys: ["X"], text: "The camera leaves the body, or returns", run: () => this.#toggle(this.#now?.lanes.outside) },
    { keys: ["H"], text: "Show out-of-body frames, or hide them again", run: () => this.#reveal() },
    ...IntervalEditor.keys(() => this.#now?.editor),
    zoomKeys(() => this.#now?.timeline),
    { keys: ["M"], text: "Mask patient details", buttons: ["Mask patient details"], run: () => this.#mask() },
    ...this.#stage.keys,
  ];

  constructor({ parts: [video], query }, signal) {
    [this.#video, this.#query, this.#signal] = [video, query, signal];
    const options = [["", "Suggested clips"], ...videoOptions(session.videos)];
    const choice = picker("Video", options, query.stop ? "" : video, (name) => address(["tag", name]));
    const heldOut = query.split === "test";
    const sides =
      session.videos.some((each) => each.hasHeldOut) &&
      linkSwitch(["#tag", "Training", !heldOut], ["#tag?split=test", "Held out", heldOut]);
    const advice =
      "Press an instrument's key as it comes into view, and again as it leaves. What you play counts as watched.";
    this.elements = [
      h("section", {}, h("div.toolbar", {}, this.#title, choice, sides), this.#stage.element, this.#below),
      h("aside", {}, this.#palette.element, this.#outside, h("p.quiet", {}, advice)),
    ];
    this.#palette.draw(() => ({ pressed: false }));
  }

  async start() {
    const { start, stop, split = "train" } = this.#query;
    if (this.#video)
      return this.#open({ video: this.#video, ...(stop && { start: Number(start), stop: Number(stop) }) });
    await outbox.sent;
    const clip = await nextClip(split);
    if (this.#signal.aborted) return;
    if (clip) return location.replace(clipAddress(clip, { split: this.#query.split }));
    const advice = "Choose a video above to go over it again.";
    this.#stage.element.append(h("div.cover", {}, notice("Every clip has been tagged or shown", advice)));
  }

  /** Show the interval whose edit was undone or redone, if it is on this clip. Playback goes on undisturbed. */
  revisit({ edit, change }) {
    const { clip, player, lanes } = this.#now ?? {};
    const frame = change.kind === "intervals" && firstFrame(change);
    if (frame === false || change.video !== clip?.video || frame < clip.start || frame >= clip.stop) return false;
    lanes.forget(edit);
    return lanes.refresh().then(() => player.playing || this.#now.timeline.bringIntoView(rowAt(player.frames, frame)));
  }

  async #open(clip) {
    const clock = await post("frames", clip);
    const player = Object.assign(new Player(clip.video, clock), { speed: carried.speed });
    const lanes = new Lanes(clip, clock.frames);
    const place = carried.address === location.hash ? carried.place : { row: rowAt(clock.frames, this.#query.at ?? 0) };
    await Promise.all([lanes.refresh(), player.seek(place.row)]);
    if (this.#signal.aborted) return;
    lanes.reopen(same(place.classes, lanes.classes) ? place.open : [], player.row);
    player.addEventListener("show", ({ from }) => lanes.moveTo(player.row, from));
    const editor = new IntervalEditor(lanes, player);
    const timeline = new Timeline(player, this.#lanesFor(editor), LEGEND);
    editor.attach(timeline);
    this.#now = { clip, player, lanes, editor, timeline };
    this.#hiding = [false, lanes.closed(lanes.outside)];
    fill(
      this.#title,
      clip.video,
      h("span.quiet", {}, `${clockTime(clock.times[0])} – ${clockTime(clock.times.at(-1))}`),
    );
    fill(this.#below, timeline.element);
    this.#listen();
    this.#changed();
    if (clip.stop) hold(clip, this.#query.split ?? "train");
    const { playOn } = carried;
    Object.assign(carried, { playOn: false, address: null });
    if (playOn)
      sleep(FIRST_LOOK_MS).then(() => this.#signal.aborted || player.row || player.playing || player.toggle());
  }

  #lanesFor(editor) {
    const lanes = [...session.classes.map((each, label) => ({ ...each, cap: classCap(label) })), OUTSIDE];
    const mayIdle = (lane) => lanes.length > LANES_ALWAYS_SHOWN && lane < lanes.length - 1;
    return lanes.map((each, lane) => ({
      ...each,
      marks: () => editor.marks(lane),
      curve: () => this.#curves[lane],
      isIdle: () => mayIdle(lane) && editor.marks(lane).every(([kind]) => kind === "absent"),
    }));
  }

  #listen() {
    const [{ player, lanes, editor }, options] = [this.#now, { signal: this.#signal }];
    for (const each of [lanes, editor]) each.addEventListener("change", () => this.#changed(), options);
    player.addEventListener("show", () => this.#shown(), options);
    player.addEventListener("state", () => this.#playingChanged(), options);
    session.addEventListener("labels", () => lanes.refresh().catch(() => {}), options);
    session.addEventListener("pulse", () => session.online && session.model.refits && this.#suggest(), options);
    session.addEventListener("classes", () => this.#keepPlace(), options);
    addEventListener("pagehide", () => this.#keepPlace(), options);
    const timer = setInterval(() => lanes.flush(), SAVE_MS);
    this.#signal.addEventListener("abort", () => {
      clearInterval(timer);
      player.pause();
      lanes.flush();
    });
  }

  /** For a reload, or for starting over with other classes. */
  #keepPlace() {
    const { player, lanes } = this.#now;
    lanes.flush();
    const place = { row: player.row, open: [...lanes.open], classes: lanes.classes };
    Object.assign(carried, { address: location.hash, place });
    keepOverReload();
  }

  #next() {
    if (!this.#now) return;
    const { player } = this.#now;
    carried.playOn = player.playing || player.row === player.last;
    location.assign(address(["tag"], { split: this.#query.split }));
  }

  #toggle(lane) {
    if (!this.#now) return;
    const { player, lanes, editor, timeline } = this.#now;
    editor.select({ lane, row: lanes.toggle(lane, player.meantRow) });
    timeline.tracks[lane].scrollIntoView({ block: "nearest" });
  }

  #playingChanged() {
    const { player, lanes } = this.#now;
    carried.speed = player.speed;
    if (player.playing) return;
    lanes.flush();
    if (player.row === player.last) toast("That is the end. Enter brings the next clip.");
  }

  async #suggest() {
    const { clip, player, lanes, editor } = this.#now;
    const { frames, scores, suggested } = await post("tags/suggest", { ...clip, frame: player.frame });
    this.#curves = scores.map((lane) => lane.map((score, n) => [rowAt(player.frames, frames[n]), score]));
    editor.suggest(suggested.map((spans) => lanes.toRows(spans)));
  }

  #reveal() {
    this.#revealed = !this.#revealed;
    if (this.#now) this.#changed();
  }

  async #mask() {
    if (!this.#now) return;
    const { player, lanes } = this.#now;
    player.pause();
    // An out-of-body frame is black, so the one beside its stretch stands in.
    const [start, stop] = spanAt(lanes.intervals(lanes.outside), player.row) ?? [0, player.row];
    const frame = player.frames[stop] ?? player.frames[start - 1] ?? player.frame;
    await editMasks({ video: this.#video, frame });
    await this.#reloadPictures();
  }

  /** The server hides out-of-body frames. They show when asked for, and while their stretch is being marked. */
  #changed() {
    const { lanes, timeline } = this.#now;
    const hiding = [this.#revealed || lanes.open.has(lanes.outside), lanes.closed(lanes.outside)];
    if (!same(hiding, this.#hiding)) {
      this.#hiding = hiding;
      outbox.sent.then(() => this.#reloadPictures());
    }
    timeline.draw();
    this.#draw();
  }

  async #reloadPictures() {
    forgetStills();
    this.#now.timeline.reloadFilm();
    await this.#now.player.reload({ reveal: this.#hiding[0] });
  }

  #shown() {
    if (!this.#now.player.playing) this.#now.lanes.flush();
    this.#draw();
  }

  #draw() {
    const { player, lanes } = this.#now;
    const { picture, row } = player;
    if (picture) this.#stage.show({ picture, size: [picture.width, picture.height] });
    const all = [...session.classes, OUTSIDE].slice(0, lanes.outside + 1);
    const lit = all.map((_, lane) => Boolean(spanAt(lanes.intervals(lane), row)));
    const state = [lit, [...lanes.open.keys()], this.#hiding[0], this.#revealed];
    if (same(state, this.#lit)) return;
    this.#lit = state;
    const describe = (lane) => ({ pressed: lit[lane] || lanes.open.has(lane), remark: lanes.open.has(lane) && "open" });
    this.#palette.draw(describe);
    const chips = all.map(({ name, colour }, lane) => lit[lane] && h("span.chip", { colour }, name));
    const isHidden = lit.at(-1) && !this.#hiding[0];
    this.#stage.element.classList.toggle("hidden", isHidden); // at once, and not only when the black picture arrives
    fill(this.#stage.caption, chips, isHidden && "Hidden. H shows it, to correct the stretch");
    const reveal = `${this.#revealed ? "Hide" : "Show"} out-of-body frames`;
    fill(
      this.#outside,
      paletteRow({ ...OUTSIDE, choose: () => this.#toggle(lanes.outside), ...describe(lanes.outside) }),
      h("button.row.quiet", { onclick: () => this.#reveal() }, h("kbd", {}, "H"), h("span.name", {}, reveal)),
    );
  }
}
