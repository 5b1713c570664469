// Times and durations, in the reader's own zone.

import { h } from "./dom.js";

const UNITS = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000]];
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

const moment = (at, text) => h("time", { datetime: at, title: new Date(at).toLocaleString() }, text);

export const clock = (at) => moment(at, new Date(at).toLocaleTimeString([], { timeStyle: "short" }));

export const date = (at) => moment(at, new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));

export function fromNow(at) {
  const ahead = new Date(at) - Date.now();
  const [unit, length] = UNITS.find(([, length]) => Math.abs(ahead) >= length) ?? [];
  return moment(at, unit ? relative.format(Math.round(ahead / length), unit) : ahead > 1000 ? "in a moment" : "just now");
}

// duration counts up to now if there is no end.
export function duration(from, to) {
  const ms = Math.max((to ? new Date(to) : Date.now()) - new Date(from), 0);
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 3_600_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${(ms / 3_600_000).toFixed(1)} h` : `${Math.round(ms / 86_400_000)} days`;
}
