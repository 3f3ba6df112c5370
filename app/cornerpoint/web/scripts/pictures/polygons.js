// Outlines and regions: lists of polygons, whose vertices are shares of the frame.

export function pathOf(polygons) {
  return polygons.map((polygon) => `M${polygon.join("L")}Z`).join("");
}

/** Return the middle of some polygons and their longer side. */
export function extentOf(polygons) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = polygons.flat().map((vertex) => vertex[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    side: Math.max(right - left, bottom - top),
  };
}
