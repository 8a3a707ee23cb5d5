import { RecordError } from "../../record/errors.ts";
import type { Suite } from "../suite.ts";
import { ladder } from "./ladder/index.ts";

const UPGRADE_STEP =
  "ladder@1 is no longer played or scored, though its stored results still open. Run ladder@2 (--suite ladder@2, or " +
  "`suite: ladder@2` in the Action). Its scores do not compare with ladder@1's, so make any baseline or minimum again.";

function refuse(): never {
  throw new RecordError("unsupported_version", UPGRADE_STEP);
}

/** The ladder's first version, with as much of its scenarios as the pages of stored results show. */
export const ladder1: Suite = {
  ...ladder,
  version: 1,
  retired: UPGRADE_STEP,
  about:
    "The first version of the ladder, which is no longer played. The model answered in prose, which rules written " +
    "for English read, and sometimes misread. Its verdicts stand as they were stored.",
  scenarios: ladder.scenarios.map(({ id, band, title, needs, uses }) => ({
    id,
    band,
    title,
    needs,
    uses,
    draw: refuse,
    prompt: refuse,
    solve: refuse,
    check: refuse,
  })),
};
