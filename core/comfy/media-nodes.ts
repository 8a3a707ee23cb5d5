// The core classes that read or write files. The witness keeps each to the attempt's own folder.

/** Each saves a batch of frames as one file. */
export const CLIP_SAVERS = ["SaveVideo", "SaveWEBM", "SaveAnimatedWEBP", "SaveAnimatedPNG"];
/** Their `filename_prefix` says where they write. */
export const SAVERS = ["SaveImage", "SaveImageAdvanced", ...CLIP_SAVERS];
/** They write to the server's temp folder, under names of their own. */
export const PREVIEWERS = ["PreviewImage", "MaskPreview"];

/** Each loader, and its input that names a file. */
export const FILE_INPUTS = new Map([
  ["LoadImage", "image"],
  ["LoadImageMask", "image"],
  ["LoadImageOutput", "image"],
  ["LoadVideo", "file"],
  ["LoadAudio", "audio"],
]);
