// How the state of a profile's page is written in its URL.
import { QUERY_FIELD, addressOf, itemAt } from "./address.js";
import { profile } from "./data.js";
import { lastChosen, opening, state } from "./state.js";
import { readRows } from "./tables.js";

/** @import { AddressField } from "./address.js" */

/** @param {string} text */
export function metricHeaded(text) {
  return profile.metrics.find(({ heading }) => heading === text);
}

/**
 * The scope is kept while a step or a name is chosen, for the tabs that have neither.
 * @returns {AddressField[]}
 */
function choiceFields() {
  /** @type {(key: string, tree: "steps" | "names") => AddressField} */
  const other = (key, tree) => ({
    key,
    write: () => (state.chosen?.tree === tree ? addressOf(state.chosen) : ""),
    read(text) {
      const chosen = text ? itemAt(profile[tree], text) : undefined;
      return chosen?.parent ? { chosen } : {};
    },
  });
  const first = opening.chosen;
  /** @type {AddressField} */
  const scope = {
    key: "scope",
    write: () => {
      const last = lastChosen.scopes;
      return last && last !== opening.chosen ? addressOf(last) : "";
    },
    read(text) {
      const given = text ? itemAt(profile.scopes, text) : undefined;
      opening.chosen = given === first ? null : first;
      lastChosen.scopes = given ?? first ?? undefined;
      return { chosen: given ?? first };
    },
  };
  return [scope, other("step", "steps"), other("name", "names")];
}

/** @type {AddressField} */
const CALL_FIELD = {
  key: "call",
  write: () => (state.call === null ? "" : String(state.call + 1)),
  read(text, { chosen }) {
    const calls = text && chosen?.tree === "scopes" ? readRows("slowest", ["node", chosen.id]) : [];
    return { call: calls[Number(text) - 1] ? Number(text) - 1 : null };
  },
};

/** @type {AddressField} */
const RANGE_FIELD = {
  key: "time",
  write: () => (state.range ? `${Math.floor(state.range[0])}..${Math.ceil(state.range[1])}` : ""),
  read(text) {
    const [from, to] = text.split("..").map(Number);
    return { range: from < to && isFinite(to - from) ? [from, to] : null };
  },
};

/**
 * @param {{title: string}[]} tabs
 * @returns {AddressField[]}
 */
export function addressFields(tabs) {
  return [
    {
      key: "tab",
      write: () => state.tab,
      read: (tab) => (tabs.some(({ title }) => title === tab) ? { tab } : {}),
    },
    ...choiceFields(),
    CALL_FIELD,
    {
      key: "metric",
      write: () => state.metric.heading,
      read: (text, earlier) => ({ metric: metricHeaded(text) ?? earlier.metric }),
    },
    {
      key: "colour",
      write: () => state.colour?.heading ?? "",
      read: (text) => ({ colour: (text && metricHeaded(text)) || null }),
    },
    QUERY_FIELD,
    RANGE_FIELD,
  ];
}
