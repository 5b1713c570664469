// Where the operator writes. What could not be sent stays there.

import { completion } from "./completion.js";
import { h, patch } from "./dom.js";
import { about, newKey, playing, send, trouble } from "./server.js";

const MOST_BYTES = 10 << 20;

function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(",").at(-1) });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

// say sends a message, and goes to the thread that it begins.
export async function say(act) {
  const receipt = await send("say", act);
  if (receipt?.thread) location.hash = `#/chat/${receipt.thread}`;
  return receipt;
}

export function composer(thread, text = "") {
  const field = h("textarea", { rows: 1, "aria-label": "Message", placeholder: "Ask Arthur, or type / for commands" });
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: edited });
  const status = h("span.small");
  let key;

  // A message keeps its key until it is changed, so that sending it again repeats nothing.
  function edited() {
    key = newKey();
    const names = [...picker.files].map((file) => file.name).join(", ");
    patch(status,
      about.demo && h("span", `Acting as ${playing()}; //as NAME switches. `),
      names && h("button.plain", { type: "button", onclick: detach }, `Remove ${names}`));
  }

  function detach() {
    picker.value = "";
    edited();
  }

  async function submit(event) {
    event.preventDefault();
    const act = { key, thread, text: field.value };
    if (!act.text.trim() && picker.files.length === 0) return;
    const files = [...picker.files];
    if (files.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) return trouble("A message can have 10 MiB of files. Attach smaller ones.");
    act.files = await Promise.all(files.map(encode));
    if ((await say(act)) && field.value.startsWith(act.text)) {
      field.value = field.value.slice(act.text.length);
      detach();
    }
  }

  const form = h("form.composer", { onsubmit: submit },
    completion(field), field, picker,
    h(".tools", status, h("button.plain", { type: "button", onclick: () => picker.click() }, "Attach"), h("button.primary", "Send")));
  field.value = text;
  field.addEventListener("input", edited);
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && !event.defaultPrevented) submit(event);
  });
  edited();
  return form;
}
