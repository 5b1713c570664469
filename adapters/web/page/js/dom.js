// Building elements, and bringing those on the page up to date in place.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// h makes an element from "tag.class.class", attributes if any, and children.
// Strings become text, never markup. `key` tells patch which element is which,
// and `fixed` that its key says all about it.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on") || name === "key" || name === "fixed") element[name] = value;
    else if (name === "style") element.style.cssText = value;
    else if ((value ?? false) !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const rendered = window.trustedTypes?.createPolicy("markdown", { createHTML: (html) => html });

// prose shows what the server has made of Markdown. It is the page's only use of HTML.
export function prose(html) {
  if (!html) return null;
  const element = h(".prose");
  element.innerHTML = rendered?.createHTML(html) ?? html;
  return element;
}

// patch gives an element new children. It keeps those that it can, and with them
// focus, selection and what is unfolded.
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(wanted.map((child) => child.key));
  const keyed = new Map();
  for (const child of [...parent.children].filter((child) => child.key)) {
    if (keys.has(child.key)) keyed.set(child.key, child);
    else child.remove();
  }
  wanted.forEach((child, i) => {
    const here = parent.childNodes[i] ?? null;
    const old = child.key ? keyed.get(child.key) : here?.nodeName === child.nodeName && !here.key && here;
    if (old !== here || !old) parent.insertBefore(old || child, here);
    if (old && old !== child && !old.fixed) update(old, child);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  patch(old, ...fresh.childNodes);
}
