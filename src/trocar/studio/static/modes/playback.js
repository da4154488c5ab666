// Any video under a trained model's tracked boxes. It is only watched: nothing here becomes a label.

import { address } from "../address.js";
import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { picker, videoOptions } from "../picker.js";
import { Player, playerKeys } from "../player.js";
import { session } from "../session.js";
import { Stage } from "../stage.js";
import { Timeline, zoomKeys } from "../timeline.js";

export class Playback {
  #signal;
  #model;
  #video;
  #player;
  #timeline;
  #stage = new Stage();
  #below = h("div");
  keys = [...playerKeys(() => this.#player), zoomKeys(() => this.#timeline), ...this.#stage.keys];

  constructor({ parts: [model, name] }, signal) {
    const video = session.video(name) ?? session.videos.find((each) => each.hasHeldOut) ?? session.videos[0];
    [this.#signal, this.#model, this.#video] = [signal, Number(model), video.name];
    const choice = picker("Video", videoOptions(session.videos), video.name, (each) =>
      address(["playback", model, each]),
    );
    const caution = video.split === "train" && "This operation is used for training, so expect less of a new one";
    const title = h("span.title", {}, `Model ${model}`, h("span.quiet", {}, caution));
    const toolbar = h(
      "div.toolbar",
      {},
      title,
      this.#stage.zoomButtons,
      choice,
      h("a.button", { href: "#results" }, "All models"),
    );
    this.elements = [h("section", {}, toolbar, this.#stage.element, this.#below)];
  }

  async start() {
    const player = new Player(this.#video, await post("frames", { video: this.#video }), { model: this.#model });
    player.addEventListener(
      "show",
      ({ target: { picture } }) => picture && this.#stage.show({ picture, size: [picture.width, picture.height] }),
    );
    await player.seek(0);
    if (this.#signal.aborted) return;
    [this.#player, this.#timeline] = [player, new Timeline(player, [])];
    this.#signal.addEventListener("abort", () => player.pause());
    fill(this.#below, this.#timeline.element);
    this.#timeline.draw();
  }
}
