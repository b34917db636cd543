// Fits long names, as C++ and Rust have, into little room, and tells like names and paths apart.

/** @typedef {(text: string) => number} WidthOf */

/** The parts of a name, from the one that is given up last. Each further bracket adds one. */
const PART = { method: 0, telling: 1, owner: 3, outer: 4, argument: 5, parameter: 6, inner: 7 };

/** A word takes in its "::", and the brackets in an operator's name are no brackets. */
const NAME_TOKEN =
  /\(anonymous namespace\)::|operator ?(?:\(\)|\[\]|[-+*/%^&|~!=<>]+)|[\w./+-]+:\d+ in |[\p{L}\p{N}_~$]+(?:::)?|::|, |./gsu;

/** Longer names are only cut in the middle. */
const LONGEST_PARSED = 4096;

/** @param {string} name */
const hasParts = (name) => name.length <= LONGEST_PARSED && /::|\S[<(]/.test(name);

/**
 * The last function that is named outside all brackets, or else the last word there.
 * @param {string} name
 * @returns {[start: number, end: number]}
 */
function findMethod(name) {
  let [depth, start, end, calledStart, calledEnd] = [0, 0, 0, 0, 0];
  for (let at = 0; at < name.length; at++) {
    const letter = name[at];
    if (letter === "o" && name.startsWith("operator", at) && (depth > 0 || at > end || at === 0)) {
      NAME_TOKEN.lastIndex = at;
      const length = NAME_TOKEN.exec(name)?.[0].length ?? 1;
      if (depth === 0) [start, end] = [at, at + length];
      at += length - 1;
    } else if (letter === "(" || letter === "<" || letter === "{" || letter === "[") {
      if (depth++ === 0 && letter === "(" && name[at - 1] !== " ")
        [calledStart, calledEnd] = [start, end];
    } else if (letter === ")" || letter === ">" || letter === "}" || letter === "]") {
      if (depth > 0) depth--;
    } else if (depth === 0 && letter !== ":" && letter !== " ") {
      if (at > end) start = at;
      end = at + 1;
    }
  }
  return calledEnd > 0 ? [calledStart, calledEnd] : [start, end];
}

/** @type {(() => Iterable<string>)[]} */
const unreadNames = [];

/** @type {Map<string, Set<string>>} */
const namesByMethod = new Map();

/**
 * Says which names a view has, so that a shortened one keeps what differs from the others.
 * @param {() => Iterable<string>} list It is called once a name needs shortening.
 */
export function introduceNames(list) {
  unreadNames.push(list);
}

/** Comparing with more would take long, and no room would hold the differences. */
const MOST_RIVALS = 200;

/**
 * For each other name with its method, the place at which this one first differs.
 * @param {string} name
 * @param {string} method
 */
function differencesOf(name, method) {
  for (const list of unreadNames.splice(0))
    for (const each of list()) {
      if (!hasParts(each)) continue;
      const key = each.slice(...findMethod(each));
      const rivals = namesByMethod.get(key) ?? new Set();
      if (rivals.size < MOST_RIVALS) namesByMethod.set(key, rivals.add(each));
    }
  const places = [];
  for (const rival of namesByMethod.get(method) ?? []) {
    let at = 0;
    while (at < name.length && name[at] === rival[at]) at++;
    if (rival !== name) places.push(at);
  }
  return places;
}

/**
 * The tokens of a name, each with a PART as its rank.
 * @param {string} name
 */
function rankTokens(name) {
  const [start, end] = findMethod(name);
  const differences = differencesOf(name, name.slice(start, end));
  /** @type {string[]} */
  const open = [];
  NAME_TOKEN.lastIndex = 0;
  const tokens = [...name.matchAll(NAME_TOKEN)].map(({ 0: text, index: at }) => {
    if (")>}]".includes(text)) open.pop();
    const isQualifier = text.length > 2 && text.endsWith("::");
    let rank = at < start ? PART.outer : PART.owner;
    if (open.length > 1 || (open.length > 0 && isQualifier)) rank = PART.inner + open.length;
    else if (open.length > 0) rank = open[0] === "(" ? PART.parameter : PART.argument;
    else if (at >= start && at < end) rank = PART.method;
    else if (text.endsWith(" in ")) rank = PART.telling;
    if ("(<{[".includes(text)) open.push(text);
    return { text, at, rank, depth: open.length };
  });
  // The owner is the class, or the function around a lambda: the last outer word before the method.
  const outer = tokens.filter(({ at, rank }) => at < start && rank === PART.outer);
  for (const token of outer.reverse()) {
    if (token.text === " ") break;
    token.rank = PART.owner;
    if (/^[\p{L}_]/u.test(token.text)) break;
  }
  // A qualifier that differs, such as "std::", says little without the word that it qualifies.
  for (const place of differences) {
    let found = tokens.findIndex(({ at, text }) => at + text.length > place);
    while (tokens[found]?.depth > 0 && /.::$|^, $/.test(tokens[found].text)) {
      tokens[found].rank = Math.min(tokens[found].rank, PART.owner);
      found++;
    }
    const closeness = place / name.length;
    if (tokens[found])
      tokens[found].rank = Math.min(tokens[found].rank, PART.telling + 1 - closeness);
  }
  return tokens;
}

/**
 * Keeps both ends, or only the start where there is room for just a few letters.
 * @param {string} text
 * @param {number} room
 * @param {WidthOf} widthOf
 */
function withoutMiddle(text, room, widthOf) {
  const letters = [...text];
  /** @param {number} count */
  const keeping = (count) => {
    const tail = count < 10 ? 0 : count >> 1;
    return [...letters.slice(0, count - tail), "…", ...letters.slice(letters.length - tail)]
      .join("")
      .replace(/…+/g, "…");
  };
  let [low, high] = [1, Math.min(letters.length, room)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (widthOf(keeping(middle)) <= room) low = middle;
    else high = middle - 1;
  }
  return keeping(low);
}

/**
 * Gives up a name's parts, the least telling first, until it fits.
 * @param {string} name
 * @param {number} room
 * @param {WidthOf} widthOf
 */
export function fitName(name, room, widthOf) {
  if (widthOf(name) <= room) return name;
  if (!hasParts(name)) return withoutMiddle(name, room, widthOf);
  const tokens = rankTokens(name);
  let text = name;
  for (const most of [...new Set(tokens.map(({ rank }) => rank))].sort((a, b) => b - a)) {
    text = tokens
      .map((token) => (token.rank <= most ? token.text : /\w::$/.test(token.text) ? "\0" : "…"))
      .join("")
      .replace(/\0+(?=[\p{L}_])/gu, (_, at) => (at === 0 ? "…" : ""))
      .replace(/[\0…]+/g, "…");
    if (widthOf(text) <= room) return text;
  }
  text = text.replace(/^…|…$/g, "") || name;
  return widthOf(text) <= room ? text : withoutMiddle(text, room, widthOf);
}

/**
 * For each path, the fewest of its last parts that no other path ends in.
 * @param {Iterable<string>} files
 * @returns {Map<string, string>}
 */
export function tellingPaths(files) {
  const ends = new Map();
  let untold = [...new Set(files)];
  for (let count = 1; untold.length > 0; count++) {
    const uses = new Map();
    for (const file of untold) {
      const end = file.split("/").slice(-count).join("/");
      ends.set(file, end);
      uses.set(end, (uses.get(end) ?? 0) + 1);
    }
    untold = untold.filter((file) => uses.get(ends.get(file)) > 1);
  }
  return ends;
}
