// What models have cost, against the budgets.

import { h } from "../dom.js";
import { empty, heading, live, section } from "../parts.js";
import { about } from "../server.js";

const BUDGETS = { run: "Each run", user: "Each person, a day", channel: "Each channel, a day", total: "Everything, a day" };

const words = (amount) => amount.text || "–";

const tile = (label, amount) => h(".panel.padded.tile", h("span.quiet", label), h("strong", amount.text || "nothing"));

// chart draws dollars or, if no model has a price, tokens.
function chart(days, unit) {
  const most = Math.max(...days.map((day) => day[unit] ?? 0));
  const bar = (day) => {
    const label = `${day.date}: ${day.text || "nothing"}`;
    return h("li", { title: label, "aria-label": label, style: `--height: ${(day[unit] ?? 0) / most}` });
  };
  return h(".panel.padded", h("ol.chart", days.map(bar)), h("p.axis.small", h("span", days[0].date), h("span", "today")));
}

function table(columns, rows) {
  return h("table.panel",
    h("thead", h("tr", columns.map((column) => h("th", { scope: "col" }, column)))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell))))));
}

const accounts = (title, all) => section(title, table(["Name", "Today", "30 days"], all.map((a) => [a.name, words(a.today), words(a.month)])));

function render({ total, days, channels, people, limits }) {
  const spent = total.month.text
    ? [
      h(".tiles", tile("Today", total.today), tile("Last 30 days", total.month)),
      section("By day", chart(days, total.month.usd ? "usd" : "tokens")),
      h(".columns", accounts("Top channels", channels), accounts("Top people and triggers", people)),
    ]
    : empty("Nothing has been spent", about.rehearsal ? "Rehearsals are free." : "Model calls show here as they are made.");
  return [spent, section("Budgets", table(["For", "Limit"], Object.entries(BUDGETS).map(([name, label]) => [label, limits[name] ?? "unlimited"])))];
}

export const spending = ({ signal }) => [
  heading("Spending", "A model with no known price counts in tokens. A day ends at 00:00 UTC."),
  live("spending", signal, render),
];
