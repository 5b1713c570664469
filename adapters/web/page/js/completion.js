// Completing a command, and the name of what it runs, in a text field.

import { h, patch } from "./dom.js";
import { about, ask, query } from "./server.js";

function verbOption({ name, takesName, argument, summary }) {
  const takes = [takesName && "name", argument].filter(Boolean).join(" ");
  return { text: `//${name}${takes && " "}`, label: `//${name}`, takes, summary };
}

async function optionsFor(text) {
  const [, start] = text.match(/^\/\/?(\w*)$/) ?? [];
  if (start !== undefined) return about.verbs.filter((verb) => verb.name.startsWith(start.toLowerCase())).map(verbOption);
  const [, name, typed] = text.match(/^\/\/(\w+) (\S*)$/) ?? [];
  if (!about.verbs.some((verb) => verb.name === name && verb.takesName)) return [];
  const names = (await ask(`names${query({ typed })}`)) ?? [];
  return names.map((label) => ({ text: `//${name} ${label} `, label }));
}

// completion returns the list of options. It takes the keys that it uses.
export function completion(field) {
  const list = h("ul", { id: "completion", role: "listbox", "aria-label": "Commands" });
  let options = [];
  let chosen = 0;

  function show(offered, index = 0) {
    [options, chosen] = [offered, index];
    patch(list, options.map((option, i) =>
      h("li", { id: `option-${i}`, role: "option", "aria-selected": String(i === chosen), onclick: () => accept(option) },
        h("code", option.label), option.takes && h("span.takes", option.takes), option.summary && h("span.quiet", option.summary))));
    field.setAttribute("aria-activedescendant", options.length > 0 ? `option-${chosen}` : "");
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  async function offer() {
    const text = field.value;
    show([]);
    const found = await optionsFor(text);
    if (field.value === text && !found.some((option) => option.text === text)) show(found);
  }

  function accept(option) {
    field.value = option.text;
    field.dispatchEvent(new Event("input"));
  }

  const move = (by) => show(options, (chosen + by + options.length) % options.length);
  const keys = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => accept(options[chosen]),
    Tab: () => accept(options[chosen]),
    Escape: () => show([]),
  };
  field.setAttribute("aria-controls", list.id);
  field.setAttribute("aria-autocomplete", "list");
  field.addEventListener("input", offer);
  field.addEventListener("blur", () => show([]));
  field.addEventListener("keydown", (event) => {
    if (options.length === 0 || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
  list.onmousedown = (event) => event.preventDefault(); // the field keeps the focus
  return list;
}
