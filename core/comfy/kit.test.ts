import { createHash } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { kitFiles } from "./kit.ts";
import { countValues } from "./safetensors.ts";

type Header = Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }>;

const CHECKPOINT = "checkpoints/arena-kit.safetensors";
const INK = "loras/arena-ink.safetensors";
const CLAY = "loras/arena-clay.safetensors";

// Other bytes are other pictures, and a server that already has the kit keeps the old ones under the same names.
const DIGESTS = {
  [CHECKPOINT]: "6720fb5c287a3415e6dd56fe100e900c231f9dd4058a4e57dea29de1e7022fae",
  [INK]: "065ad11e663563955d006fd0495163e64af8894e2ac0fd94fd9191702a065bb2",
  [CLAY]: "f3278f10ef41cfbe8e69fcbccde64c94a70d8121e990b3da7afa181e0a1d92af",
};

interface Made {
  digest: string;
  header: Header;
  dataStart: number;
  dataLength: number;
}

const made = new Map<string, Made>();
const fileAt = (path: string): Made => made.get(path) as Made;

beforeAll(() => {
  for (const { path, make } of kitFiles()) {
    const bytes = make();
    const dataStart = 8 + Number(bytes.readBigUInt64LE());
    const header: Header = JSON.parse(bytes.toString("utf8", 8, dataStart));
    const digest = createHash("sha256").update(bytes).digest("hex");
    made.set(path, { digest, header, dataStart, dataLength: bytes.length - dataStart });
  }
});

function layersOf(lora: string): string[] {
  const names = Object.keys(fileAt(lora).header);
  return [...new Set(names.map((name) => name.replace(/\.lora_(up|down)\.weight$/, "")))];
}

test("the kit is a checkpoint and two LoRAs", () => {
  expect([...made.keys()]).toEqual([CHECKPOINT, INK, CLAY]);
});

describe.each(Object.entries(DIGESTS))("%s", (path, digest) => {
  test("has its pinned bytes", () => {
    expect(fileAt(path).digest).toBe(digest);
  });

  test("starts its data on a multiple of 8 bytes", () => {
    expect(fileAt(path).dataStart % 8).toBe(0);
  });

  test("is filled by half-precision tensors, end to end", () => {
    let end = 0;
    for (const { dtype, shape, data_offsets } of Object.values(fileAt(path).header)) {
      const start = end;
      end += 2 * countValues(shape);
      expect({ dtype, data_offsets }).toEqual({ dtype: "F16", data_offsets: [start, end] });
    }
    expect(end).toBe(fileAt(path).dataLength);
  });
});

test.each([
  ["SD3", "model.diffusion_model.joint_blocks.0.context_block.attn.qkv.weight"],
  ["TAESD", "first_stage_model.taesd_decoder.1.weight"],
  ["CLIP-L", "text_encoders.clip_l.transformer.text_model.final_layer_norm.weight"],
])("the checkpoint has the tensor by which ComfyUI recognises %s", (_, name) => {
  expect(Object.keys(fileAt(CHECKPOINT).header)).toContain(name);
});

test.each([INK, CLAY])("%s fits layers of the diffusion model, and patches nothing else", (lora) => {
  const { header } = fileAt(lora);
  expect(layersOf(lora)).not.toEqual([]);
  for (const layer of layersOf(lora)) {
    const [outputs, rank] = header[`${layer}.lora_up.weight`]?.shape ?? [];
    const [, inputs] = fileAt(CHECKPOINT).header[`model.${layer}.weight`]?.shape ?? [];
    expect(fileAt(CHECKPOINT).header[`model.${layer}.bias`]?.shape).toEqual([outputs]);
    expect(header[`${layer}.lora_down.weight`]?.shape).toEqual([rank, inputs]);
  }
});

test("the LoRAs share no layer, so the order in which they are stacked cannot matter", () => {
  expect(layersOf(INK).filter((layer) => layersOf(CLAY).includes(layer))).toEqual([]);
});
