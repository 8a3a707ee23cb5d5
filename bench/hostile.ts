import { figure } from "../core/record/text.ts";
import { ATTACKS, type Attack, EXAMPLES } from "./hostile/attacks.ts";
import { ConfinedVerifier } from "./hostile/confined.ts";
import { fuzzed } from "./hostile/fuzz.ts";
import { ordinaryUpload } from "./hostile/records.ts";
import { byTurns, judge, note } from "./measure.ts";
import { inScratch } from "./synthetic.ts";

const SEEDS = Number(process.env.HOSTILE_SEEDS ?? 400);
const WORST_SEEDS = 5;
const ROUNDS = 3;
/** A hub has 128 MB, and needs some of it for the rest of its work. */
const HEAP_MB = 96;
const SMALLER_HEAPS_MB = [32, 48, 64, 80];

/** The seeds that take longest for their size. An upload also has a cost that does not grow with it. */
async function worstSeeds(verifier: ConfinedVerifier): Promise<number[]> {
  const BASE_BYTES = 300_000;
  const ends = new Map<string, number>();
  const costs: { seed: number; cost: number }[] = [];
  for (let seed = 0; seed < SEEDS; seed++) {
    const envelope = await fuzzed(seed)(1);
    const { end, detail, ms } = await verifier.verify(envelope);
    ends.set(end, (ends.get(end) ?? 0) + 1);
    if (end === "crash") note(`seed ${seed}: ${detail}`);
    else costs.push({ seed, cost: ms / (BASE_BYTES + envelope.length) });
  }
  const tally = [...ends].map(([end, count]) => `${count} ${end}`).join(", ");
  judge(`crashes in ${SEEDS} seeds with a ${HEAP_MB} MB heap`, ends.get("crash") ?? 0, { atMost: 0 }, tally);
  const worstFirst = costs.sort((a, b) => b.cost - a.cost);
  return worstFirst.slice(0, WORST_SEEDS).map(({ seed }) => seed);
}

async function leastHeapMb(envelope: string, smaller: Map<number, ConfinedVerifier>): Promise<number> {
  for (const [heapMb, verifier] of smaller) if ((await verifier.verify(envelope)).end !== "crash") return heapMb;
  return HEAP_MB;
}

async function measure(
  name: string,
  attack: Attack,
  verifier: ConfinedVerifier,
  smaller: Map<number, ConfinedVerifier>,
): Promise<void> {
  const timeOf = (envelope: string) => async () => (await verifier.verify(envelope)).ms;
  const [whole, half] = [await attack(1), await attack(0.5)];
  const { end } = await verifier.verify(whole);
  const [ms, ordinaryMs] = await byTurns(ROUNDS, timeOf(whole), timeOf(await ordinaryUpload(whole.length)));
  const [wholeMs, halfMs] = await byTurns(ROUNDS, timeOf(whole), timeOf(half));
  const heapMb = await leastHeapMb(whole, smaller);
  const detail = `${figure(whole.length / 1e6, 2)} MB, ${figure(ms, 0)} ms, ${end}, within a heap of ${heapMb} MB`;
  judge(`${name}, in ordinary uploads of its size`, ms / ordinaryMs, { atMost: name in EXAMPLES ? 3 : 8 }, detail);
  // Linear work doubles, or somewhat more as the heap fills, and a product of two sizes grows fourfold.
  judge("  when its sizes double", wholeMs / halfMs, { atMost: 3.5 });
}

/** What an upload that is made to be expensive costs a hub. */
export async function hostile(): Promise<void> {
  await inScratch(async (folder) => {
    const verifier = new ConfinedVerifier({ heapMb: HEAP_MB, folder });
    const smaller = new Map(SMALLER_HEAPS_MB.map((heapMb) => [heapMb, new ConfinedVerifier({ heapMb, folder })]));
    try {
      const seeds = (await worstSeeds(verifier)).map((seed) => [`seed ${seed}`, fuzzed(seed)] as const);
      const ordinary = ["an ordinary upload", (scale: number) => ordinaryUpload(scale * 4.9e6)] as const;
      for (const [name, attack] of [ordinary, ...Object.entries(ATTACKS), ...seeds])
        await measure(name, attack, verifier, smaller);
    } finally {
      for (const each of [verifier, ...smaller.values()]) each.close();
    }
  });
}
