// Fits long names, as C++ and Rust have, into little room, and tells like names apart.

/** @typedef {(text: string) => number} WidthOf */

/** The parts of a name, from the one that is given up last. Each further bracket adds one. */
const PART = {
  method: 0,
  telling: 1,
  site: 2.5,
  bracket: 2.75,
  owner: 3,
  outer: 4,
  argument: 5,
  parameter: 6,
  inner: 7,
};

/**
 * A word takes in its "::", and the brackets in an operator's name are no brackets. "...#" and a hash
 * stand for the end of a name that was too long to record.
 */
const NAME_TOKEN =
  /\(anonymous namespace\)::|\.{3}(?:#[\da-f]{8})?|operator ?(?:\(\)|\[\]|<=>|->\*?|([-+&|<>])\1=?|[-+*/%^&|~!=<>]=?)|[\w./+-]+:\d+ in |[\p{L}\p{N}_~$]+(?:::)?|::|, |./gsu;

/** What a view puts around a name: the brackets of a scope among functions, or what a row is of. */
const NAME_IN_FRAME = /^(\[)(.+)(\])$|^()(.+)( \(self\))$/s;

/** Longer names are only cut in the middle. */
const LONGEST_PARSED = 4096;

/** A shorter name that is no function's is not compared with others. */
const LONGEST_UNCOMPARED = 24;

/**
 * Whether it is a function's name. A sentence or a query may have brackets too, but more spaces.
 * @param {string} name
 */
function hasParts(name) {
  if (name.length > LONGEST_PARSED || !/::|\w(?:\[\])?[<(]/.test(name)) return false;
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

/** @type {Map<string, Set<string>>[]} For each view's list, its names by their likeness. */
const nameLists = [];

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
 * Without the names that are like no other, which most are.
 * @param {Iterable<string>} names
 */
function groupByLikeness(names) {
  /** @type {Map<string, Set<string>>} */
  const groups = new Map();
  for (const name of names) {
    const key = likenessOf(name);
    if (!key) continue;
    const group = groups.get(key) ?? new Set();
    if (group.size < MOST_RIVALS) groups.set(key, group.add(name));
  }
  return new Map([...groups].filter(([, group]) => group.size > 1));
}

/**
 * For each like name that stands in a list with it, the place at which this one first differs.
 * @param {string} name
 */
function differencesOf(name) {
  const likeness = likenessOf(name);
  if (!likeness) return [];
  for (const list of unreadNames.splice(0)) nameLists.push(groupByLikeness(list()));
  const rivals = new Set(
    nameLists.flatMap((groups) => {
      const group = groups.get(likeness);
      return group && (group.has(name) || group.size === MOST_RIVALS) ? [...group] : [];
    }),
  );
  rivals.delete(name);
  return [...rivals].map((rival) => {
    let place = 0;
    while (place < name.length && name[place] === rival[place]) place++;
    return { place, rival };
  });
}

/** @type {(name: string, place: number) => string | undefined} Without its qualifiers. */
const wordAt = (name, place) => name.slice(place).match(/^[,; ]*(?:\w*::)*(\w*)/)?.[1];

/**
 * @typedef {object} NameToken
 * @property {string} text
 * @property {number} at
 * @property {number} rank
 * @property {NameToken[]} around The opening brackets that it is within, from the outermost.
 * @property {NameToken} [partner] The other bracket of its pair.
 */

const [OPENING, CLOSING] = [[..."(<{["], [...")>}]"]];

/** @type {(token: NameToken | undefined) => boolean} */
const isWord = (token) => /[\p{L}\p{N}]/u.test(token?.text ?? "");

/** @type {(token: NameToken | undefined) => boolean} */
const isSeparator = (token) => /^[,; ]+$/.test(token?.text ?? "");

/** @type {(token: NameToken | undefined) => boolean} */
const isQualifier = (token) => /.::$/.test(token?.text ?? "");

/** @type {(token: NameToken) => boolean} */
const isHash = ({ text }) => text.startsWith(" #");

/**
 * Pairs the brackets. Those that a name's lost end has left open are closed before its hash.
 * @param {string} name
 */
function readTokens(name) {
  /** @type {NameToken[]} */
  const tokens = [];
  /** @type {NameToken[]} */
  let open = [];
  /** @type {(text: string, at: number) => void} */
  const add = (text, at) => {
    const kind = OPENING[CLOSING.indexOf(text)];
    const level = kind ? open.map((each) => each.text).lastIndexOf(kind) : -1;
    // A ">" that compares, or that ends an arrow, must not close what is around a "(".
    const partner = text === ">" && level < open.length - 1 ? undefined : open[level];
    if (partner) open = open.slice(0, level);
    const token = { text, at, rank: Infinity, around: open, partner };
    if (partner) partner.partner = token;
    if (OPENING.includes(text)) open = [...open, token];
    tokens.push(token);
  };
  NAME_TOKEN.lastIndex = 0;
  for (const { 0: text, index: at } of name.matchAll(NAME_TOKEN)) {
    if (text.startsWith("...#")) {
      // The hash spans all of the mark, so that any difference there keeps it.
      add("…", at - 1);
      for (const each of [...open].reverse()) add(CLOSING[OPENING.indexOf(each.text)], at - 1);
      add(` ${text.slice("...".length)}`, at + "..".length);
    } else add(text, at);
  }
  return tokens;
}

/**
 * Lowers the ranks of some tokens and of the outermost brackets around them. A bracket never stays
 * without its partner.
 * @param {NameToken[]} kept
 * @param {NameToken[]} tokens All of the name.
 * @param {number} rank
 */
function keepTokens(kept, tokens, rank) {
  for (const token of kept) {
    const outermost = token.around[0];
    const next = outermost?.partner && tokens[tokens.indexOf(outermost.partner) + 1];
    const joint = next?.text === "::" ? next : undefined;
    for (const each of [token, token.partner, outermost, outermost?.partner, joint])
      if (each) each.rank = Math.min(each.rank, rank);
  }
}

/**
 * The tokens that show a difference. Punctuation tells nothing alone, so a separator takes in what
 * follows it, and any other sign the word before it.
 * @param {NameToken[]} tokens
 * @param {number} place
 * @param {boolean} hasOtherWord Then a qualifier, such as "std::", says less than the word after it.
 */
function tellingTokens(tokens, place, hasOtherWord) {
  const found = tokens.findIndex(({ at, text }) => at + text.length > place);
  if (found < 0) return [];
  let last = found;
  while (isSeparator(tokens[last]) && tokens[last + 1]) last++;
  const separators = tokens.slice(found, last);
  while (hasOtherWord && tokens[last].around.length > 0 && isQualifier(tokens[last])) {
    if (!tokens[last + 1]) break;
    tokens[last].rank = Math.min(tokens[last].rank, PART.owner);
    last++;
  }
  let first = last;
  while (first > 0 && !isWord(tokens[first]) && !tokens[first].around.includes(tokens[first - 1]))
    first--;
  return [...separators, ...tokens.slice(first, last + 1)];
}

/**
 * The tokens of a name, each with a PART as its rank.
 * @param {string} name
 */
function rankTokens(name) {
  const [start, end] = findMethod(name);
  const differences = differencesOf(name);
  const tokens = readTokens(name);
  for (const token of tokens) {
    const { text, at, around, partner } = token;
    const depth = around.length;
    if (partner && partner.rank < Infinity) token.rank = partner.rank;
    else if (depth > 1 || (depth > 0 && isQualifier(token))) token.rank = PART.inner + depth;
    else if (isHash(token)) token.rank = PART.inner;
    else if (depth > 0) token.rank = around[0].text === "(" ? PART.parameter : PART.argument;
    else if (at >= start && at < end) token.rank = PART.method;
    else if (text.endsWith(" in ")) token.rank = PART.site;
    else if (at < start) token.rank = PART.outer;
    else token.rank = partner ? PART.bracket : PART.owner;
  }
  // The owner is the class, or the function around a lambda: the last outer word before the method.
  const outer = tokens.filter(({ at, rank }) => at < start && rank === PART.outer);
  for (const token of outer.reverse()) {
    if (token.text === " ") break;
    keepTokens([token], tokens, PART.owner);
    if (/^[\p{L}_]/u.test(token.text)) break;
  }
  for (const { place, rival } of differences) {
    const telling = tellingTokens(tokens, place, wordAt(name, place) !== wordAt(rival, place));
    keepTokens(telling, tokens, PART.telling + 1 - place / name.length);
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
 * What stands in the place of a token that is given up. "\0" is for a qualifier.
 * @param {NameToken} token
 */
const traceOf = (token) => (isHash(token) ? "" : /\w::$/.test(token.text) ? "\0" : "…");

/**
 * One "…" stands for each series of tokens above a rank, with the separators among them. Inner
 * qualifiers go without a trace, and a lone space is no wider than its trace would be.
 * @param {NameToken[]} tokens
 * @param {number} most
 */
function textUpTo(tokens, most) {
  /** @param {number} place */
  const isLoneSpace = (place) =>
    tokens[place].text === " " &&
    tokens[place - 1]?.rank <= most &&
    tokens[place + 1]?.rank <= most;
  return tokens
    .map((token, place) => (token.rank <= most || isLoneSpace(place) ? token.text : traceOf(token)))
    .join("")
    .replace(/\0+(?=[\p{L}_])/gu, (_, at) => (at === 0 ? "…" : ""))
    .replace(/[\0…](?:[,;:= ]*(?:[\0…]|\.{3}))*/g, "…")
    .replace(/\.{3}…/g, "…");
}

/**
 * Gives up a token that is punctuation, or a line's site that no rival differs in.
 * @param {NameToken} token
 */
function barest(token) {
  const isSpare = token.rank === PART.site || !(isWord(token) || /[*&]/.test(token.text));
  return isSpare && token.rank !== PART.method ? { ...token, rank: Infinity } : token;
}

/** A method is cut to so few letters before any difference goes. */
const LEAST_OF_METHOD = 4;

/**
 * Gives up a name's parts, the least telling first, until it fits.
 * @param {string} name
 * @param {number} room
 * @param {WidthOf} widthOf
 * @returns {string}
 */
export function fitName(name, room, widthOf) {
  if (widthOf(name) <= room) return name;
  const [before, inner, after] =
    name
      .match(NAME_IN_FRAME)
      ?.slice(1)
      .filter((part) => part !== undefined) ?? [];
  if (inner) return before + fitName(inner, room - widthOf(before + after), widthOf) + after;
  if (!hasParts(name)) {
    const places = differencesOf(name).map(({ place }) => place);
    return withoutMiddle(name, room, widthOf, Math.max(0, ...places));
  }
  const tokens = rankTokens(name);
  const ranks = [...new Set(tokens.map(({ rank }) => rank))].sort((a, b) => b - a);
  for (const most of ranks.filter((rank) => rank >= PART.bracket)) {
    const text = textUpTo(tokens, most);
    if (widthOf(text) <= room) return text;
  }
  // Part of a long method says more beside what tells it apart than all of it would alone.
  const method = textUpTo(tokens, PART.method).replace(/^…|…$/g, "");
  let text = name;
  for (const most of ranks.filter((rank) => rank < PART.bracket))
    for (const kept of [tokens, tokens.map(barest)]) {
      text = textUpTo(kept, most);
      if (widthOf(text) <= room) return text;
      text = text.replace(/^…|…$/g, "") || name;
      const left = room - widthOf(text) + widthOf(method);
      if (widthOf(text) <= room) return text;
      if (left >= widthOf(`${method.slice(0, LEAST_OF_METHOD)}…`))
        return text.replace(method, () => withoutMiddle(method, left, widthOf)).replace(/…+/g, "…");
    }
  return withoutMiddle(text, room, widthOf);
}
