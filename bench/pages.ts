import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { RunRecord } from "../core/record/schema.ts";
import { openDatabase } from "../hub/src/node.ts";
import { appOn, signTrial, upload } from "./hub.ts";
import { cpuMs, note } from "./measure.ts";
import { inScratch, oracleRecords } from "./synthetic.ts";

/** What a board page costs, with a few rows and with a whole page of them. */
export async function board(): Promise<void> {
  const [record] = await oracleRecords(1);
  await inScratch(async (folder) => {
    const client = await openDatabase(join(folder, "hub.db"));
    const app = appOn(client);
    const visit = async (instance = app): Promise<string> => (await instance.request("/")).text();
    let stored = 0;
    for (const rows of [20, 200]) {
      for (; stored < rows; stored++) await upload(app, await signTrial(record as RunRecord, stored));
      const html = await visit();
      note(`${rows} rows: ${Buffer.byteLength(html)} bytes, ${gzipSync(html).length} gzipped`);
      note(`${await cpuMs(101, () => visit(appOn(client)))} ms of CPU cold, ${await cpuMs(101, visit)} warm`);
    }
    client.close();
  });
}
