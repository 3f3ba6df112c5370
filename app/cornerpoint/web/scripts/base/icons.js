import { h } from "./preact.js";

const THUMB =
  "M8 11l3.5-7c1.7 0 2.5 1.2 2.2 2.8L13.2 10H18a2 2 0 0 1 2 2.4l-1.2 6A2 2 0 0 1 16.8 20H8zM8 11H4v9h4";
const PATHS = {
  alike: THUMB,
  unlike: THUMB,
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  diagram: "M4 4v16h16M9 14v.1M13 8v.1M16 14v.1",
  draw: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  filter: "M4 7h16M7 12h10M10 17h4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  forward: "M9 5l7 7-7 7",
  key: "M11 12a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0h9v3M16.5 12v2",
  minus: "M5 12h14",
  outline: "M12 4c4 0 4 3 6.5 4.5S20 15 17 17s-5 4-8.5 2.5S3 13 5 9.5 8 4 12 4z",
  person: "M15.5 8a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0zM5 20c0-7.5 14-7.5 14 0",
  photograph: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.1",
  plus: "M5 12h14M12 5v14",
  report: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0zM15.3 15.3L20 20",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

export function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" };
  return h("svg", attributes, h("path", { d: PATHS[name] }));
}
