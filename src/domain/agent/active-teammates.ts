export interface CrewMember {
  steer(input: string): void;
  stop(): void;
}

/** The teammates at work now, so that the user can reach one by name. */
export class ActiveTeammates {
  readonly #members = new Map<string, CrewMember>();

  /** Returns a function that takes the member off again. */
  join(name: string, member: CrewMember): () => void {
    this.#members.set(name, member);
    return () => void this.#members.delete(name);
  }

  steer(name: string, input: string): boolean {
    this.#members.get(name)?.steer(input);
    return this.#members.has(name);
  }

  stop(name: string): void {
    this.#members.get(name)?.stop();
  }
}
