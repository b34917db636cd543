// Tells the paths of files apart.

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
