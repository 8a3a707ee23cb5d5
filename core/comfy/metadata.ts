import {
  detectFormat,
  type PictureFormat,
  type PicturePart,
  PNG_TEXTS,
  readPngText,
  SCAN,
  TRAILER,
} from "./picture-parts.ts";
import { blankSoundMetadata, isSoundFile } from "./sound-file.ts";
import { blankVideoMetadata } from "./video-file.ts";

// A file's metadata may hold the workflow that made it, API keys and all. Of EXIF and XMP only the orientation stays,
// each in the form that it had, since ComfyUI's loaders turn a picture by it and differ in which forms they read.

/** What a picture's pixels, colours, animation and print size are read from. */
const KEPT = new Set([
  ..."IHDR PLTE IDAT IEND tRNS acTL fcTL fdAT gAMA cHRM sRGB iCCP cICP mDCV cLLI sBIT bKGD hIST sPLT".split(" "),
  ..."pHYs oFFs sCAL sTER tIME vpAg caNv orNT iDOT CgBI VP8X VP8L ALPH ANIM ANMF ICCP".split(" "),
  "VP8 ",
  SCAN,
]);
/** A JPEG's segments, less comments and applications' own. Of those, JFIF's and Adobe's say how colours are coded. */
const KEPT_SEGMENT = /^([cd].|e0|ee)$/;
const EXIF_HEAD = "Exif\0\0";
const XMP_HEAD = "http://ns.adobe.com/xap/1.0/\0";
const ORIENTATION_TAG = 0x112;
/** A TIFF header and one directory, which has one entry: the orientation, at byte 19. */
const BARE_EXIF = Buffer.from("4d4d002a00000008000101120003000000010001000000000000", "hex");

/** Undefined where the picture is not turned, or its EXIF cannot be read. */
function readOrientation(tiff: Buffer): number | undefined {
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.byteLength);
  const isLittle = tiff.toString("latin1", 0, 2) === "II";
  try {
    const directory = view.getUint32(4, isLittle);
    for (let index = 0; index < view.getUint16(directory, isLittle); index++) {
      const entry = directory + 2 + 12 * index;
      if (view.getUint16(entry, isLittle) !== ORIENTATION_TAG) continue;
      const isLong = view.getUint16(entry + 2, isLittle) === 4;
      const value = isLong ? view.getUint32(entry + 8, isLittle) : view.getUint16(entry + 8, isLittle);
      return value > 1 && value <= 8 ? value : undefined;
    }
  } catch {}
  return undefined;
}

function reduceExif(exif: Buffer): Buffer | undefined {
  const head = exif.toString("latin1", 0, EXIF_HEAD.length) === EXIF_HEAD ? EXIF_HEAD : "";
  const tiff = exif.subarray(head.length);
  // There is no room for more than one number.
  if (tiff.length <= BARE_EXIF.length) return exif;
  const orientation = readOrientation(tiff);
  if (!orientation) return undefined;
  return Buffer.concat([Buffer.from(head), BARE_EXIF.with(19, orientation)]);
}

function reduceXmp(head: string, xmp: Buffer): Buffer | undefined {
  const [, orientation] = xmp.toString("latin1").match(/tiff:Orientation(?:="|>)([2-8])/) ?? [];
  if (!orientation) return undefined;
  return Buffer.from(
    `${head}<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">` +
      `<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="${orientation}"/></rdf:RDF></x:xmpmeta>`,
  );
}

function reducePngText(format: PictureFormat, part: PicturePart): Buffer | undefined {
  const { keyword, text } = readPngText(part);
  const xmp = keyword === "XML:com.adobe.xmp" && reduceXmp(`${keyword}\0\0\0\0\0`, text);
  if (xmp) return format.wrap("iTXt", xmp);
  if (keyword !== "Raw profile type exif") return undefined;
  // ImageMagick and GIMP write EXIF as three lines of heading, and then hex.
  const exif = reduceExif(Buffer.from(text.toString("latin1").split("\n").slice(3).join(""), "hex"));
  const heading = `${keyword}\0\nexif\n${String(exif?.length).padStart(8)}\n`;
  return exif && format.wrap("tEXt", Buffer.from(`${heading}${exif.toString("hex")}\n`));
}

/** What stays of a part, if anything does. */
function reducePart(format: PictureFormat, part: PicturePart): Buffer | undefined {
  const { type, body, whole } = part;
  const startsWith = (head: string): boolean => body.toString("latin1", 0, head.length) === head;
  const wrap = (reduced: Buffer | undefined): Buffer | undefined => reduced && format.wrap(type, reduced);
  if (KEPT.has(type) || KEPT_SEGMENT.test(type) || (type === "e2" && startsWith("ICC_PROFILE"))) return whole;
  if (type === TRAILER) return body.every((byte) => byte === 0 || byte === 0xff) ? whole : undefined;
  if (type === "eXIf" || type === "EXIF" || (type === "e1" && startsWith(EXIF_HEAD))) return wrap(reduceExif(body));
  if (type === "XMP ") return wrap(reduceXmp("", body));
  if (type === "e1" && startsWith(XMP_HEAD)) return wrap(reduceXmp(XMP_HEAD, body));
  return PNG_TEXTS.includes(type) ? reducePngText(format, part) : undefined;
}

function spellPart(part: PicturePart): Buffer {
  if (!PNG_TEXTS.includes(part.type)) return part.body;
  const { keyword, text } = readPngText(part);
  return Buffer.concat([Buffer.from(`${keyword} `), text]);
}

function blankMetadata(bytes: Buffer): { bytes: Buffer; removed: Buffer[] } {
  return isSoundFile(bytes) ? blankSoundMetadata(bytes) : blankVideoMetadata(bytes);
}

/** A picture, a video or a sound without its metadata. A file that has none is given back as it is. */
export function removeMetadata(bytes: Buffer): Buffer {
  const format = detectFormat(bytes);
  if (!format) return blankMetadata(bytes).bytes;
  const parts = [...format.split(bytes)].map((part) => ({ whole: part.whole, kept: reducePart(format, part) }));
  if (parts.every(({ whole, kept }) => kept?.equals(whole))) return bytes;
  return format.join(
    parts.flatMap(({ kept }) => kept ?? []),
    bytes,
  );
}

/** The texts of such a file's metadata, good enough to look for a word in. */
export function* readMetadata(bytes: Buffer): Generator<string> {
  // Without its zeros, the UTF-16 of an EXIF comment reads as ASCII.
  const decode = (text: Buffer): string => `${text} ${text.toString().replaceAll("\0", "")}`;
  const format = detectFormat(bytes);
  if (!format) return yield* blankMetadata(bytes).removed.map(decode);
  for (const part of format.split(bytes)) if (reducePart(format, part) !== part.whole) yield decode(spellPart(part));
}
