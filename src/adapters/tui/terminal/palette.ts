import type { Style, Tone } from "../text/span.js";

/** `unknown` is legible on both backgrounds, for a terminal that doesn't report its own. */
export type Theme = "dark" | "light" | "unknown" | "none";

const [BOLD, UNDERLINE, INVERSE] = [1, 2, 8];
const DEFAULT_COLOUR = 0x1ff;

type Colours = readonly [foreground: number, background?: number, flags?: number];

/** Indexes into the 256 colours, past the 16 that each terminal defines for itself. */
const COLOURS: Readonly<Record<Tone, Partial<Record<Theme, Colours>>>> = {
  muted: { dark: [246], light: [242], unknown: [244] },
  line: { dark: [239], light: [250], unknown: [244] },
  accent: { dark: [75], light: [25], unknown: [32] },
  good: { dark: [114], light: [28], unknown: [28] },
  bad: { dark: [210], light: [160], unknown: [167] },
  warning: { dark: [221], light: [130], unknown: [166] },
  keyword: { dark: [176], light: [90], unknown: [133] },
  literal: { dark: [215], light: [130], unknown: [166] },
  addedWord: { dark: [194, 22], light: [22, 157], unknown: [231, 28], none: [DEFAULT_COLOUR, DEFAULT_COLOUR, INVERSE] },
  removedWord: {
    dark: [224, 52],
    light: [88, 224],
    unknown: [231, 124],
    none: [DEFAULT_COLOUR, DEFAULT_COLOUR, INVERSE],
  },
  prompt: { dark: [255, 236], light: [232, 254] },
};

/** A style as blessed packs it into a cell. */
export function attributeOf({ tone, bold, underline, inverse }: Style, theme: Theme): number {
  const [foreground = DEFAULT_COLOUR, background = DEFAULT_COLOUR, own = 0] = (tone && COLOURS[tone][theme]) ?? [];
  const flags = own | (bold ? BOLD : 0) | (underline ? UNDERLINE : 0) | (inverse ? INVERSE : 0);
  return (flags << 18) | (foreground << 9) | background;
}

/** The theme until the terminal reports its background. `COLORFGBG` ends with the background's colour number. */
export function themeFrom(env: NodeJS.ProcessEnv): Theme {
  if (env.NO_COLOR) return "none";
  const background = /;(\d+)$/.exec(env.COLORFGBG ?? "")?.[1];
  if (background === undefined) return "unknown";
  return background === "7" || background === "15" ? "light" : "dark";
}
