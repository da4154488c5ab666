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
  const sides = session.videos.find((each) => each.name === video).size.join("×");
  const stage = new Stage();
  const editor = Object.assign(new Editor(stage), { pen: -1 });
  const everywhere = h("input", { type: "checkbox" });
  const list = h("div.masks");

  async function show() {
    forgetStills();
    const [picture, masks] = await Promise.all([still(key), get("masks", { video })]);
    const edit = ([{ xyxy }]) => post("masks", { video, xyxy, shared: everywhere.checked }).then(show);
    const outlines = masks.map(({ rectangle }) => ({ xyxy: rectangle }));
    editor.open({ picture, size: [picture.width, picture.height], boxes: [], outlines, edit });
    fill(list, masks.map(chip));
  }

  function chip({ id, shared }, index) {
    const onclick = () => post("masks/remove", { mask: id }).then(show);
    return h(
      "button",
      { type: "button", onclick },
      `Remove mask ${index + 1}${shared ? ` from all ${sides} videos` : ""}`,
    );
  }

  await show();
  await dialog(
    { title: "Mask patient details", button: "Done", kind: "wide" },
    h(
      "p.quiet",
      {},
      "Drag over them. They turn black for selection, training, reports and exports. The file is not changed.",
    ),
    h("label.inline", {}, everywhere, `Put new masks on every ${sides} video, as from the same recorder`),
    stage.element,
    list,
  );
}
