interface TeammateControls {
  steer(input: string): void;
  stop(): void;
}

/** The running teammates, so that the user can reach one by name. */
export class ActiveTeammates {
  readonly #byName = new Map<string, TeammateControls>();

  /** Returns a function that removes the teammate. */
  join(name: string, controls: TeammateControls): () => void {
    this.#byName.set(name, controls);
    return () => void this.#byName.delete(name);
  }

  steer(name: string, input: string): boolean {
    this.#byName.get(name)?.steer(input);
    return this.#byName.has(name);
  }

  stop(name: string): void {
    this.#byName.get(name)?.stop();
  }
}
