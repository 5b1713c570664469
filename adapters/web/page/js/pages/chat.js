// The welcome, where a thread begins, and a thread.

import { composer, say } from "../composer.js";
import { h, patch } from "../dom.js";
import { message } from "../message.js";
import { failure, growing } from "../parts.js";
import { about, newKey } from "../server.js";

const STARTERS = [
  ["Convene a council", "Three heads weigh in, then one answer.", "//council Should we deploy on Fridays?"],
  ["Run a plan", "It stops at each gate until you approve.", "//run waterfall-feature Add a dark mode"],
  ["Have a plan written", "One sentence becomes a checked plan.", "//plan Write and review our release notes"],
  ["Set a reminder", "It comes back as a new thread.", "//remind in 1m bring a towel"],
];

function starter([title, promise, text]) {
  const key = newKey();
  return h("button.starter", { onclick: () => say({ key, text }) }, h("strong", title), h("span.quiet", promise), h("code", text));
}

const rehearsalNote = () =>
  h("p.small", "No model is configured, so replies are rehearsals; plans, cards and storage are real. For real answers, set ",
    h("code", "ANTHROPIC_API_KEY"), ", ", h("code", "GEMINI_API_KEY"), " or ", h("code", "OPENAI_API_KEY"), " and start Towel again.");

export function welcome({ options }) {
  return [
    h(".stack",
      h("header.heading", h("h1", "Don’t panic."), h("p", "This is the bot that your team meets in Slack and Discord. Try it here first.")),
      composer("", options.text),
      h(".starters", STARTERS.map(starter)),
      about.rehearsal && rehearsalNote()),
  ];
}

export function thread({ parts: [id], signal }) {
  const title = h("h1.unseen", "Thread");
  const log = h(".log", { role: "log", "aria-label": "Messages" });
  const scroller = h(".scroller", log);
  let shown = [];
  growing(`threads/${id}`, signal, "Earlier messages", (view, more) => {
    if (view.error) return patch(log, failure(view));
    // Only a message that has changed, or follows another than it did, is drawn again.
    const followed = new Map(shown.map((m, i) => [m, shown[i - 1]?.id ?? ""]));
    const elements = new Map([...log.children].map((element) => [element.key, element]));
    const draw = (m, i) => (followed.get(m) === (shown[i - 1]?.id ?? "") ? elements.get(m.id) : message(m, shown[i - 1], id));
    shown = view.items;
    const working = view.working && h("p.working", { key: "working", role: "status", "aria-label": "Towel is working" }, h("i"), h("i"), h("i"));
    patch(title, view.title);
    patch(log, more, shown.map(draw), working);
  });
  const form = composer(id);
  form.addEventListener("input", () => (scroller.scrollTop = 0));
  return [title, scroller, form];
}
