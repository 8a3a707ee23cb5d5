const MAX_NEAREST = 4;
const MIN_LIKENESS = 0.35;

/** What to use in place of the classes that a model is likely to reach for. The first match counts. */
const ADVICE: [RegExp, string][] = [
  [/^Painter$/, "Make a mask with SolidMask and MaskComposite, or load one with LoadImageMask."],
  [/^(Load|Save)Latent$/, "Keep the latent within one graph, or save the picture and use LoadImage and VAEEncode."],
  [/^(Checkpoint|Diffusers|ImageOnlyCheckpoint)Loader$/, "Use CheckpointLoaderSimple."],
  [/^Save|Save$|Saver$/, "Save pictures with SaveImage."],
  [/^Preview|^ImageCompare$/, "Show a picture with PreviewImage, or a mask with MaskPreview."],
  [/^LoadImage|^Webcam/, "Load one picture at a time with LoadImage."],
  [/^(ImageGrid|ImageMergeTileList)$/, "Lay pictures out with ImageStitch or ImageCompositeMasked."],
  [/^(ImageCompositor|AddLayer)$/, "Use ImageCompositeMasked or PorterDuffImageComposite."],
  [/^(RandomCropImages|CropByBBoxes|ImageCropToMask|SplitImageToTileList)$/, "Crop with ImageCrop or ImageCropV2."],
  [/^(Rebatch|MergeImageLists$|CreateList$)/, "Use ImageBatch and ImageFromBatch, or LatentBatch and LatentFromBatch."],
  [
    /^Comfy(Math|Number|Not|And|Or)|^(ResolutionSelector|ColorToRGBInt)$/,
    "Work the value out, and give it as a plain value.",
  ],
  [/^(Regex|String)/, "Write the text out, or use StringConcatenate."],
  [/^Empty.*Latent/, "Use EmptyLatentImage."],
  [/^Sampler(DPMAdaptative|LCMUpscale)$/, "Use KSamplerSelect."],
  [
    /^(Reroute|PrimitiveNode|Note|MarkdownNote)$/,
    "It exists only in the editor: leave it out, and give its link or value directly.",
  ],
];

function splitLetterPairs(name: string): Set<string> {
  const letters = name.toLowerCase().replace(/[^a-z0-9]/g, "");
  return new Set([...letters].slice(1).map((_, index) => letters.slice(index, index + 2)));
}

/** The allowed names that share the most pairs of letters with `name`. */
function nearest(name: string, allowed: string[]): string[] {
  const wanted = splitLetterPairs(name);
  const likenessOf = (other: string): number => {
    const pairs = [...splitLetterPairs(other)];
    return (2 * pairs.filter((pair) => wanted.has(pair)).length) / (pairs.length + wanted.size);
  };
  return allowed
    .map((other) => ({ other, likeness: likenessOf(other) }))
    .filter(({ other, likeness }) => other !== name && likeness >= MIN_LIKENESS)
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, MAX_NEAREST)
    .map(({ other }) => other);
}

/** A sentence on what to use in place of a class. `onServer` narrows names to those that the server has. */
export async function suggestReplacement(
  name: string,
  allowed: string[],
  onServer: (names: string[]) => Promise<string[]>,
): Promise<string> {
  const specific = ADVICE.find(([pattern]) => pattern.test(name));
  if (specific) return specific[1];
  const names = await onServer(nearest(name, allowed));
  return names.length > 0
    ? `The nearest classes that may run: ${names.join(", ")}.`
    : "Use ComfyUI's core image nodes.";
}
