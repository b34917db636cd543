// The contrast of text with what is drawn behind it, as WCAG 2 defines it.

/** Runs in the page. From now on, a canvas keeps the colour of each text and of what lay under it. */
export function watchCanvasTexts() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (label, x, y, room = Infinity) {
    const copy = new OffscreenCanvas(Math.max(1, Math.min(room, this.measureText(label).width)), 1);
    const pen = copy.getContext("2d", { willReadFrequently: true });
    pen.drawImage(this.canvas, -Math.round(x), -Math.round(y));
    const pixels = new Set(new Uint32Array(pen.getImageData(0, 0, copy.width, 1).data.buffer));
    const grounds = [...pixels].map((pixel) => {
      const [red, green, blue, alpha] = new Uint8Array(Uint32Array.of(pixel).buffer);
      return `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
    });
    const colour = `color-mix(in srgb, ${this.fillStyle} ${100 * this.globalAlpha}%, transparent)`;
    (this.canvas.texts ??= new Map()).set(`${x} ${y}`, { label, colour, grounds });
    fillText.call(this, label, x, y, Math.min(room, 1e6));
  };
}

/**
 * Runs in the page. Gives the texts in sight, and those with less than 4.5 to 1: of the document, of
 * its styles, and of watched canvases since the last call. Behind a gradient, each colour counts.
 */
export function findFaintTexts() {
  const rgba = remembering((colour) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].map((each) => each / 255);
  });
  function remembering(compute, results = new Map()) {
    return (key) => results.get(key) ?? results.set(key, compute(key)).get(key);
  }
  const opacityOf = remembering((part) =>
    part ? getComputedStyle(part).opacity * opacityOf(part.parentElement) : 1,
  );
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

  const found = { seen: [], faint: [] };
  function judge(label, part, colour, { x, y }, layers = ["transparent"]) {
    const stack = document.elementsFromPoint(x, y);
    if (!label.trim() || !stack.includes(part)) return;
    const ratios = groundsOf(stack.slice(stack.indexOf(part)))
      .flatMap((ground) => layers.map((layer) => over(ground, layer, part)))
      .map((ground) => luminance(over(ground, colour, part)) / luminance(ground));
    const least = Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
    found.seen.push(label);
    if (least < 4.5) found.faint.push(`"${label}" has ${least.toFixed(2)}`);
  }
  const startOf = (box) => ({ x: box.x + 2, y: box.y + box.height / 2 });

  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (const range = new Range(); walker.nextNode();) {
    const { data, parentElement: part } = walker.currentNode;
    range.selectNode(walker.currentNode);
    const [[box], { fill, color }] = [range.getClientRects(), getComputedStyle(part)];
    if (box) judge(data, part, part instanceof SVGElement ? fill : color, startOf(box));
  }
  for (const part of [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility())) {
    const start = startOf(part.getBoundingClientRect());
    for (const pseudo of ["::before", "::after", ...(part.placeholder ? ["::placeholder"] : [])]) {
      const style = getComputedStyle(part, pseudo);
      const label = style.content.match(/^"(.*?)"/)?.[1] ?? part.placeholder;
      // A quantile's label stands above its bar, and so on the ground of all the bars.
      const holder = part.dataset.quantile ? part.parentElement : part;
      if (label) judge(label, holder, style.color, start, [style.backgroundColor]);
    }

    for (const { label, colour, grounds } of part.texts?.values() ?? [])
      judge(label, part, colour, start, grounds);
    part.texts?.clear();
  }
  return found;
}
