// The contrast of text with what is drawn behind it, as WCAG 2 defines it.

/**
 * Runs in the page. Gives how many texts are in sight, and those with less than 4.5 to 1. Behind a
 * gradient, each of its colours counts.
 */
export function findFaintTexts() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const known = new Map();
  function rgba(colour) {
    if (known.has(colour)) return known.get(colour);
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const channels = [...canvas.getImageData(0, 0, 1, 1).data].map((each) => each / 255);
    return known.set(colour, channels).get(colour);
  }
  const opacityOf = (part) =>
    part ? getComputedStyle(part).opacity * opacityOf(part.parentElement) : 1;
  function over(below, colour, part) {
    const [channels, alpha] = [rgba(colour), rgba(colour)[3] * opacityOf(part)];
    return below.map((each, i) => alpha * channels[i] + (1 - alpha) * each);
  }
  function luminance(channels) {
    const linear = channels.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.05 + 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2];
  }
  function groundsOf(stack) {
    let grounds = [[1, 1, 1]];
    for (const part of stack.reverse()) {
      const { backgroundColor, backgroundImage, fill } = getComputedStyle(part);
      const colour = part instanceof SVGRectElement && fill !== "none" ? fill : backgroundColor;
      const stops = backgroundImage.match(/(rgba?|oklch|oklab|color)\([^()]*\)/g) ?? [];
      grounds = grounds
        .map((ground) => over(ground, colour, part))
        .flatMap((ground) => [ground, ...stops.map((stop) => over(ground, stop, part))]);
    }
    return grounds;
  }

  const found = { count: 0, faint: [] };
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (const range = new Range(); walker.nextNode();) {
    const { data, parentElement: part } = walker.currentNode;
    range.selectNode(walker.currentNode);
    const [box] = range.getClientRects();
    const stack = box ? document.elementsFromPoint(box.x + 2, box.y + box.height / 2) : [];
    if (!data.trim() || !stack.includes(part)) continue;
    const style = getComputedStyle(part);
    const ratios = groundsOf(stack.slice(stack.indexOf(part))).map((ground) => {
      const ink = over(ground, part instanceof SVGElement ? style.fill : style.color, part);
      const ratio = luminance(ink) / luminance(ground);
      return Math.max(ratio, 1 / ratio);
    });
    found.count++;
    const least = Math.min(...ratios);
    if (least < 4.5) found.faint.push(`"${data}" has ${least.toFixed(2)}`);
  }
  return found;
}
