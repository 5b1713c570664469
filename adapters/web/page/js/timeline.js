// A run's tree of processes, each with its calls and waits along one axis of time.

import { h } from "./dom.js";
import { duration } from "./format.js";

const KINDS = { model: "model call", tool: "tool call", card: "waiting for a person" };

export function timeline(run) {
  const start = new Date(run.processes[0].from);
  const length = Math.max((run.ended ? new Date(run.ended) : Date.now()) - start, 1);
  const share = (at) => Math.min(Math.max(((at ? new Date(at) : Date.now()) - start) / length, 0), 1);

  const bar = ({ kind, label, from, to }) =>
    h(`span.bar.${kind}`, { title: `${label}: ${duration(from, to)}`, style: `--from: ${share(from)}; --to: ${share(to)}` });

  const row = (process) =>
    h("li", { key: process.id },
      h(`a.${process.outcome ?? "running"}`, { href: `#/runs/${run.id}/${process.id}`, style: `--depth: ${process.depth}` },
        h("span.who", h("span.mark", { role: "img", "aria-label": process.outcome ?? "open" }),
          h("strong", process.key ?? process.recipe), process.key && h("span.quiet", process.recipe)),
        h("span.track", bar({ ...process, kind: "life", label: process.recipe }), process.spans.map(bar)),
        h("span.figure", duration(process.from, process.to)),
        h("span.figure.quiet", process.cost)));

  return h(".panel",
    h("ol.timeline", run.processes.map(row)),
    h("p.legend.small", Object.entries(KINDS).map(([kind, label]) => h("span", h(`span.bar.${kind}`), label)),
      h("span", "A row opens its prompts and replies.")));
}
