// Slartibartfast's reasons for a plan, from criterion to subgoal to claim to source.

import { h } from "./dom.js";
import { fold, verbatim } from "./parts.js";

const ORIGINS = { USER_STATED: "stated", USER_CONFIRMED: "confirmed" };

const link = (kind, text, ...about) => h(".link", h("span.kind", kind), h("p", text), h("p.small", about.filter(Boolean).join(" · ")));

const claim = ({ id, text, classification, source }) =>
  h("li", link("Claim", text || id, classification.toLowerCase()), h("ol", h("li", link("Source", h("code", source || "none")))));

const subgoal = ({ text, speculative, why, claims }) =>
  h("li", link("Subgoal", text, speculative && "a guess, with no evidence", why), claims.length > 0 && h("ol", claims.map(claim)));

const criterion = ({ text, origin, confidence, why, subgoals }) =>
  h("li",
    link("Criterion", text, ORIGINS[origin] ?? `assumed, ${Math.round(confidence * 100)}% sure`, why),
    subgoals.length > 0 && h("ol", subgoals.map(subgoal)));

export const chain = ({ goal, criteria, draft, sentBack }) =>
  h("ol.panel.entries.chain",
    h("li", link("Goal", goal)),
    criteria.map(criterion),
    sentBack && h("li", fold("What the gates sent back", sentBack.map(verbatim))),
    draft && h("li", fold(`The text of ${draft.name}`, verbatim(draft.text))));
