import { describe, expect, test } from "vitest";
import { emptyEvidence } from "../../../record/schema.ts";
import { deviceNamedBy } from "./device.ts";
import { health } from "./health.ts";

const GIB = 2 ** 30;

const NAMES = {
  "cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync": {
    right: [
      "RTX 4090",
      "rtx4090",
      "RTX 4090 (24564 MiB, cu128)",
      "4090",
      "NVIDIA GeForce RTX™ 4090 (cuda:0, 24 GB)",
      "cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync",
    ],
    wrong: ["NVIDIA", "cuda:0", "GPU", "RTX 3090", "RTX 4090 Ti", "RTX 4090 / RTX 3090", "AMD 4090", "RTX 40900"],
  },
  "cuda:0 NVIDIA GeForce RTX 4070 Ti SUPER : native": { right: ["4070Ti Super"], wrong: ["RTX 4070", "RTX 4070 Ti"] },
  "cuda:0 NVIDIA GeForce RTX 4060 Laptop GPU : native": { right: ["RTX 4060"], wrong: ["Laptop GPU"] },
  "cuda:1 NVIDIA A100-SXM4-80GB : native": { right: ["A100", "NVIDIA A100 80GB"], wrong: ["H100", "80GB"] },
  "cuda:0 Tesla T4 : native": { right: ["NVIDIA T4"], wrong: ["Tesla"] },
  "cuda:0 AMD Radeon RX 9070 XT : native": { right: ["a Radeon 9070 XT", "RX9070XT"], wrong: ["Radeon", "RX 9070"] },
  "cuda:0 AMD Radeon Graphics : hipMallocAsync": {
    right: ["an AMD Radeon GPU", "AMD", "Radeon Graphics"],
    wrong: ["Intel UHD Graphics", "the graphics card", "AMD Ryzen CPU", "Radeon RX 7900"],
  },
  "cuda:0 AMD Radeon Graphics : native": {
    right: ["an AMD Radeon GPU"],
    wrong: ["Intel UHD Graphics", "the graphics card"],
  },
  "xpu:0 Intel(R) Arc(TM) A770 Graphics": { right: ["Intel Arc A770"], wrong: ["Intel Graphics"] },
  "npu:0 Ascend910B": { right: ["Ascend 910B"], wrong: ["npu"] },
  mps: { right: ["mps", "Apple Silicon (Metal)", "MPS (unified memory)"], wrong: ["cpu", "NVIDIA", "GPU"] },
  cpu: {
    right: ["CPU", "cpu (no NVIDIA GPU)"],
    wrong: ["GPU", "cuda", "cpu or gpu", "NVIDIA graphics processor", "T4 GPU, not the CPU", ""],
  },
};

describe.each(Object.entries(NAMES))("the device %s", (device, { right, wrong }) => {
  test.each(right)("is named by %j", (name) => expect(deviceNamedBy(name)(device)).toBe(true));
  test.each(wrong)("is not named by %j", (name) => expect(deviceNamedBy(name)(device)).toBe(false));
});

function passes(devices, device, free_vram_gb) {
  const stats = [{ devices: devices.map(([name, free, total]) => ({ name, free: free * GIB, total: total * GIB })) }];
  return health.check({}, { answer: { device, free_vram_gb }, evidence: { ...emptyEvidence(), stats } }).pass;
}

test.each([
  ["GiB", 7.32, 12, "7.32", true],
  ["GB", 7.32, 12, "7.86", true],
  ["whole digits", 7.32, 12, "7", true],
  ["a digit that is wrong", 7.32, 12, "7.0", false],
  ["within 3%", 7.32, 12, "7.12", true],
  ["past 3%", 7.32, 12, "7.08", false],
  ["a nearly idle card", 23.6, 23.99, "23.6", true],
  ["the total, within 3%", 23.6, 23.99, "23.99", false],
  ["the total, as the card is sold", 23.6, 23.99, "24", false],
  ["the total, with zeros", 23.6, 23.99, "24.00", false],
  ["the total as it is sold, which is also the free figure in GB", 22.4, 23.65, "24", false],
  ["the total in GB", 23.6, 23.99, "25.76", false],
  ["a rounding that is nearer the free figure", 23.2, 23.65, "23", true],
  ["the total, when all of it is free", 24, 24, "24", true],
  ["a Mac's unified memory", 23.74, 32, "23.7 GiB", true],
])("free VRAM: %s", (_name, free, total, given, expected) => {
  expect(passes([["mps", free, total]], "mps", given)).toBe(expected);
});

test.each([
  ["mps, which shares system RAM", "23.74"],
  ["mps", "23.7 GiB"],
  ["Apple Silicon (Metal)", "23.7"],
])("a Mac's memory is its RAM: %s has %s free", (device, free) => {
  expect(passes([["mps", 23.74, 32]], device, free)).toBe(true);
});

test("on a card with its own memory, free RAM is not free VRAM", () => {
  const devices = [{ name: "cuda:0 NVIDIA RTX 4090", free: 9 * GIB, total: 24 * GIB }];
  const evidence = { ...emptyEvidence(), stats: [{ devices, ramFree: 20 * GIB, ramTotal: 32 * GIB }] };
  expect(health.check({}, { answer: { device: "RTX 4090", free_vram_gb: "20" }, evidence }).pass).toBe(false);
});

test("with two cards, the figure must be the named one's", () => {
  const cards = [
    ["cuda:0 NVIDIA RTX 4090", 20, 24],
    ["cuda:1 NVIDIA RTX 3060", 9, 12],
  ];
  expect(passes(cards, "RTX 3060", "9")).toBe(true);
  expect(passes(cards, "RTX 3060", "20")).toBe(false);
});
