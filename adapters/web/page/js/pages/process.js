// What one process sent to its model and got back, word for word.

import { h } from "../dom.js";
import { duration } from "../format.js";
import { back, badge, empty, facts, fold, live, section, verbatim } from "../parts.js";

function turn({ role, speaker, text, calls = [], files = [], answers }, label) {
  return h(`li.${role}`,
    h("p.small", h("strong", label ?? (answers ? `Result of ${answers.name}` : (speaker ?? role)))),
    text && verbatim(text),
    calls.map((call) => verbatim(`${call.name}(${call.args ?? ""})`)),
    files.map((file) => h("p.small", `Attached: ${file.name}`)));
}

const call = ({ model, from, to, cost, system, repeated, messages, reply, failure }, i) =>
  section(`Call ${i + 1}`,
    facts(model, duration(from, to), cost),
    h("ol.panel.entries.exchange",
      system && h("li", fold("System prompt", verbatim(system))),
      repeated > 0 && h("li.small", `The ${repeated} messages above, and then:`),
      messages?.map((message) => turn(message)),
      reply ? turn(reply, "Reply") : h("li", badge("failed"), " ", failure)));

const render = ({ key, recipe, params, result, calls }) => [
  h("header.heading", h("h1", key ?? recipe, " ", badge(result?.outcome ?? "open")), key && h("p", recipe)),
  calls.length > 0 ? calls.map(call) : empty("No prompts here", "This process has called no model. If it has workers, the prompts are theirs."),
  params && section("Parameters", verbatim(params)),
  result?.text && section("Result", verbatim(result.text)),
];

export const process = ({ parts: [run, id], signal }) => [back(`#/runs/${run}`, "The run"), live(`runs/${run}/${id}`, signal, render)];
