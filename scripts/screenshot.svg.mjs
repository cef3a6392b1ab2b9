// Draws a captured terminal screen as an SVG picture.
import unicode11 from "@xterm/addon-unicode11";
import xterm from "@xterm/headless";

const [CELL_WIDTH, CELL_HEIGHT, MARGIN] = [8.4, 19, 16];
const FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace";
const THEMES = { dark: { ink: "#e4e4e4", paper: "#17181c" }, light: { ink: "#1c1c1c", paper: "#ffffff" } };
/** Lines are drawn as paths, so that they join in any font: left, right, up and down from a cell's middle. */
const LINES = {
  "─": "lr",
  "━": "lr",
  "│": "ud",
  "┬": "lrd",
  "┴": "lru",
  "┼": "lrud",
  "├": "rud",
  "┤": "lud",
  "╭": "rd",
  "╮": "ld",
  "╰": "ru",
  "╯": "lu",
};
const STROKES = {
  l: `h${-CELL_WIDTH / 2}`,
  r: `h${CELL_WIDTH / 2}`,
  u: `v${-CELL_HEIGHT / 2}`,
  d: `v${CELL_HEIGHT / 2}`,
};

/** `capture` is what `tmux capture-pane -e -N -p` prints. */
export async function screenToSvg(capture, { columns, rows, theme, cursor, title }) {
  const terminal = new xterm.Terminal({ cols: columns, rows, convertEol: true, allowProposedApi: true });
  terminal.loadAddon(new unicode11.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  await new Promise((resolve) => terminal.write(capture.replace(/\n$/, ""), resolve));
  const { ink, paper } = THEMES[theme];
  const runs = Array.from({ length: rows }, (_, y) =>
    runsOf(terminal.buffer.active.getLine(y), y, THEMES[theme]),
  ).flat();
  const [width, height] = [round(columns * CELL_WIDTH + 2 * MARGIN), rows * CELL_HEIGHT + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="${FONTS}" font-size="14" role="img">`,
    `<title>${escaped(title)}</title>`,
    `<rect width="100%" height="100%" rx="8" fill="${paper}"/>`,
    ...runs.filter((run) => run.style.paper !== paper).map((run) => box(run, run.cells, run.style.paper)),
    ...runs.filter((run) => run.text.trim()).map((run) => (LINES[run.text[0]] ? lines(run) : words(run))),
    ...(cursor ? [box(cursor, 0.2, ink)] : []),
    "</svg>\n",
  ].join("\n");
}

/** Neighbouring cells of one style. Anything but ASCII stands alone, because its width varies with the font. */
function runsOf(line, y, theme) {
  const runs = [];
  for (let x = 0; x < line.length; x += line.getCell(x).getWidth() || 1) {
    const cell = line.getCell(x);
    const text = cell.getChars() || " ";
    const style = styleOf(cell, theme);
    const key = JSON.stringify([
      style,
      text === " " ? "space" : text <= "~" ? "ascii" : "─━".includes(text) ? text : x,
    ]);
    const last = runs.at(-1);
    if (last?.key === key) Object.assign(last, { text: last.text + text, cells: last.cells + 1 });
    else runs.push({ key, x, y, text, style, cells: cell.getWidth() });
  }
  return runs;
}

function styleOf(cell, theme) {
  const colours = [
    cell.isFgDefault() ? theme.ink : colour(cell.getFgColor()),
    cell.isBgDefault() ? theme.paper : colour(cell.getBgColor()),
  ];
  const [ink, paper] = cell.isInverse() ? colours.reverse() : colours;
  return { ink, paper, bold: Boolean(cell.isBold()), underline: Boolean(cell.isUnderline()) };
}

/** The UI uses only the colour cube and the greys. */
function colour(index) {
  const level = (place) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / place) % 6];
  const channels = index >= 232 ? Array(3).fill(8 + 10 * (index - 232)) : [36, 6, 1].map(level);
  return `#${Buffer.from(channels).toString("hex")}`;
}

function box({ x, y }, cells, fill) {
  return `<rect x="${left(x)}" y="${top(y)}" width="${round(cells * CELL_WIDTH)}" height="${CELL_HEIGHT}" fill="${fill}" shape-rendering="crispEdges"/>`;
}

function lines({ x, y, text, cells, style }) {
  const arms = [...LINES[text[0]]].map((arm) => `M${left(x + 0.5)} ${top(y + 0.5)}${STROKES[arm]}`).join("");
  const path = cells > 1 ? `M${left(x)} ${top(y + 0.5)}H${left(x + cells)}` : arms;
  return `<path d="${path}" stroke="${style.ink}" stroke-width="${text[0] === "━" ? 3 : 1}"/>`;
}

function words({ x, y, text, cells, style }) {
  const length = cells > 1 ? ` textLength="${round(cells * CELL_WIDTH)}"` : "";
  const emphasis = `${style.bold ? ' font-weight="bold"' : ""}${style.underline ? ' text-decoration="underline"' : ""}`;
  return `<text x="${left(x)}" y="${top(y) + 14}" fill="${style.ink}"${length}${emphasis}>${escaped(text)}</text>`;
}

const round = (number) => Number(number.toFixed(1));
const left = (x) => round(MARGIN + x * CELL_WIDTH);
const top = (y) => MARGIN + y * CELL_HEIGHT;
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
