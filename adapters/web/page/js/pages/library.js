// The library's files and saved plans with their mistakes, and one of them.

import { h, patch } from "../dom.js";
import { graph } from "../graph.js";
import { back, empty, facts, failure, heading, live, place, section, suggest } from "../parts.js";
import { problems } from "../problems.js";
import { query, watch } from "../server.js";

const whose = ({ platform, channel }) => (platform ? `saved in ${place({ platform, channel })}` : (channel ?? "yours"));

const item = ({ kind, name, platform, channel, origin, description }) =>
  h("li", h("a.panel", { href: `#/library/${kind}/${encodeURIComponent(name)}${query({ platform, channel })}` },
    h("strong", name), origin !== "bundled" && h("span.badge.yours", whose({ platform, channel })), description && h("span.quiet", description)));

function shelves(entries, typed) {
  const words = typed.toLowerCase().split(/\s+/);
  const matches = (entry) => words.every((word) => `${entry.kind} ${entry.name} ${entry.description ?? ""}`.toLowerCase().includes(word));
  const found = entries.filter(matches).sort((a, b) => (a.origin === "bundled") - (b.origin === "bundled"));
  if (found.length === 0) return empty("No file matches", "Try fewer words.");
  return [...Map.groupBy(found, (entry) => entry.kind)].map(([kind, all]) => section(kind[0].toUpperCase() + kind.slice(1), h("ul.shelf", all.map(item))));
}

export function library({ signal }) {
  const results = h(".stack");
  const search = h("input", { type: "search", "aria-label": "Search", placeholder: "Name or description" });
  watch("library", signal, (view) => {
    const verdict = () => problems(view.problems) || h("p.small", "No file has a mistake.");
    search.oninput = () => patch(results, view.error ? failure(view) : [!search.value && verdict(), shelves(view.entries, search.value)]);
    search.oninput();
  });
  return [heading("Library", "What can be run. An edit to a file shows here at once, and applies to the next run."), h(".filters", search), results];
}

function source(text, mistakes) {
  const line = (words, i) => h(mistakes.some((mistake) => mistake.line === i + 1 && mistake.source === words) ? "li.wrong" : "li", words);
  return h("ol.panel.source", { tabindex: 0 }, text.trimEnd().split(/\r?\n/).map(line));
}

const render = (file) => [
  h("header.heading",
    h("h1", file.name),
    file.description && h("p", file.description),
    facts(h("code", file.path), file.platform && whose(file), file.engine, file.runnable && suggest(`//run ${file.name} `, "Run it in chat"))),
  problems(file.problems),
  h(".columns", { key: "file" }, file.graph && section("Plan", graph(file.graph)), section("Source", source(file.text, file.problems))),
];

export const file = ({ parts: [kind, name], options, signal }) => [back("#/library", "Library"), live(`library/${kind}/${name}${query(options)}`, signal, render)];
