// Preact 11.3.0, from the files of its npm package. A string only ever becomes a text node.

export { h, render } from "../../preact/preact.js";
export { useLayoutEffect, useMemo, useReducer, useRef, useState } from "../../preact/hooks.js";
