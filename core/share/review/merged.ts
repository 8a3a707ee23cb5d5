import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Verified, verifyEnvelope } from "../../ranking/verify.ts";
import { messageOf } from "../../record/errors.ts";
import { pathsIn, readAsUtf8, type Warn } from "../../store/results/files.ts";
import { SUBMISSIONS_FOLDER } from "../pull-request.ts";

export interface Merged extends Verified {
  login: string;
  /** On this disk, and in the repository. */
  path: string;
  repoPath: string;
}

/** The signed records under a checkout's submissions/, one at a time. */
export async function* mergedSubmissions(checkout: string, warn: Warn): AsyncGenerator<Merged> {
  for (const folder of await pathsIn(join(checkout, SUBMISSIONS_FOLDER), "")) {
    for (const path of (await stat(folder)).isDirectory() ? await pathsIn(folder) : []) {
      const login = basename(folder);
      const repoPath = `${SUBMISSIONS_FOLDER}/${login}/${basename(path)}`;
      const verified = await readAsUtf8(path)
        .then(verifyEnvelope)
        .catch((error) => warn(`${repoPath}: ${messageOf(error)}`));
      if (verified) yield { ...verified, login, path, repoPath };
    }
  }
}
