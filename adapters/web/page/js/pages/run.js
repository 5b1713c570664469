// One run: its plan, its result, who decided what, and where the time went.

import { chain } from "../chain.js";
import { h, prose } from "../dom.js";
import { date, duration } from "../format.js";
import { graph } from "../graph.js";
import { back, badge, checklist, facts, fold, live, place, section, verbatim } from "../parts.js";
import { timeline } from "../timeline.js";
import { openCards } from "./cards.js";

const event = ({ at, text, shown, args }) =>
  h("li", h("p", text), h("p.small", date(at)), shown && fold("What the card showed", prose(shown)), args && fold("Arguments", verbatim(args)));

function plans({ graphs, steps }) {
  if (graphs) return section("Plan", graphs.map(graph));
  return steps && section("Progress", h(".panel.padded", checklist(steps)));
}

function render(run) {
  const { goal = run.goal, ...params } = run.params ?? {};
  return [
    h("header.heading",
      h("h1", run.recipe, " ", badge(run.state)),
      goal && h("p.goal", String(goal)),
      facts(run.requester, place(run), date(run.started), duration(run.started, run.ended), run.cost, h("code", run.id),
        run.thread && h("a", { href: `#/chat/${run.thread}` }, "Open its thread"))),
    h(".columns",
      plans(run),
      h(".stack", { key: "story" },
        run.cards.length > 0 && section("Waiting for", openCards(run)),
        run.result && section("Result", h(".panel.padded", prose(run.result))),
        run.events.length > 0 && section("Decisions and tool calls", h("ol.panel.entries", run.events.map(event))),
        Object.keys(params).length > 0 && section("Parameters", verbatim(params)))),
    section("Timeline", timeline(run)),
    run.chains && section("Why this plan", run.chains.map(chain)),
  ];
}

export const run = ({ parts: [id], signal }) => [back("#/runs", "Runs"), live(`runs/${id}`, signal, render)];
