// The service's report of a search, to be printed or saved.

import { button, failure, loading } from "../base/controls.js";
import { Dialog } from "../base/dialogs.js";
import { useLoad, useUrl } from "../base/hooks.js";
import { closeDialog } from "../base/place.js";
import { h, useLayoutEffect, useState } from "../base/preact.js";
import { state } from "../base/state.js";
import { hasFreshVotes } from "./searches.js";

export function Report({ subject, answer }) {
  const load = async () => {
    const file = await subject.report({ ...answer.options, profile: state.profile });
    return { file, text: await file.text() };
  };
  const report = useLoad(load, [], answer);
  const href = useUrl(report.value?.file);
  const [frame, setFrame] = useState(null);
  useLayoutEffect(() => {
    // The frame runs no script, by its sandbox and by its policy.
    if (frame) frame.contentDocument.documentElement.innerHTML = report.value?.text ?? "";
  }, [frame, report.value]);
  const tools = [
    hasFreshVotes() &&
      h("span", { class: "hint" }, "Your latest votes are not in it until you refine."),
    href && h("a", { href, download: "similar-cases.html" }, "Save as a file"),
    button("Print", () => frame.contentWindow.print(), {
      class: "primary",
      disabled: !frame || !href,
    }),
  ];
  return h(
    Dialog,
    { label: "Report", kind: "large report", tools, onclose: () => closeDialog("dialog") },
    report.pending && loading("Writing the report…"),
    failure(report),
    h("iframe", {
      src: "web/report-frame",
      title: "The report",
      sandbox: "allow-same-origin allow-modals",
      hidden: !href,
      onload: ({ target }) => setFrame(target),
    }),
  );
}
