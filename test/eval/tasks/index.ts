import { LANGUAGES } from "../languages.js";
import { go } from "./go/index.js";
import { javascript } from "./javascript/index.js";
import { python } from "./python/index.js";
import type { Half, Kind, Language, Task } from "./task.js";

export const HALVES: Half[] = ["tune", "report"];

export const TASKS: Task[] = Object.entries({ javascript, python, go }).flatMap(([language, pairs]) =>
  Object.entries(pairs).flatMap(([kind, pair]) =>
    HALVES.map((half) => ({
      ...pair[half],
      id: `${language}-${kind}-${pair[half].name}`,
      language: language as Language,
      kind: kind as Kind,
      half,
      files: { ...LANGUAGES[language].commonFiles, ...pair[half].files },
    })),
  ),
);
