// Hiding burnt-in patient details.

import { get, post } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { Editor } from "./editor.js";
import { session } from "./session.js";
import { Stage } from "./stage.js";
import { forgetStills, still } from "./stills.js";

/** The picture comes back from the server after each change, so it shows exactly what training will see. */
export async function editMasks(key) {
  const { video } = key;
  const sides = session.video(video).size.join("×");
  const stage = new Stage();
  const editor = Object.assign(new Editor(stage), { pen: -1 });
  const everywhere = h("input", { type: "checkbox", onchange: () => inTurn(share) });
  const list = h("div.masks");
  let masks = await get("masks", { video });
  let changing = Promise.resolve();
  // Other videos rely on these, so clearing the tick leaves them alone.
  const sharedBefore = new Set(masks.filter((mask) => mask.shared).map((mask) => mask.id));

  function inTurn(change) {
    changing = changing.then(change, change).then(show);
  }

  function share() {
    const own = masks.filter((mask) => !sharedBefore.has(mask.id));
    return post("masks/share", { masks: own.map((mask) => mask.id), shared: everywhere.checked });
  }

  async function show() {
    forgetStills();
    masks = await get("masks", { video });
    const picture = await still(key);
    const edit = ([{ xyxy }]) => inTurn(() => post("masks", { video, xyxy, shared: everywhere.checked }));
    const outlines = masks.map(({ rectangle }) => ({ xyxy: rectangle }));
    editor.open({ picture, size: [picture.width, picture.height], boxes: [], outlines, edit });
    fill(list, masks.map(chip));
  }

  function chip({ id, shared }, index) {
    const onclick = () => inTurn(() => post("masks/remove", { mask: id }));
    const text = `Remove mask ${index + 1}${shared ? ` from all ${sides} videos` : ""}`;
    return h("button", { type: "button", onclick }, text);
  }

  await show();
  await dialog(
    { title: "Mask patient details", button: "Done", kind: "wide", submit: () => changing },
    h(
      "p.quiet",
      {},
      "Drag over them. They turn black for selection, training, reports and exports. The file is not changed.",
    ),
    h("label.inline", {}, everywhere, `Put these masks on every video of ${sides}, as from the same recorder`),
    stage.element,
    list,
  );
}
