import { EventEmitter } from "node:events";
import blessed from "blessed";
import type { Size } from "../geometry.js";

type Cell = [attribute: number, text: string];
export type CellLine = Cell[] & { dirty: boolean };

/** The part of a blessed screen that is used. Its published types leave out the cell buffers. */
export interface BlessedScreen {
  /** What the terminal should show. */
  readonly lines: readonly CellLine[];
  /** What it shows now. */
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

/**
 * What every terminal in use understands. Blessed misreads today's terminfo files, and compiling a whole entry takes
 * it longer than the rest of the launch.
 */
function terminfo() {
  const strings = {
    clear_screen: "\x1b[H\x1b[2J",
    cursor_address: "\x1b[%i%p1%d;%p2%dH",
    cursor_invisible: "\x1b[?25l",
    cursor_normal: "\x1b[?25h",
  };
  const blank = { save_cursor: "", restore_cursor: "" };
  return {
    name: "xterm",
    names: ["xterm"],
    bools: {},
    numbers: { max_colors: 256 },
    strings: { ...strings, ...blank },
  };
}

/** A screen that only draws: it reads no keys, watches no stream and installs no process handlers. */
export function openScreen({ width, height }: Size, write: (text: string) => void): BlessedScreen {
  const { Screen, Program, Tput } = blessed as unknown as Blessed;
  const output = Object.assign(new EventEmitter(), {
    columns: width,
    rows: height,
    isTTY: true,
    writable: true,
    write,
  });
  // `bind` is where blessed hooks the process's exit and signals. Without it, a screen also needs no destroying.
  const saved = [Screen.bind, Program.bind, Tput.prototype.readTerminfo] as const;
  [Screen.bind, Program.bind, Tput.prototype.readTerminfo] = [() => {}, () => {}, terminfo];
  try {
    return new Screen({ input: new EventEmitter(), output, terminal: "xterm", forceUnicode: true });
  } finally {
    [Screen.bind, Program.bind, Tput.prototype.readTerminfo] = saved;
  }
}
