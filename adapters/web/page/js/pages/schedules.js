// What is going to happen later.

import { h } from "../dom.js";
import { date, fromNow } from "../format.js";
import { pager } from "../pager.js";
import { badge, empty, heading, place, suggest } from "../parts.js";

const row = (schedule) =>
  h("li", { key: schedule.id },
    h("a.row", { href: `#/runs/${schedule.id}` },
      badge(schedule.next ? "scheduled" : schedule.state),
      h("span.what", h("strong", schedule.subject), h("code.quiet", schedule.id)),
      h("span.what", h("span", schedule.requester), h("span.quiet", place(schedule))),
      h("span.what.figure", schedule.next ? [fromNow(schedule.next), h("span.quiet", date(schedule.next))] : schedule.note)));

const none = () => empty("Nothing is scheduled", "Try ", suggest("//remind in 2h check the deploy"));

export const schedules = ({ options, signal }) => [
  heading("Schedules", "Reminders and recurring runs in every channel. ", h("code", "//unschedule ID"), " ends one, in its own channel."),
  pager("schedules", options, signal, { render: (all) => h("ul.panel.rows", all.map(row)), none }),
];
