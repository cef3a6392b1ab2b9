import type { Row } from "../text/row.js";

/** All that an entry's rows depend on, besides the entry. */
export interface Look {
  readonly width: number;
  readonly expanded: boolean;
  /** Plain wrapping until the Markdown parser has loaded. */
  readonly markdown: (text: string, width: number) => Row[];
}
