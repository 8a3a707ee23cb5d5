import type { Evidence, Graph, Input, Job, Picture, Stats } from "../../../../core/record/schema.ts";
import { cut, oneLine, plural } from "../../../../core/record/text.ts";
import { gigabytes } from "../../../../core/report/words.ts";
import { useAnchor } from "../visit.ts";
import { type Element, Facts, Joined, LeftOut, useFitting } from "./basics.tsx";
import { Folded } from "./transcript.tsx";

const MAX_FACT = 10_000;
const STATUSES = {
  success: { shade: "pass", text: "finished" },
  error: { shade: "partial", text: "failed on the server" },
  unfinished: { shade: "fail", text: "did not finish" },
};

export function sizeText({ width, height }: Picture): string {
  return `${width} x ${height}`;
}

function During({ call }: { call: number }): Element {
  const anchor = useAnchor(`call-${call + 1}`);
  if (!Number.isInteger(call)) return <>by a request of its own</>;
  return (
    <>
      in <a href={`#${anchor}`}>call {call + 1}</a>
    </>
  );
}

function inputText(value: Input): string {
  return Array.isArray(value) ? `← node ${value[0]}, output ${value[1]}` : JSON.stringify(value);
}

function graphText(graph: Graph): string {
  const lines = Object.entries(graph).flatMap(([id, { class_type, inputs }]) => [
    `${id}  ${class_type}`,
    ...Object.entries(inputs).map(([name, value]) => `     ${name}: ${inputText(value)}`),
  ]);
  return lines.join("\n");
}

function JobCard({ job, index }: { job: Job; index: number }): Element {
  const { shade, text } = STATUSES[job.status];
  const nodes = Object.keys(job.graph).length;
  const images = (type: string): string =>
    listed(
      job.images
        .filter((image) => (image.type === "output") === (type === "output"))
        .map((image) => `${image.filename} (${sizeText(image)})`),
    );
  return (
    <li>
      <h3>
        Job {index + 1} <span class={`tag ${shade}`}>{text}</span>
      </h3>
      <Facts
        of={[
          ["Id", <code>{oneLine(job.id)}</code>],
          ["Submitted", [<During call={job.call} />, job.turn ? `, in turn ${job.turn + 1}` : ""]],
          ["Saved", images("output") || "nothing"],
          ["Previewed", images("temp")],
          ["Loaded", Object.values(job.loaded).map(sizeText).join(", ")],
          ["Against the reference", job.parting && oneLine(job.parting)],
        ]}
      />
      {nodes === 0 ? (
        <small>The record had no room for its graph.</small>
      ) : (
        <Folded label={`Its graph, as the server ran it: ${plural(nodes, "node")}`} text={graphText(job.graph)} />
      )}
    </li>
  );
}

function statsText({ devices }: Stats): string {
  return devices.map(({ name, free, total }) => `${name}: ${gigabytes(free)} free of ${gigabytes(total)}`).join(", ");
}

/** Each distinct text once. */
function listed(texts: string[] = []): string {
  return oneLine(cut([...new Set(texts)].join("; "), MAX_FACT));
}

/** What the witness recorded. The verdict rests on this, and not on what a tool or the model says. */
export function ServerSaw({ evidence }: { evidence: Evidence }): Element {
  const { jobs, refusals, uploads, stats, queues, searches, checkpoints, otherModels, pictures } = evidence;
  const shownJobs = useFitting(jobs);
  const refused = useFitting(refusals).map(({ call, checkpoints: missing }) => [
    <During call={call} />,
    missing.length > 0 && `, for lack of ${listed(missing)}`,
  ]);
  const found = searches.map(
    ({ query, packs }) => `"${query}" found ${packs.map(({ id }) => id).join(", ") || "nothing"}`,
  );
  return (
    <>
      <Facts
        of={[
          ["Jobs accepted", String(jobs.length)],
          ["Graphs refused", refused.length > 0 && <Joined parts={refused} by="; " />],
          ["Uploads", listed(uploads.map((upload) => `${upload.name} (${sizeText(upload)})`))],
          ["Devices shown", listed(stats.map(statsText))],
          ["Queue shown", listed(queues.map(({ running, pending }) => `${running} running, ${pending} pending`))],
          ["Checkpoints listed", listed(checkpoints)],
          ["Other models listed", listed(otherModels)],
          ["Registry searches", listed(found)],
          ["Listings shown", listed(pictures?.listings)],
          ["Said to be missing", listed(pictures?.denied)],
          ["Routes that the arena refused", listed(evidence.refusedRoutes)],
        ]}
      />
      <ol class="jobs">
        {shownJobs.map((job, index) => (
          <JobCard job={job} index={index} />
        ))}
        <LeftOut count={jobs.length - shownJobs.length} />
      </ol>
    </>
  );
}
