/** Words for the user from boot and from the background. They wait until something can show them. */
export class Notices {
  readonly #waiting: string[] = [];
  #show: ((text: string) => void) | undefined;

  readonly post = (text: string): void => {
    if (this.#show) this.#show(text);
    else this.#waiting.push(text);
  };

  showWith(show: (text: string) => void): void {
    this.#show = show;
    for (const text of this.#waiting.splice(0)) show(text);
  }
}
