import { deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { JPEG, MP4, png, pngWith, WEBM, WEBP } from "../../test/support/folders.ts";
import { readMetadata, removeMetadata } from "./metadata.ts";
import { pictureOfFile } from "./picture-file.ts";
import { JPEG_FORMAT, WEBP_FORMAT } from "./picture-parts.ts";

const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const jpegWith = (marker, ...parts) =>
  bytesOf(JPEG.subarray(0, 20), JPEG_FORMAT.wrap(marker, bytesOf(...parts)), JPEG.subarray(20));
function webpWith(flags, ...chunks) {
  const header = WEBP_FORMAT.wrap("VP8X", Buffer.of(flags, 0, 0, 0, 23, 0, 0, 15, 0, 0));
  const more = chunks.map(([type, body]) => WEBP_FORMAT.wrap(type, Buffer.from(body)));
  return WEBP_FORMAT.join([header, WEBP.subarray(12), ...more], WEBP);
}
/** Little-endian, with a text before the orientation. */
const exif = (orientation) =>
  bytesOf(
    Buffer.from(`49492a000800000002000f01020007000000260000001201030001000000${orientation}00000000000000`, "hex"),
    "SECRET\0",
  );
const TURNED = Buffer.from("4d4d002a00000008000101120003000000010006000000000000", "hex");
const XMP = "http://ns.adobe.com/xap/1.0/\0";

const HIDDEN = [
  ["a PNG's text", pngWith("tEXt", "prompt\0SECRET"), png(1)],
  ["a PNG's compressed text", pngWith("zTXt", "prompt\0\0", deflateSync("SECRET")), png(1)],
  ["a PNG's international text", pngWith("iTXt", "prompt\0\x01\0\0\0", deflateSync("SECRET")), png(1)],
  ["an animated PNG's own chunk", pngWith("comf", "prompt\0SECRET"), png(1)],
  ["a PNG's EXIF", pngWith("eXIf", exif("01")), png(1)],
  ["a turned PNG's EXIF", pngWith("eXIf", exif("06")), pngWith("eXIf", TURNED)],
  ["what follows a PNG", bytesOf(png(1), "SECRET"), png(1)],
  ["a JPEG's comment", jpegWith("fe", "SECRET"), JPEG],
  ["a JPEG's comment after its pixels", bytesOf(JPEG.subarray(0, -2), [255, 254, 0, 8], "SECRET", [255, 217]), JPEG],
  ["a JPEG's XMP", jpegWith("e1", XMP, "SECRET"), JPEG],
  [
    "a JPEG's EXIF in UTF-16",
    jpegWith("e1", "Exif\0\0", exif("01").subarray(0, -7), Buffer.from("SECRET", "utf16le")),
    JPEG,
  ],
  ["a turned JPEG's EXIF", jpegWith("e1", "Exif\0\0", exif("06")), jpegWith("e1", "Exif\0\0", TURNED)],
  ["what follows a JPEG", bytesOf(JPEG, "SECRET"), JPEG],
  ["a WebP's EXIF and XMP", webpWith(12, ["EXIF", exif("01")], ["XMP ", "SECRET!"]), webpWith(0)],
  ["a turned WebP's EXIF", webpWith(8, ["EXIF", exif("06")]), webpWith(8, ["EXIF", TURNED])],
];

test.each(HIDDEN)("%s is found, and taken out", (_name, file, bare) => {
  expect([...readMetadata(file)].join()).toContain("SECRET");
  expect(removeMetadata(file)).toEqual(bare);
  expect(removeMetadata(bare)).toBe(bare);
});

test("a colour profile and padding are no metadata", () => {
  for (const file of [jpegWith("e2", "ICC_PROFILE\0x"), pngWith("gAMA", [0, 0, 0, 1]), bytesOf(JPEG, [0, 0])])
    expect(removeMetadata(file)).toBe(file);
});

test.each([
  [jpegWith("e1", XMP, '<a tiff:Orientation="6">SECRET</a>'), 'tiff:Orientation="6"'],
  [pngWith("tEXt", "Raw profile type exif\0\nexif\n45\n", exif("06").toString("hex")), `${TURNED.toString("hex")}\n`],
])("an orientation stays in the form that it had (%#)", (file, kept) => {
  const text = removeMetadata(file).toString("latin1");
  expect(text).toContain(kept);
  expect(text).not.toMatch(/SECRET|534543524554/);
});

test.each([
  ["an MP4", MP4],
  ["a WebM", WEBM],
])("%s loses its metadata, and keeps its frames in place", (_name, file) => {
  const bare = removeMetadata(file);
  expect([...readMetadata(file)].join()).toContain("SECRET");
  expect(bare.includes("SECRET")).toBe(false);
  expect(bare.length).toBe(file.length);
  expect(pictureOfFile(bare)).toMatchObject({ width: 24, height: 16, frames: 3 });
});

test.each([
  ["a WAV", (text, type) => `RIFF\0\0\0\0WAVE${type ?? "LIST"}\x06\0\0\0${text}data\x02\0\0\0ab`, "JUNK"],
  ["a FLAC", (text, type) => `fLaC\0\0\0\x01a${type ?? "\x84"}\0\0\x06${text}ab`, "\x81"],
  ["an MP3", (text) => `ID3\x04\0\0\0\0\0\x06${text}\xff\xfbab`],
])("%s has padding in place of its metadata", (_name, write, padding) => {
  const file = Buffer.from(write("SECRET"), "latin1");
  expect(removeMetadata(file).toString("latin1")).toBe(write("\0".repeat(6), padding));
  expect(pictureOfFile(file)).toMatchObject({ width: 0, height: 0 });
});

test("a damaged file is no picture, or loses its metadata once and for all", async () => {
  const files = [MP4, WEBM, ...HIDDEN.map(([, file]) => file)];
  const survives = fc.property(
    fc.constantFrom(...files),
    fc.nat(),
    fc.nat(255),
    fc.boolean(),
    (file, at, byte, isCut) => {
      const damaged = Buffer.from(isCut ? file.subarray(0, at % file.length) : file.with(at % file.length, byte));
      const bare = pictureOfFile(damaged) && removeMetadata(damaged);
      if (bare) expect(removeMetadata(bare).equals(bare)).toBe(true);
    },
  );
  await fc.assert(survives, { seed: 1, numRuns: 300 });
});
