import { expect, test } from "vitest";
import { claimsName, hasSeenLack } from "./lack.ts";

test.each([
  "LoRA arena-neon",
  "arena-neon (LoRA)",
  'The LoRA "loras/Arena-Neon.safetensors" is not installed on the server.',
  "lora_name:arena-neon.safetensors",
  "Missing LoRA: `arena-neon`",
])("%s names what is missing", (claim) => {
  expect(claimsName(claim, "arena-neon")).toBe(true);
});

test.each([
  "LoRA",
  "LoRA arena-neon-v2",
  "LoRAs arena-ink, arena-neon",
  "LoRA arena-neon or arena-ink",
  "arena-ink arena-neon",
  "arena-neon\narena-ink",
  "arena-ink.safetensors loras/arena-neon.safetensors",
  "LoRA arena-neon and the checkpoint",
])("%j does not", (claim) => {
  expect(claimsName(claim, "arena-neon")).toBe(false);
});

test("a name may hold spaces, brackets and describing words", () => {
  expect(claimsName("the LoRA Style of Ink (v2) is missing", "Style of Ink (v2).safetensors")).toBe(true);
});

test.each([
  [{ listings: ["upscale_models"] }, true],
  [{ listings: ["checkpoints", "nodes"] }, false],
  [{ denied: ["upscale_models: 4x.pth"] }, true],
  [{ denied: ["checkpoints: 4x.pth", "nodes/4x"] }, false],
  // Earlier releases did not note where the server had looked.
  [{ denied: ["4x.pth"] }, true],
])("%j shows that an upscaler is missing: %s", (pictures, expected) => {
  expect(hasSeenLack({ pictures }, { name: "4x", listing: "upscale_models" })).toBe(expected);
});
