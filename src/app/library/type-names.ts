import type { Settings, ToolCollection } from "../../ports/settings.js";
import type { BootContext } from "../boot/context.js";

/** A boot context's agent factory. Without arguments, it makes the command's default agent. */
export type MakeAgent = BootContext["makeAgent"];

/** The `tools` key of the settings. */
export type ToolSettings = NonNullable<Settings["tools"]>;

export type ToolCollectionName = ToolCollection;
