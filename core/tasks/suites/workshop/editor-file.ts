// A workflow as ComfyUI's editor saves it: values by their place in a list, and links in a table of their own.

export const MUTED = 2;
export const BYPASSED = 4;

export interface EditorNode {
  type: string;
  /** By an input's name: the node and the output that feed it. */
  inputs?: Record<string, [id: number, slot: number]>;
  outputs?: string[];
  widgets?: unknown[];
  mode?: number;
}

type EditorLink = [id: number, from: number, slot: number, to: number, input: number, type: string];

export function editorFile(byId: Record<number, EditorNode>): string {
  const entries = Object.entries(byId).map(([id, made]) => ({ id: Number(id), ...made }));
  const links: EditorLink[] = [];
  const inputsOf = ({ id, inputs = {} }: (typeof entries)[0]): object[] =>
    Object.entries(inputs).map(([name, [from, slot]], index) => {
      const type = byId[from]?.outputs?.[slot] ?? "*";
      const link = links.push([links.length + 1, from, slot, id, index, type]);
      return { name, type, link };
    });
  const inputs = entries.map(inputsOf);
  const nodes = entries.map(({ id, type, mode = 0, outputs = [], widgets = [] }, index) => {
    const linksFrom = (slot: number): number[] =>
      links.filter((link) => link[1] === id && link[2] === slot).map(([link]) => link);
    return {
      id,
      type,
      pos: [350 * (index % 4), 300 * Math.floor(index / 4)],
      size: [320, 260],
      flags: {},
      order: index,
      mode,
      inputs: inputs[index],
      outputs: outputs.map((name, slot) => ({ name, type: name, links: linksFrom(slot) })),
      properties: {},
      widgets_values: widgets,
    };
  });
  const head = `"last_node_id":${Math.max(...entries.map(({ id }) => id))},"last_link_id":${links.length}`;
  return `{${head},"nodes":[\n${nodes.map((made) => JSON.stringify(made)).join(",\n")}\n],"links":${JSON.stringify(links)},"version":0.4}`;
}
