import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { RunRecord } from "../core/record/schema.ts";
import { openDatabase } from "../hub/src/node.ts";
import { appOn, upload } from "./hub.ts";
import { cpuMs, note } from "./measure.ts";
import { envelopeOf, inScratch, oracleRecords, vary } from "./synthetic.ts";

/** What a board page costs, with a few rows and with a whole page of them. */
export async function board(): Promise<void> {
  const [record] = await oracleRecords(1);
  await inScratch(async (folder) => {
    const client = await openDatabase(join(folder, "hub.db"));
    let stored = 0;
    for (const rows of [20, 200]) {
      const app = appOn(client);
      for (; stored < rows; stored++) {
        const model = { name: `model-${stored}`, quantization: "Q4_0", loadedBytes: 2e9 + ((stored * 37) % 100) * 1e8 };
        await upload(
          app,
          await envelopeOf(vary(record as RunRecord, { model, fails: stored % 2 ? { pipeline: null } : {} })),
        );
      }
      const visit = async (instance = app): Promise<string> => (await instance.request("/")).text();
      const html = await visit();
      const [cold, warm] = [await cpuMs(101, () => visit(appOn(client))), await cpuMs(101, visit)];
      note(
        `${rows} rows: ${Buffer.byteLength(html)} bytes, ${gzipSync(html).length} gzipped; ${cold} ms of CPU cold, ${warm} warm`,
      );
    }
    client.close();
  });
}
