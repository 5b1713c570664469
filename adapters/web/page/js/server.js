// Asking the server, telling it things, and watching it.

const UNREACHABLE = "Towel cannot be reached. If it is running, open the link that it printed.";
const RETRY_AFTER = 3000;
const REPAINT_EVERY = 10_000;

// trouble shows what has gone wrong, until the next thing goes well.
export function trouble(text = "") {
  document.getElementById("trouble").textContent = text;
}

// query leaves out what is empty.
export function query(values) {
  const text = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return text && `?${text}`;
}

// ask returns the server's answer, or shows why there is none and returns nothing.
export async function ask(path, options) {
  try {
    const response = await fetch(`api/${path}`, options);
    const body = await response.json();
    trouble(body.error);
    return response.ok ? body : undefined;
  } catch (error) {
    if (error.name !== "AbortError") trouble(UNREACHABLE);
  }
}

// newKey names an act, so that sending it twice does it once.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// playing is whom the operator acts as in a demo.
export const playing = () => sessionStorage.getItem("as") ?? "operator";

export async function send(path, act) {
  const receipt = await ask(path, { method: "POST", body: JSON.stringify({ key: newKey(), as: about.demo ? playing() : "", ...act }) });
  if (receipt?.as) sessionStorage.setItem("as", receipt.as);
  return receipt;
}

// watch shows a view each time it changes, and now and then for the sake of its
// clocks, until the signal aborts. A hidden tab lets go of its connection.
export function watch(path, signal, show) {
  let source, view;
  const connect = () => {
    source?.close();
    if (document.hidden || signal.aborted) return;
    source = new EventSource(`live/${path}`);
    source.onopen = () => trouble();
    source.onmessage = (event) => show((view = JSON.parse(event.data)));
    source.onerror = () => {
      trouble(UNREACHABLE);
      if (source.readyState === EventSource.CLOSED) setTimeout(connect, RETRY_AFTER);
    };
  };
  const repaint = setInterval(() => view && show(view), REPAINT_EVERY);
  document.addEventListener("visibilitychange", connect, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(repaint);
    source?.close();
  });
  connect();
}

export const about = (await ask("about")) ?? { verbs: [], platforms: [] };
