import { teamResultRows } from "../layout/summaries.js";
import type { Row } from "../text/row.js";

/** Nothing if the output is not a whole report, as after a refusal or a compaction. */
export function storedTeamRows(output: string): Row[] {
  try {
    return teamResultRows(JSON.parse(output));
  } catch {
    return [];
  }
}
