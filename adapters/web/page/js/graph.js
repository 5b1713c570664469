// A plan as boxes, which the browser lays out, and the way that a run has taken.

import { h } from "./dom.js";
import { drawWires } from "./wires.js";

const leaves = (boxes) => boxes.flatMap((box) => (box.members ? leaves(box.members) : box));

export function graph(plan) {
  const titles = new Map(leaves(plan.boxes).map((box) => [box.id, box.lines[0]]));
  const arrows = plan.arrows.map((arrow, i) => ({ ...arrow, taken: plan.taken[i] }));
  const arrowsFrom = Map.groupBy(arrows, (arrow) => arrow.from);
  const shapes = new Map();

  function shape(id, classes, ...content) {
    shapes.set(id, h(`.${classes}.${plan.reached[id]?.status ?? "pending"}`, content));
    return shapes.get(id);
  }

  // An arrow's label is a row of its box, where there is room to read it.
  function exit(arrow) {
    arrow.row = h("li", arrow.label, h("span.quiet", ` → ${arrow.to.map((id) => titles.get(id) ?? id).join(", ")}`));
    return arrow.row;
  }

  function draw({ id, form, lines: [title, ...about], members }) {
    if (members) {
      return h(".frame", h("span.title", title), h(`.${form}`, members.slice(0, -1).map(draw)), draw(members.at(-1)));
    }
    const { status, note, visits } = plan.reached[id] ?? {};
    const exits = arrowsFrom.get(id)?.filter((arrow) => arrow.label) ?? [];
    return shape(id, `box.${form}`,
      h("header", status && h("span.mark", { role: "img", "aria-label": status }), h("strong", title), visits > 1 && h("span.quiet", `×${visits}`)),
      about.map((line) => h("p", { title: line }, line.replace(/^worker \$\{params\..*/, "worker set by a parameter"))),
      note && h("p.note", `${status} · ${note}`),
      exits.length > 0 && h("ul", exits.map(exit)));
  }

  const end = (id) => (arrows.some((arrow) => arrow.to[0] === id) ? shape(id, "end", id) : h("span"));
  const flow = h(".sequence.flow", shape("start", "end", "start"), plan.boxes.map(draw), h(".ends", end("done"), end("failed")));
  const look = plan.reached.start ? "traced" : "";
  const figure = h(`figure.graph.${look}`, { key: JSON.stringify(plan), fixed: true, tabindex: 0, "aria-label": `The plan ${plan.name}` }, flow);
  new ResizeObserver(() => {
    drawWires(flow, shapes, arrows);
    figure.scrollLeft = (figure.scrollWidth - figure.clientWidth) / 2;
  }).observe(flow);
  return figure;
}
