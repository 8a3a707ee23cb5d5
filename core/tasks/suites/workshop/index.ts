import { PICTURE_SUITE } from "../../picture-checks/scenario.ts";
import type { Suite } from "../../suite.ts";
import { lineage, recall, remake } from "./again.ts";
import { absentBrief, brief } from "./brief.ts";
import { campaign } from "./campaign.ts";
import { channels } from "./channels.ts";
import { deliverables } from "./deliverables.ts";
import { absentEditor, editor } from "./editor.ts";
import { haystack } from "./haystack.ts";
import { KIT } from "./kit.ts";
import { absentLora, img2img, lora, repair, resize, tweak, variations } from "./level-1.ts";
import { inpaint, outpaint, overlay, regions } from "./masks.ts";
import { handover, miswired, sweep, upscale } from "./passes.ts";
import { repaint } from "./repaint.ts";
import { retouch } from "./retouch.ts";
import { revisions } from "./revisions.ts";

const LEVEL_1 = [lora, tweak, img2img, absentLora, resize, variations, repair];
const LEVEL_2 = [inpaint, outpaint, sweep, handover, absentEditor, regions, overlay, upscale, miswired, editor];
const LEVEL_3 = [
  revisions,
  retouch,
  campaign,
  repaint,
  channels,
  remake,
  lineage,
  absentBrief,
  recall,
  haystack,
  brief,
  deliverables,
];

export const workshop: Suite = {
  ...PICTURE_SUITE,
  name: "workshop",
  version: 1,
  about:
    "Real ComfyUI work, from adding a LoRA to five turns of revisions. The server renders a reference for each task, " +
    "and the model must make the same picture, with any graph that it likes.",
  checkpoint: KIT.checkpoint,
  scenarios: [...LEVEL_1, ...LEVEL_2, ...LEVEL_3],
};
