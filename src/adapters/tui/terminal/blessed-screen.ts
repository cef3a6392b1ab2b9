import { EventEmitter } from "node:events";
import blessed from "blessed";
import type { Size } from "../geometry.js";

type Cell = [attribute: number, text: string];
export type CellLine = Cell[] & { dirty: boolean };

/** The part of a blessed screen that is used. Its published types leave out the cell buffers. */
export interface BlessedScreen {
  /** The next frame's cells. */
  readonly lines: readonly CellLine[];
  /** The cells that are on the terminal now. */
  readonly olines: readonly CellLine[];
  readonly program: { flush(): void; cup(row: number, column: number): void; showCursor(): void; hideCursor(): void };
  /** Sends the cells that differ. */
  render(): void;
}

interface Blessed {
  Screen: { new (options: object): BlessedScreen; bind: () => void };
  Program: { bind: () => void };
  Tput: { prototype: { readTerminfo(): object } };
}

/** The control sequences that every terminal in use understands. */
function terminfo() {
  const strings = {
    clear_screen: "\x1b[H\x1b[2J",
    cursor_address: "\x1b[%i%p1%d;%p2%dH",
    cursor_invisible: "\x1b[?25l",
    cursor_normal: "\x1b[?25h",
    save_cursor: "",
    restore_cursor: "",
  };
  return { name: "xterm", names: ["xterm"], bools: {}, numbers: { max_colors: 256 }, strings };
}

/**
 * A screen that only draws. Three of blessed's functions are replaced while it is built, as no option reaches them:
 * - `Screen.bind` and `Program.bind` install exit and signal handlers, and keep every screen until it is destroyed.
 * - `readTerminfo` misreads today's terminfo files, and a whole entry takes longer to compile than the rest of the
 *   launch. `Tput` has a `terminfoFile` option, but `Program` doesn't pass it on.
 */
export function openScreen({ width: columns, height: rows }: Size, write: (text: string) => void): BlessedScreen {
  const { Screen, Program, Tput } = blessed as unknown as Blessed;
  const output = Object.assign(new EventEmitter(), { columns, rows, isTTY: true, writable: true, write });
  const saved = [Screen.bind, Program.bind, Tput.prototype.readTerminfo] as const;
  [Screen.bind, Program.bind, Tput.prototype.readTerminfo] = [() => {}, () => {}, terminfo];
  try {
    return new Screen({ input: new EventEmitter(), output, terminal: "xterm", forceUnicode: true });
  } finally {
    [Screen.bind, Program.bind, Tput.prototype.readTerminfo] = saved;
  }
}
