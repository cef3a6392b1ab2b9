import type { ToolCollection } from "../../ports/settings.js";
import type { Tool, ToolBox } from "../../ports/tool.js";
import { COLLECTIONS } from "./builtin/index.js";
import type { RunContext } from "./pipeline.js";
import type { Builtin, Workbench } from "./workbench.js";

/** One agent's built-in tools. */
export class BuiltinToolBox implements ToolBox {
  #collection: ToolCollection | "none" = "none";
  #offered: readonly Builtin[] = [];

  /** `withheld` are tools that can't work here, whatever the collection. */
  constructor(
    collection: ToolCollection | "none",
    private readonly bench: Workbench,
    private readonly withheld: readonly Builtin[],
  ) {
    this.collection = collection;
  }

  get collection(): ToolCollection | "none" {
    return this.#collection;
  }

  set collection(collection: ToolCollection | "none") {
    this.#collection = collection;
    this.#offered =
      collection === "none" ? [] : COLLECTIONS[collection].filter((tool) => !this.withheld.includes(tool));
  }

  descriptors(): readonly Builtin[] {
    return this.#offered;
  }

  find(name: string): Tool | undefined {
    const tool = this.#offered.find((offered) => offered.name === name);
    if (!tool) return undefined;
    return {
      ...tool,
      access: (input) => tool.access(input, this.bench),
      run: (input, context) => tool.run(input, context as RunContext, this.bench),
    };
  }
}
