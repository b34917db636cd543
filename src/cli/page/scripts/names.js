// Fits long names, as C++ and Rust have, into little room, and tells like names and paths apart.

/** @typedef {(text: string) => number} WidthOf */

/** The parts of a name, from the one that is given up last. Each further bracket adds one. */
const PART = { method: 0, telling: 1, owner: 3, outer: 4, argument: 5, parameter: 6, inner: 7 };

/** A word takes in its "::", and the brackets in an operator's name are no brackets. */
const NAME_TOKEN =
  /\(anonymous namespace\)::|operator ?(?:\(\)|\[\]|[-+*/%^&|~!=<>]+)|[\w./+-]+:\d+ in |[\p{L}\p{N}_~$]+(?:::)?|::|, |./gsu;

/** Longer names are only cut in the middle. */
const LONGEST_PARSED = 4096;

/** A shorter name that is no function's is not compared with others. */
const LONGEST_UNCOMPARED = 24;

/**
 * Whether it is a function's name. A sentence or a query may have brackets too, but more spaces.
 * @param {string} name
 */
function hasParts(name) {
  if (name.length > LONGEST_PARSED || !/::|\w[<(]/.test(name)) return false;
  return name.includes("::") || name.replace(/, /g, ",").split(" ", 7).length < 7;
}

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

/**
 * What names that could be mistaken for each other have in common: their method, or their ends.
 * @param {string} name
 */
function likenessOf(name) {
  if (hasParts(name)) return name.slice(...findMethod(name));
  return name.length > LONGEST_UNCOMPARED ? `${name.slice(0, 6)}…${name.slice(-6)}` : "";
}

/** @type {(() => Iterable<string>)[]} */
const unreadNames = [];

/** @type {Map<string, Set<string>>} */
const namesByLikeness = new Map();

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
 * For each other name that is like it, the place at which this one first differs.
 * @param {string} name
 */
function differencesOf(name) {
  const likeness = likenessOf(name);
  if (!likeness) return [];
  for (const list of unreadNames.splice(0))
    for (const each of list()) {
      const key = likenessOf(each);
      if (!key) continue;
      const rivals = namesByLikeness.get(key) ?? new Set();
      if (rivals.size < MOST_RIVALS) namesByLikeness.set(key, rivals.add(each));
    }
  const places = [];
  for (const rival of namesByLikeness.get(likeness) ?? []) {
    let at = 0;
    while (at < name.length && name[at] === rival[at]) at++;
    if (rival !== name) places.push(at);
  }
  return places;
}

/** @typedef {{text: string, at: number, rank: number, depth: number}} NameToken */

/**
 * Lowers a token's rank, and that of the outermost brackets around it.
 * @param {NameToken[]} tokens
 * @param {number} place
 * @param {number} rank
 */
function keepToken(tokens, place, rank) {
  let [open, close] = [place, place];
  while (tokens[open].depth > 0 && tokens[open - 1]?.depth > 0) open--;
  while (tokens[close].depth > 0 && tokens[close + 1]) close++;
  const kept = [place, open, close, ...(tokens[close + 1]?.text === "::" ? [close + 1] : [])];
  for (const each of kept) tokens[each].rank = Math.min(tokens[each].rank, rank);
}

/**
 * The tokens of a name, each with a PART as its rank.
 * @param {string} name
 */
function rankTokens(name) {
  const [start, end] = findMethod(name);
  const differences = differencesOf(name);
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
    if (tokens[found]) keepToken(tokens, found, PART.telling + 1 - place / name.length);
  }
  return tokens;
}

/**
 * Keeps both ends, or only the start where there is room for just a few letters.
 * @param {string} text
 * @param {number} room
 * @param {WidthOf} widthOf
 * @param {number} telling A place whose surroundings stay too.
 */
function withoutMiddle(text, room, widthOf, telling = 0) {
  if (widthOf(text) <= room) return text;
  const [letters, focus] = [[...text], [...text.slice(0, telling)].length];
  /** @param {number} count */
  const keeping = (count) => {
    const tail = count < 10 ? 0 : count >> 1;
    const isLost = count >= 15 && focus >= count - tail && focus < letters.length - tail;
    const third = Math.floor(count / 3);
    const parts = isLost
      ? [
          letters.slice(0, third),
          letters.slice(focus - 1, focus - 1 + third),
          letters.slice(-third),
        ]
      : [letters.slice(0, count - tail), letters.slice(letters.length - tail)];
    return parts.map((part) => part.join("")).join("…");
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
 * One "…" stands for each series of tokens above a rank. Inner qualifiers go without a trace.
 * @param {{text: string, rank: number}[]} tokens
 * @param {number} most
 */
function textUpTo(tokens, most) {
  return tokens
    .map(({ text, rank }) => (rank <= most ? text : /\w::$/.test(text) ? "\0" : "…"))
    .join("")
    .replace(/\0+(?=[\p{L}_])/gu, (_, at) => (at === 0 ? "…" : ""))
    .replace(/[\0…]+/g, "…");
}

const LEAST_OF_METHOD = 14;

/**
 * Gives up a name's parts, the least telling first, until it fits.
 * @param {string} name
 * @param {number} room
 * @param {WidthOf} widthOf
 */
export function fitName(name, room, widthOf) {
  if (widthOf(name) <= room) return name;
  if (!hasParts(name))
    return withoutMiddle(name, room, widthOf, Math.max(0, ...differencesOf(name)));
  const tokens = rankTokens(name);
  const method = name.slice(...findMethod(name));
  let text = name;
  for (const most of [...new Set(tokens.map(({ rank }) => rank))].sort((a, b) => b - a)) {
    text = textUpTo(tokens, most);
    if (widthOf(text) <= room) return text;
    if (most >= PART.owner) continue;
    text = text.replace(/^…|…$/g, "") || name;
    // Part of a long method says more beside what tells it apart than all of it would alone.
    const left = room - widthOf(text) + widthOf(method);
    if (left >= widthOf(method.slice(0, LEAST_OF_METHOD)))
      return text.replace(method, () => withoutMiddle(method, left, widthOf));
  }
  return withoutMiddle(text, room, widthOf);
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
