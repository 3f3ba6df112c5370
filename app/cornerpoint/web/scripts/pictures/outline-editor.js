// Drawing a lesion's outline, or mending the one that it has.

import { button, fileButton, form, notice, press, submit } from "../base/controls.js";
import { dialogHeader, openDialog } from "../base/dialogs.js";
import { fill, h, turns } from "../base/dom.js";
import { Photograph } from "../base/subjects.js";
import { Viewer, extentOf, pathOf } from "./viewer.js";
import { followGestures, zoomButtons } from "./zoom.js";

const MASK_SIDE = 768;
const LEAST_STROKE = 0.01;
const TOOLS = new Map([
  ["Draw anew", "Trace all around the lesion with the mouse, a finger or a pen."],
  ["Add", "Circle a part that the outline has missed."],
  ["Remove", "Circle a part at the edge that is not lesion."],
]);

/** `onredrawn` gets the subject with its new mask. A stored case is saved first. */
export function redrawOutline(subject, onredrawn) {
  const viewer = new Viewer("The photograph to draw on");
  const [hint, problem] = [h("p", { class: "hint" }), h("div", { class: "stack" })];
  const nextTurn = turns();
  /** Each step's outline, and the mask that gave it. The first is the subject's own. */
  const steps = [{ outline: [] }];
  let tool;

  const showStep = () => {
    viewer.drawStroke([]);
    viewer.drawOutline(steps.at(-1).outline);
    undo.disabled = finish.disabled = steps.length < 2;
  };
  // The service cleans a mask of specks and holes, so what is shown is what it would use.
  const propose = async (mask) => {
    const isLatest = nextTurn();
    finish.disabled = true;
    try {
      const { outline, picture } = await new Photograph(
        subject.collection,
        await subject.picture(),
        mask,
      ).outline();
      if (!isLatest()) return;
      steps.push({ outline, mask });
      fill(
        problem,
        picture.warnings.map((text) => notice("warning", text)),
      );
    } catch (error) {
      if (!isLatest()) return;
      fill(problem, notice("error", error.message));
    }
    showStep();
  };
  const takeBack = () => {
    nextTurn();
    steps.pop();
    fill(problem);
    showStep();
  };
  const choose = (name) => {
    tool = name;
    tools.forEach((one) => press(one, one.textContent === name));
    fill(hint, TOOLS.get(name));
  };
  const use = async () => {
    const redrawn = await subject.withMask(steps.at(-1).mask);
    dialog.close();
    onredrawn(redrawn);
  };

  const tools = [...TOOLS.keys()].map((name) => button(name, () => choose(name)));
  const undo = button("Undo", takeBack, { glyph: "undo" });
  const finish = submit(subject instanceof Photograph ? "Use this outline" : "Save this outline");
  const controls = h(
    "div",
    { class: "row" },
    h("div", { class: "joined", role: "group", "aria-label": "Tool" }, tools),
    undo,
    fileButton("Load a mask", propose),
    zoomButtons(viewer.zoom),
  );
  const footer = form(use, [hint, problem], [button("Cancel", () => dialog.close()), finish]);
  const dialog = openDialog(
    "Outline",
    "large editor",
    dialogHeader("Outline", controls),
    viewer.element,
    footer,
  );
  followGestures(viewer, { pans: false });
  dialog.ariaBusy = "true";
  choose("Draw anew");
  showStep();
  viewer.show(subject).then((found) => {
    steps[0].outline = found?.outline ?? [];
    followStrokes(viewer, async (stroke) => {
      const kept = tool === "Draw anew" ? [] : steps.at(-1).outline;
      propose(await painted(viewer.aspect, kept, stroke, tool === "Remove" ? "black" : "white"));
    });
    dialog.ariaBusy = "false";
  });
}

function followStrokes(viewer, onstroke) {
  let stroke = null;
  const abandon = () => {
    stroke = null;
    viewer.drawStroke([]);
  };
  viewer.canvas.addEventListener("pointerdown", (event) => {
    if (event.isPrimary && event.button === 0) stroke = [viewer.pointOf(event)];
    else abandon(); // A second finger means a pinch.
  });
  viewer.canvas.addEventListener("pointermove", (event) => {
    if (!stroke) return;
    stroke.push(viewer.pointOf(event));
    viewer.drawStroke(stroke);
  });
  viewer.canvas.addEventListener("pointercancel", abandon);
  viewer.canvas.addEventListener("pointerup", () => {
    if (stroke?.length > 2 && extentOf([stroke]).side > LEAST_STROKE) onstroke(stroke);
    else abandon();
    stroke = null;
  });
}

/** Resolve to a PNG of `outline` filled white on black, with `stroke` filled over it. */
function painted(aspect, outline, stroke, color) {
  const width = Math.round(MASK_SIDE * Math.min(aspect, 1));
  const height = Math.round(MASK_SIDE / Math.max(aspect, 1));
  const canvas = h("canvas", { width, height });
  const context = canvas.getContext("2d");
  context.scale(width, height);
  context.fillRect(0, 0, 1, 1);
  context.fillStyle = "white";
  context.fill(new Path2D(pathOf(outline)), "evenodd");
  context.fillStyle = color;
  context.fill(new Path2D(pathOf([stroke])));
  return new Promise((resolve) => canvas.toBlob(resolve));
}
