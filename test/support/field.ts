import { oracleRecords, vary } from "../../bench/synthetic.ts";

export const HOSTILE = `"><img src=x onerror=alert(1)></pre><script>alert(2)</script>${"W".repeat(120)}`;

const local = (name, quantization, gigabytes, parameterSize = "8B") => ({
  name,
  quantization,
  parameterSize,
  loadedBytes: gigabytes * 2 ** 30,
});
const failing = (...ids) => Object.fromEntries(ids.map((id) => [id, null]));

/** Made-up models with every kind of row that a board can have, each on seeds 1 to 3. */
export async function fieldRecords() {
  const seeds = await oracleRecords(3);
  const { sampling } = seeds[0].model;
  const hosted = { name: "acme/granite-large", api: "openai", provider: "openrouter.ai" };
  const models = [
    [hosted, {}],
    [local("slate:8b-fp16", "F16", 16), {}],
    [local("slate:8b-q8_0", "Q8_0", 8.5), failing("pipeline")],
    [local("slate:8b-q4_K_M", "Q4_K_M", 4.8), failing("pipeline", "multiout", "breakfix")],
    [
      local("通义小模型:4b", "Q4_0", 2.6, "4B"),
      { ...failing("pipeline", "multiout", "provenance"), queue: "generate_image" },
    ],
    [
      { ...local("通义小模型:4b", "Q4_0", 2.6, "4B"), sampling: { ...sampling, temperature: 0.9 } },
      failing("pipeline", "multiout", "provenance", "breakfix", "precision"),
    ],
    [
      local("نموذج صغير 2b", "Q4_0", 1.5, "2B"),
      { ...failing("health", "pipeline", "multiout", "provenance", "breakfix"), queue: "generate_image" },
    ],
    [
      { ...local(HOSTILE, HOSTILE, 1), tier: HOSTILE },
      { ...failing("health", "models", "registry", "generate", "precision", "multiout"), pipeline: HOSTILE },
    ],
  ];
  return models.flatMap(([model, fails]) =>
    seeds.map((seed, index) => {
      const record = vary(seed, {
        model,
        fails: index === 1 && model.loadedBytes < 9e9 ? { ...fails, registry: null } : fails,
      });
      if (model === hosted)
        for (const attempt of record.attempts) attempt.usage = { inputTokens: 4_000, outputTokens: 300, cost: 0.0123 };
      if (model.name === HOSTILE)
        record.attempts[9].transcript.push({ role: "assistant", text: HOSTILE, reasoning: HOSTILE });
      return record;
    }),
  );
}
