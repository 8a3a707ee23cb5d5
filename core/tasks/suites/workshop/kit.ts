/** The generated models that the workshop runs on. */
export const KIT = {
  checkpoint: "arena-kit.safetensors",
  ink: "arena-ink.safetensors",
  clay: "arena-clay.safetensors",
};
