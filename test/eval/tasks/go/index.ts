import { add } from "./add.js";
import { config } from "./config.js";
import { find } from "./find.js";
import { fix } from "./fix.js";
import { rename } from "./rename.js";

export const go = { fix, add, rename, find, config };
