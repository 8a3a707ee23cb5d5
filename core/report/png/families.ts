/**
 * The PNG's fonts, in the order in which they are tried. Each is a package of this scope, in which a font is cut into
 * small files, and `unicode.json` says which characters each file has.
 */
export const FONT_SCOPE = "@fontsource-variable";
export const EMOJI_FAMILY = "noto-emoji";
export const FAMILIES = [
  "inter",
  "noto-sans-arabic",
  "noto-sans-hebrew",
  "noto-sans-thai",
  "noto-sans-devanagari",
  "noto-sans-sc",
  "noto-sans-jp",
  "noto-sans-tc",
  "noto-sans-kr",
  EMOJI_FAMILY,
];

/** Reads a file by its path within the scope. Each runtime has its own way. */
export type ReadFontFile = (path: string) => Promise<Uint8Array>;

export function indexPath(family: string): string {
  return `${family}/unicode.json`;
}

/** The index writes a numbered subset in brackets. */
export function subsetPath(family: string, subset: string): string {
  return `${family}/files/${family}-${subset.replace(/[[\]]/g, "")}-wght-normal.woff2`;
}
