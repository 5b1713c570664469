// A message, wherever it is shown: in a thread, or as an open card.

import { h, prose } from "./dom.js";
import { clock, date } from "./format.js";
import { checklist } from "./parts.js";
import { press } from "./press.js";

const SAME_BREATH = 60_000;
const RUN = /(?<=\brun )([0-9a-z]{13}-\d+)/;

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function buttons(all, thread) {
  const button = ({ id, label, style = "" }) => h(`button.${style}`, { key: id, onclick: () => press(id, thread) }, label);
  return all?.length > 0 && h(".buttons", all.map(button));
}

// footer leads to the run that the small print names, or to the prompts of a turn.
function footer({ footer, ending }) {
  const link = (id, label) => h("a", { href: `#/runs/${id}` }, label);
  if (footer) return h("p.small", footer.split(RUN).map((part, i) => (i % 2 ? link(part, part) : part)));
  return ending && h("p.small", link(ending.run, "Prompts and cost"));
}

export function content(m, thread) {
  const framed = m.title || m.buttons || m.choices || (m.tone && m.tone !== "aside");
  return h(`.content.${m.tone ?? ""}.${framed ? "framed" : ""}`, { key: m.key },
    m.title && h("h3", m.title),
    m.from ? m.text && h("p.typed", m.text) : prose(m.html),
    m.attachments && h("p.small", `Attached: ${m.attachments.map((file) => file.name).join(", ")}`),
    checklist(m.steps),
    m.file && h(".buttons", h("button", { onclick: () => download(m.file) }, `Download ${m.file.name}`)),
    buttons(m.choices, thread),
    buttons(m.buttons, thread),
    (m.mentions || m.deadline) && h("p.small", m.mentions && `For ${m.mentions.join(", ")}`, m.deadline && [m.mentions ? ", until " : "Until ", date(m.deadline)]),
    footer(m));
}

const authorOf = (m) => (m.from === "operator" ? "You" : (m.from ?? m.as?.name ?? "Towel"));

const continues = (m, last) => last && authorOf(m) === authorOf(last) && m.to === last.to && new Date(m.at) - new Date(last.at) < SAME_BREATH;

export function message(m, last, thread) {
  const author = authorOf(m);
  const face = m.from || m.as ? (m.emoji ?? [...author][0].toUpperCase()) : h("img", { src: "towel.svg", alt: "" });
  return h(`article.message.${m.from ? "person" : m.as ? "head" : "towel"}.${continues(m, last) ? "continued" : ""}`, { key: m.id },
    h("span.face", { "aria-hidden": "true" }, face),
    h("header", h("strong", author), clock(m.at), m.to && h("span", m.to === "operator" ? "only to you" : `only to ${m.to}`)),
    content(m, thread));
}
