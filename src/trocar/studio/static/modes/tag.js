// Tag: watch, and say with a key when each instrument comes and goes.

import { post } from "../api.js";
import { clockTime, fill, h, notice, toast } from "../dom.js";
import { DIGITS } from "../keys.js";
import { ABSENT, Lanes, PRESENT } from "../lanes.js";
import { editMasks } from "../masks.js";
import { outbox } from "../outbox.js";
import { classKeys, palette, paletteRow } from "../palette.js";
import { videoPicker } from "../picker.js";
import { Player } from "../player.js";
import { session } from "../session.js";
import { Stage } from "../stage.js";
import { playerKeys, Timeline } from "../timeline.js";

const OUTSIDE = { name: "Out of body", colour: "#ff7a85" };
const WATCHED = "#36414f";
const SAVE_MS = 2000;

export class TagMode {
  #signal;
  #video;
  #stage = new Stage();
  #title = h("span.title");
  #cover = h("div.cover");
  #below = h("div");
  #panel = h("aside");
  /** `{ clip, player, lanes, timeline }`, or null while one loads. */
  #now = null;
  #visited = [];
  #upcoming = null;
  #lit = "";
  #revealed = false;

  keys = [
    ...playerKeys(() => this.#now?.player),
    classKeys("A class comes into view, or leaves", (lane) => this.#edit("toggle", lane)),
    {
      keys: DIGITS.map((digit) => `Shift+${digit}`),
      shown: "Shift+1 – 0",
      text: "Remove the interval under the playhead",
      run: (lane) => lane < session.classes.length && this.#edit("remove", lane),
    },
    { keys: ["X"], text: "The camera leaves the body, or returns", run: () => this.#toggleOutside() },
    { keys: ["H"], text: "Show out-of-body frames, or hide them", button: "Out of body", run: () => this.#reveal() },
    { keys: ["Ctrl+Z"], text: "Undo", button: "Undo", run: () => this.#edit("undo") },
    { keys: ["M"], text: "Mask patient details", button: "Mask patient details", run: () => this.#mask() },
    { keys: ["Enter"], text: "The next clip", button: "Next clip", run: () => this.#now && this.#next() },
    ...this.#stage.keys,
  ];

  constructor([video], signal) {
    [this.#video, this.#signal] = [video, signal];
    const toolbar = h("div.toolbar", {}, this.#title, videoPicker("tag", session.videos, video, "Suggested clips"));
    this.#stage.element.append(this.#cover);
    this.elements = [h("section", {}, toolbar, this.#stage.element, this.#below), this.#panel];
    const timer = setInterval(() => this.#now?.player.playing && this.#now.lanes.save(), SAVE_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      this.#close();
    });
    session.addEventListener("classes", () => this.#reopen(), { signal });
  }

  async start() {
    await outbox.sent;
    await (this.#video ? this.#open({ video: this.#video }) : this.#next());
  }

  async #next() {
    if (this.#video) return location.assign("#tag");
    this.#close();
    const clip = (await this.#upcoming) ?? (await this.#take());
    if (!clip) {
      fill(this.#cover, notice("Every clip has been tagged or shown", "Choose a video above to go over it again."));
      return;
    }
    this.#visited.push(clip);
    await this.#open(clip);
    this.#upcoming = this.#take().catch(() => null);
  }

  #take() {
    return post("clips/take", { annotator: session.annotator, keep: this.#visited });
  }

  #close() {
    this.#now?.player.pause();
    this.#now = null;
    this.#stage.element.classList.add("loading");
  }

  async #reopen() {
    if (!this.#now) return;
    const { clip, player } = this.#now;
    this.#close();
    await outbox.sent;
    await this.#open(clip, player.row);
  }

  async #open(clip, row = 0) {
    const stored = await post("lanes", clip);
    if (this.#signal.aborted) return;
    const player = new Player(clip.video, stored);
    const lanes = new Lanes(clip.video, stored, () => this.#now?.lanes === lanes && this.#reopen());
    const lane = ({ name, colour }, n) => {
      const shades = { [PRESENT]: colour, [ABSENT]: WATCHED };
      return { name, colour, shade: (each) => shades[lanes.tags[n][each]] };
    };
    player.addEventListener("show", ({ from }) => (from === null ? lanes.open.clear() : lanes.watch(from, player.row)));
    const timeline = new Timeline(player, [...session.classes, OUTSIDE].map(lane));
    await player.seek(row);

    this.#revealed = false;
    this.#now = { clip, player, lanes, timeline };
    player.addEventListener("show", () => this.#draw());
    player.addEventListener("state", () => player.playing || this.#stopped());
    const span = `${clockTime(stored.times[0])} – ${clockTime(stored.times.at(-1))}`;
    fill(this.#title, clip.video, h("span.quiet", {}, span));
    fill(this.#below, timeline.element);
    this.#stage.element.classList.remove("loading");
    this.#lit = "";
    this.#draw();
  }

  #stopped() {
    const { player, lanes } = this.#now;
    lanes.save();
    if (player.row === player.last) toast("That is the end. Enter brings the next clip.");
  }

  #edit(action, lane) {
    if (!this.#now) return;
    const { player, lanes, timeline } = this.#now;
    lanes[action](lane, player.row);
    timeline.draw();
    this.#draw();
  }

  #toggleOutside() {
    this.#edit("toggle", session.classes.length);
  }

  #reveal() {
    if (!this.#now) return;
    const { player } = this.#now;
    player.reload({ reveal: (this.#revealed = !this.#revealed) });
    player.seek(player.row);
  }

  async #mask() {
    if (!this.#now) return;
    const { player, timeline } = this.#now;
    player.pause();
    await editMasks({ video: player.video, frame: player.frame });
    player.reload();
    timeline.reloadFilm();
    await player.seek(player.row);
  }

  #draw() {
    if (!this.#now?.player.picture) return;
    const { player, lanes } = this.#now;
    this.#stage.show({ picture: player.picture, size: [player.picture.width, player.picture.height] });
    const lit = lanes.tags.map((tags) => tags[player.row] === PRESENT);
    if (String(lit) === this.#lit) return;
    this.#lit = String(lit);
    const describe = (lane) => ({ pressed: lit[lane], note: lit[lane] && "in view" });
    const inView = [...session.classes, OUTSIDE].filter((_, lane) => lit[lane]);
    fill(
      this.#stage.caption,
      inView.map(({ name, colour }) => h("span.chip", { colour }, name)),
    );
    fill(
      this.#panel,
      palette((lane) => this.#edit("toggle", lane), describe),
      paletteRow({ ...OUTSIDE, key: "X", pressed: lit.at(-1), onclick: () => this.#toggleOutside() }),
      h("p.quiet", {}, "Press an instrument's key when it comes into view, and again when it leaves."),
      h("p.quiet", {}, "What you play counts as watched: all other classes are absent there."),
    );
  }
}
