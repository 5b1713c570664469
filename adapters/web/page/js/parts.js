// What several pages are made of.

import { h, patch } from "./dom.js";
import { query, watch } from "./server.js";

export const heading = (title, ...lead) => h("header.heading", h("h1", title), lead.length > 0 && h("p", lead));

export const back = (href, label) => h("a.back", { href }, label);

export const section = (title, ...content) => h("section", { key: title }, h("h2", title), content);

export const empty = (title, ...advice) => h(".empty", h("h2", title), h("p", advice));

export const failure = ({ error }) => empty("Nothing to show", error);

export const badge = (state) => h(`span.badge.${state}`, state);

export const facts = (...all) => h("p.facts", all.filter(Boolean).map((fact) => h("span", fact)));

export const place = (run) => (run.platform === run.channel ? run.platform : `${run.platform} ${run.channel}`);

export const fold = (summary, ...content) => h("details", h("summary", summary), content);

export const verbatim = (value) => h("pre", { tabindex: 0 }, typeof value === "string" ? value : JSON.stringify(value, null, 2));

// suggest is a link that puts a command in the composer of a new thread.
export const suggest = (text, label, look = "") => h(`a.${look}`, { href: `#/chat${query({ text })}` }, label ?? h("code", text));

export function checklist(steps) {
  const item = (step) =>
    h(`li.${step.status}`, { style: `--depth: ${step.depth ?? 0}` },
      h("span.mark", { role: "img", "aria-label": step.status }), step.label, step.note && h("span.quiet", step.note));
  return steps?.length > 0 && h("ul.checklist", steps.map(item));
}

// focusPage gives the keyboard a place to go on from. On a touch screen that is
// not the composer, which would bring up the keys.
export function focusPage() {
  const composer = !matchMedia("(pointer: coarse)").matches && document.querySelector("main textarea");
  (composer || document.querySelector("main")).focus({ preventScroll: true });
}

// live returns an element that shows a view of the server's as it changes.
export function live(path, signal, render) {
  const element = h(".stack");
  watch(path, signal, (view) => patch(element, view.error ? failure(view) : render(view)));
  return element;
}

// withChanges brings a list, which is in the order of its ids, up to date with a
// partial view. Items that have not changed stay the same objects.
function withChanges(list, view, limit) {
  const items = new Map([...list.items, ...view.items].map((item) => [item.id, item]));
  view.deleted?.forEach((id) => items.delete(id));
  const first = (list.more && list.items[0]?.id) || "";
  const ids = [...items.keys()].filter((id) => id >= first).sort();
  return { ...view, items: ids.slice(-limit).map((id) => items.get(id)), more: list.more || ids.length > limit };
}

// growing watches a list that the server cuts short. Render gets the list, and a
// button that asks for more of it if there is any.
export function growing(path, signal, label, render, limit = 100) {
  const longer = new AbortController();
  let list;
  const more = () => {
    longer.abort();
    growing(path, signal, label, render, limit * 2);
  };
  watch(path + query({ limit }), AbortSignal.any([signal, longer.signal]), (view) => {
    list = view.partial ? withChanges(list, view, limit) : view;
    render(list, list.more && h("button.more", { onclick: more }, label));
  });
}
