export interface Skill {
  readonly name: string;
  readonly description: string;
  /** The real path of its `SKILL.md`. */
  readonly path: string;
  /** The file's text after its front matter. */
  readonly instructions: string;
}
