import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { type Verified, verifyEnvelope } from "../../ranking/verify.ts";
import { messageOf } from "../../record/errors.ts";
import { pathsIn, readAsUtf8, type Warn } from "../../store/results/files.ts";
import { SUBMISSIONS_FOLDER } from "../pull-request.ts";

export interface Merged extends Verified {
  login: string;
  /** In the repository, with forward slashes. */
  path: string;
}

/** The signed records in submissions/, one at a time. The current folder is a checkout of the base branch. */
export async function* mergedSubmissions(warn: Warn): AsyncGenerator<Merged> {
  for (const folder of await pathsIn(SUBMISSIONS_FOLDER, "")) {
    const login = basename(folder);
    for (const file of (await stat(folder)).isDirectory() ? await pathsIn(folder) : []) {
      const path = `${SUBMISSIONS_FOLDER}/${login}/${basename(file)}`;
      const verified = await readAsUtf8(path)
        .then(verifyEnvelope)
        .catch((error) => warn(`${path}: ${messageOf(error)}`));
      if (verified) yield { ...verified, login, path };
    }
  }
}
