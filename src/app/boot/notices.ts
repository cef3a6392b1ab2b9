type Show = (text: string, level: "info" | "warning") => void;

/** Words for the user from boot and from the background. They wait until something can show them. */
export class Notices {
  readonly #waiting: Parameters<Show>[] = [];
  #show: Show = (...notice) => void this.#waiting.push(notice);

  readonly post = (text: string, level: Parameters<Show>[1] = "warning"): void => this.#show(text, level);

  showWith(show: Show): void {
    this.#show = show;
    for (const notice of this.#waiting.splice(0)) show(...notice);
  }
}
