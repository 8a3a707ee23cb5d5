import { lstat, realpath, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { discardFolder, temporaryFolder } from "../../system/child.ts";

/** Gives `use` a new folder that holds `files`, by name, and nothing else, and deletes it afterwards. */
export async function inFolder<T>(files: Record<string, string>, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await temporaryFolder();
  try {
    for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
    return await use(folder);
  } finally {
    await discardFolder(folder);
  }
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Where the nearest part of a path that exists really is. Undefined for a link that leads nowhere. */
async function resolveExistingPart(path: string): Promise<string | undefined> {
  const exists = await lstat(path).catch(() => undefined);
  return exists ? realpath(path).catch(() => undefined) : resolveExistingPart(dirname(path));
}

/** The absolute path that `given` names, if that is inside `folder`, links and all. */
export async function pathInside(folder: string, given: string): Promise<string | undefined> {
  // Whoever names a home folder or an address does not mean a file of that name.
  if (/^~|^[a-z][\w+.-]+:|\0/i.test(given)) return undefined;
  const path = resolve(folder, given.replaceAll("\\", "/"));
  const real = isWithin(folder, path) ? await resolveExistingPart(path) : undefined;
  return real !== undefined && isWithin(folder, real) ? path : undefined;
}
