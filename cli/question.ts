import { createInterface } from "node:readline/promises";

export async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return /^y/i.test(await terminal.question(`${question} [y/N] `).finally(() => terminal.close()));
}
