// The cards that wait for a person.

import { h } from "../dom.js";
import { fromNow } from "../format.js";
import { content } from "../message.js";
import { pager } from "../pager.js";
import { empty, facts, heading, place, suggest } from "../parts.js";

export const openCards = (run) => [
  run.cards.map((card) => content(card, run.thread)),
  run.platform !== "console" && h("p.small", `Only the people in its thread on ${run.platform} can answer.`),
];

const waiting = (run) =>
  h("section", { key: run.id },
    facts(h("a", { href: `#/runs/${run.id}` }, run.goal || run.recipe), run.requester, place(run), ["asked ", fromNow(run.cards[0].at)]),
    openCards(run));

const none = () => empty("Nobody is being waited for", "To see a card, try ", suggest("//run waterfall-feature Add a dark mode"));

export const cards = ({ options, signal }) => [
  heading("Open cards", "From every channel. The console answers only its own, and never counts toward a quorum in chat."),
  pager("cards", options, signal, { render: (runs) => runs.map(waiting), none }),
];
