// The list of runs.

import { h } from "../dom.js";
import { duration, fromNow } from "../format.js";
import { pager } from "../pager.js";
import { badge, empty, heading, place, suggest } from "../parts.js";
import { about, query } from "../server.js";

const STATES = ["open", "done", "failed", "rejected", "stopped"];

function choice(name, label, values, chosen) {
  return h("select", { name, "aria-label": label },
    h("option", { value: "" }, `Any ${label.toLowerCase()}`), values.map((value) => h("option", { selected: value === chosen }, value)));
}

const row = (run) =>
  h("li", { key: run.id },
    h("a.row", { href: `#/runs/${run.id}` },
      badge(run.state),
      h("span.what", h("strong", run.recipe), h("span.quiet", run.goal)),
      h("span.what", h("span", run.requester), h("span.quiet", place(run))),
      h("span.what.figure", fromNow(run.started), h("span.quiet", [duration(run.started, run.ended), run.cost].filter(Boolean).join(" · ")))));

export function runs({ options, signal }) {
  const results = h("div");
  let changed = new AbortController();

  function list(filter) {
    changed.abort();
    changed = new AbortController();
    history.replaceState(null, "", `#/runs${query(filter)}`);
    const none = () => query(filter)
      ? empty("No run matches", "Try fewer words, or any state.")
      : empty("Nothing has run yet", "Start with ", suggest("//council Should we deploy on Fridays?"));
    results.replaceChildren(pager("runs", filter, AbortSignal.any([signal, changed.signal]), { render: (all) => h("ul.panel.rows", all.map(row)), none }));
  }

  const filters = h("form.filters", { role: "search", onsubmit: (event) => event.preventDefault(), oninput: () => list(Object.fromEntries(new FormData(filters))) },
    h("input", { type: "search", name: "words", value: options.words, "aria-label": "Search", placeholder: "Recipe, goal, person, channel or id" }),
    choice("state", "State", STATES, options.state),
    choice("platform", "Platform", about.platforms, options.platform));
  list(options);
  return [heading("Runs", "Every run in every channel, private ones too."), filters, results];
}
