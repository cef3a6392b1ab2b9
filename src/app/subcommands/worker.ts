import { fault } from "../boot/context.js";
import type { Drive } from "../runners/runner.js";

export const drive: Drive = async () => fault("this mode is not available yet.");
