// The arrows of a graph. One goes straight down if nothing is in its way, and
// else along a lane at the side, which arrows to the same box share.

const LANE = 12;
const BEND = 8;
const HEAD = 5;

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function drawWires(flow, shapes, arrows) {
  const origin = flow.getBoundingClientRect();
  function measure(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const [left, top] = [x - origin.x - flow.clientLeft, y - origin.y];
    return { left, top, right: left + width, bottom: top + height, x: left + width / 2, y: top + height / 2 };
  }
  const boxes = new Map([...shapes].map(([id, shape]) => [id, measure(shape)]));
  const wires = arrows.flatMap((arrow) =>
    arrow.to.map((id) => ({ ...arrow, id, source: boxes.get(arrow.from), target: boxes.get(id), y: measure(arrow.row ?? shapes.get(arrow.from)).y })));

  const all = [...boxes.values()];
  const roundabout = wires.filter((wire) => !goesStraight(wire, all));
  const lanes = { left: [], right: [] };
  const bundles = [...Map.groupBy(roundabout, (wire) => sideOf(wire) + wire.id).values()].map(bundleOf);
  for (const bundle of bundles.sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const offset = LANE * (1 + freeLane(lanes[bundle.side], bundle));
    for (const wire of bundle.wires) wire.points = alongLane(wire, bundle.side, bundle.side === "left" ? -offset : flow.clientWidth + offset);
  }
  flow.style.setProperty("--lanes", `${LANE * (1 + Math.max(lanes.left.length, lanes.right.length))}px`);

  const drawing = svg("svg", { "aria-hidden": "true" });
  for (const wire of wires.sort((a, b) => a.taken - b.taken)) {
    const d = pathThrough(wire.points ?? straightDown(wire));
    drawing.append(svg("path", { d, class: [wire.taken && "taken", wire.repeats && "repeats"].filter(Boolean).join(" ") }));
  }
  flow.querySelector(":scope > svg")?.remove();
  flow.append(drawing);
}

function goesStraight({ id, source, target }, boxes) {
  const inTheWay = (box) => box.top >= source.bottom && box.bottom <= target.top && box.left <= source.x + BEND && box.right >= source.x - BEND;
  return id !== "failed" && target.top >= source.bottom && !boxes.some(inTheWay);
}

const sideOf = ({ id, source, target }) => (target.top < source.bottom || id === "done" ? "left" : "right");

const entryOf = (box) => Math.min(box.y, box.top + 18);

function bundleOf(wires) {
  const heights = [entryOf(wires[0].target), ...wires.map((wire) => wire.y)];
  return { wires, side: sideOf(wires[0]), top: Math.min(...heights), bottom: Math.max(...heights) };
}

// freeLane puts a bundle in the innermost lane that has room, and returns its index.
function freeLane(lanes, bundle) {
  let index = lanes.findIndex((lane) => lane.every((other) => other.bottom < bundle.top || other.top > bundle.bottom));
  if (index < 0) index = lanes.push([]) - 1;
  lanes[index].push(bundle);
  return index;
}

function alongLane({ source, target, y }, side, x) {
  return [[source[side], y], [x, y], [x, entryOf(target)], [target[side], entryOf(target)]];
}

function straightDown({ source, target }) {
  const turn = target.top - 2 * BEND;
  return [[source.x, source.bottom], [source.x, turn], [target.x, turn], [target.x, target.top]];
}

// toward returns the point that lies a distance along a line, but at most halfway.
function toward([x, y], [toX, toY], distance) {
  const share = Math.min(distance / Math.hypot(toX - x, toY - y), 0.5);
  return [x + (toX - x) * share, y + (toY - y) * share];
}

// pathThrough rounds the corners, and ends in an arrowhead.
function pathThrough(points) {
  const corners = points.slice(1, -1).map((at, i) => `L${toward(at, points[i], BEND)} Q${at} ${toward(at, points[i + 2], BEND)}`);
  const tip = points.at(-1);
  const [x, y] = toward(tip, points.at(-2), HEAD);
  const [dx, dy] = [tip[0] - x, tip[1] - y];
  return `M${points[0]} ${corners.join(" ")} L${tip} M${[x - dy, y + dx]} L${tip} L${[x + dy, y - dx]}`;
}
