// Pressing a message's button, and the form that this may open.

import { h } from "./dom.js";
import { newKey, send } from "./server.js";

export async function press(button, thread) {
  const receipt = await send("press", { button, thread });
  if (receipt?.form) openForm(receipt.form, thread);
  else if (receipt) keepFocus();
}

// The button is about to go, and would take the keyboard's place on the page with it.
function keepFocus() {
  const typing = matchMedia("(pointer: fine)").matches && document.querySelector("main textarea");
  (typing || document.querySelector("main")).focus({ preventScroll: true });
}

function field({ name, label, hint, options, optional }) {
  const attributes = { name, required: !optional };
  const input = options?.length > 0
    ? h("select", attributes, h("option", { value: "" }), options.map((option) => h("option", option)))
    : h("textarea", { ...attributes, rows: 2 });
  return h("label", h("strong", label), hint && h("span.quiet", hint), input);
}

function openForm({ id, title, fields }, thread) {
  const key = newKey();
  async function submit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    if (await send("press", { key, button: id, thread, values })) {
      dialog.close();
      keepFocus();
    }
  }
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("form.stack", { onsubmit: submit },
      h("h2", title),
      fields.map(field),
      h(".buttons", h("button.primary", "Submit"), h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"))));
  document.body.append(dialog);
  dialog.showModal();
}
