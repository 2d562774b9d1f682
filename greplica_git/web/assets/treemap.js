// Tiles whose areas follow their weights, kept as square as they can be.

// Items of {weight}, heaviest first, laid in a box {x, y, w, h}. Returns one box for each.
function squarify(items, box) {
  const boxes = [];
  let { x, y, w, h } = box;
  let left = items.reduce((sum, item) => sum + item.weight, 0);
  for (let start = 0; start < items.length;) {
    const side = Math.min(w, h), scale = (w * h) / left;
    const depthOf = (sum) => (sum * scale) / side;
    const worst = (last, sum) => Math.max(
      (items[start].weight * scale) / depthOf(sum) ** 2,
      depthOf(sum) ** 2 / (items[last].weight * scale));
    let end = start + 1, sum = items[start].weight;
    while (end < items.length && worst(end, sum + items[end].weight) <= worst(end - 1, sum)) {
      sum += items[end++].weight;
    }
    const depth = depthOf(sum), column = w >= h;
    let offset = 0;
    for (const item of items.slice(start, end)) {
      const length = (side * item.weight) / sum;
      boxes.push(column ? { x, y: y + offset, w: depth, h: length } : { x: x + offset, y, w: length, h: depth });
      offset += length;
    }
    if (column) { x += depth; w -= depth; } else { y += depth; h -= depth; }
    left -= sum;
    start = end;
  }
  return boxes;
}

// Items of {weight, children}. A tile with room for them holds its children under a title bar.
// `draw(item, box, isParent)` makes each tile.
function treemap(items, box, draw) {
  const sorted = items.toSorted((a, b) => b.weight - a.weight);
  return squarify(sorted, box).flatMap((at, n) => {
    const item = sorted[n];
    const nested = item.children.length > 0 && at.w > 110 && at.h > 70;
    const tile = draw(item, at, nested);
    Object.assign(tile.style, { left: `${at.x}px`, top: `${at.y}px`, width: `${at.w}px`, height: `${at.h}px` });
    const inner = { x: at.x + 3, y: at.y + 20, w: at.w - 6, h: at.h - 23 };
    return nested ? [tile, ...treemap(item.children, inner, draw)] : [tile];
  });
}
