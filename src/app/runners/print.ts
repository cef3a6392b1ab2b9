import { printable } from "../../domain/text/printable.js";
import type { BootContext } from "../boot/context.js";

/** Prints an answer or a report. It holds outside text, so a terminal gets only what is printable. */
export async function print({ io }: BootContext, text: string): Promise<0> {
  await io.output.write(`${io.terminals?.output ? printable(text) : text}\n`);
  return 0;
}
