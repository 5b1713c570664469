// Mistakes in the library's files, each under the line that has it.

import { h } from "./dom.js";
import { badge, section, verbatim } from "./parts.js";

function problem({ path, line, column, source, message, warning }) {
  return h("li",
    h("p", badge(warning ? "warning" : "error"), " ", message),
    path && h("p.small", h("code", `${path}:${line}:${column}`)),
    source && verbatim(`${source}\n${"^".padStart(column)}`));
}

export const problems = (all) => all.length > 0 && section("To mend", h("ul.panel.entries", all.map(problem)));
