// A long list, which the server reads a stretch at a time. The first stretch is
// live; further ones are fetched until the page is full or the list ends.

import { h, patch } from "./dom.js";
import { failure } from "./parts.js";
import { ask, query, watch } from "./server.js";

const PAGE_SIZE = 50;

export function pager(list, filter, signal, { render, none }) {
  const element = h(".stack");
  const rows = new Map();
  let next;

  const take = (stretch) => stretch.items.forEach((item) => rows.set(item.position, item.row));
  const wantsMore = () => Boolean(next) && rows.size < PAGE_SIZE;

  function show() {
    const shown = [...rows.keys()].sort().reverse().slice(0, PAGE_SIZE);
    const older = shown.length === PAGE_SIZE && (next || rows.size > PAGE_SIZE);
    const link = (before, label) => h("a.button", { href: `#/${list}${query({ ...filter, before })}` }, label);
    patch(element,
      shown.length > 0 ? render(shown.map((position) => rows.get(position))) : !next && none(),
      wantsMore() && h("p.quiet", { role: "status" }, "Looking further back…"),
      (filter.before || older) && h("nav.buttons", { "aria-label": "Pages" }, filter.before && link("", "First page"), older && link(shown.at(-1), "Next page")));
  }

  async function fill() {
    while (wantsMore()) {
      const stretch = await ask(list + query({ ...filter, before: next }), { signal });
      if (!stretch) return;
      take(stretch);
      next = stretch.next;
      show();
    }
  }

  watch(list + query(filter), signal, (first) => {
    if (first.error) return patch(element, failure(first));
    for (const position of rows.keys()) {
      if (position >= first.next) rows.delete(position);
    }
    take(first);
    if (next === undefined) {
      next = first.next;
      fill();
    }
    show();
  });
  return element;
}
