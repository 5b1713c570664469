// Shows the page that the address names, beside the list of threads.

import { h, patch } from "./dom.js";
import { cards } from "./pages/cards.js";
import { thread, welcome } from "./pages/chat.js";
import { file, library } from "./pages/library.js";
import { process } from "./pages/process.js";
import { run } from "./pages/run.js";
import { runs } from "./pages/runs.js";
import { schedules } from "./pages/schedules.js";
import { spending } from "./pages/spending.js";
import { focusPage, growing } from "./parts.js";
import { about } from "./server.js";

// Each section's pages, by how many parts follow its name in the address.
const SECTIONS = new Map(Object.entries({
  chat: [welcome, thread],
  runs: [runs, run, process],
  cards: [cards],
  schedules: [schedules],
  spending: [spending],
  library: [library, library, file],
}));

const main = document.querySelector("main");
let leaving = new AbortController();

function markCurrent() {
  const here = `${location.hash.split("?")[0].replace(/^#?\/?$/, "#/chat")}/`;
  for (const link of document.querySelectorAll("nav#sections a, nav#threads a")) {
    link.ariaCurrent = here.startsWith(`${link.hash}/`) ? "page" : null;
  }
}

function route() {
  const [path, search] = location.hash.slice(2).split("?");
  const [name, ...parts] = path.split("/");
  const page = SECTIONS.get(name)?.[parts.length] ?? welcome;
  leaving.abort();
  leaving = new AbortController();
  main.className = page.name;
  main.replaceChildren(...page({ parts, options: Object.fromEntries(new URLSearchParams(search)), signal: leaving.signal }));
  main.scrollTop = 0;
  markCurrent();
  document.title = `${document.querySelector("#sections [aria-current]")?.textContent ?? "Chat"} · Towel`;
  focusPage();
}

growing("threads", new AbortController().signal, "Older threads", ({ items = [] }, more) => {
  const link = ({ id, title }) => h("a", { key: id, href: `#/chat/${id}`, title }, title.replace(/^\/\//, ""));
  patch(document.getElementById("threads"), items.length > 0 && h("h2", "Threads"), items.map(link), more);
  markCurrent();
});
patch(document.getElementById("model"), about.rehearsal ? "rehearsal" : about.model);
document.getElementById("skip").onclick = () => main.focus();
addEventListener("hashchange", route);
route();
