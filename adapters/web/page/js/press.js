// Pressing a message's button, and the form that this may open.

import { h } from "./dom.js";
import { focusPage } from "./parts.js";
import { newKey, send } from "./server.js";

export async function press(button, thread) {
  const receipt = await send("press", { button, thread });
  if (receipt?.form) openForm(receipt.form, thread);
  else if (receipt) focusPage(); // the button is about to go
}

function field({ name, label, hint, options, optional }, title) {
  const attributes = { name, required: !optional };
  const input = options?.length > 0
    ? h("select", attributes, h("option", { value: "" }), options.map((option) => h("option", option)))
    : h("textarea", { ...attributes, rows: 2 });
  return h("label", h(label === title ? "strong.unseen" : "strong", label), hint && h("span.quiet", hint), input);
}

function openForm({ id, title, fields }, thread) {
  const key = newKey();
  async function submit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    if (await send("press", { key, button: id, thread, values })) {
      dialog.close();
      focusPage();
    }
  }
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("form.stack", { onsubmit: submit },
      h("h2", title),
      fields.map((each) => field(each, title)),
      h(".buttons", h("button.primary", "Submit"), h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"))));
  document.body.append(dialog);
  dialog.showModal();
}
