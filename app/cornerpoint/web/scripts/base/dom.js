// Building elements. A string only ever becomes a text node.

function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function h(tag, attributes = {}, ...children) {
  return built(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. Those that are false, null or undefined are left out. */
export function fill(element, ...children) {
  const kept = children.flat(Infinity).filter((child) => child !== false && child != null);
  element.replaceChildren(...kept);
  return element;
}

/** Resolve once an <img> or an SVG <image> shows a blob. */
export function showBlob(element, blob) {
  const url = URL.createObjectURL(blob);
  return new Promise((resolve) => {
    element.addEventListener("load", resolve, { once: true });
    element.addEventListener("error", resolve, { once: true });
    element.setAttribute(element instanceof HTMLImageElement ? "src" : "href", url);
  }).finally(() => URL.revokeObjectURL(url));
}

/** Return a function that starts a turn, and gives a test of whether that is still the latest. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}

/** Return the key of a press that may be a shortcut, in lower case, or else null. */
export function shortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || event.defaultPrevented || event.target.closest("input, select")) return null;
  return event.key.toLowerCase();
}
