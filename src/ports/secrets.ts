export interface SecretFile {
  readonly path: string;
  readonly text: string;
}

/** The `.env` files and key files around the agent. Each method gives only what is new or changed since it was last given. */
export interface SecretFiles {
  /** Looks in and below the working folder, and wherever a command that is to run there points. It runs twice a command. */
  near(folder: string, command?: string): readonly SecretFile[];
  /** Reads these files, whatever their names. */
  at(paths: readonly string[]): readonly SecretFile[];
}
