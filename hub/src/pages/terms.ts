import { ABOUT_HORIZON } from "../../../core/report/horizon-words.ts";
import { MILESTONES } from "../../../core/tasks/finding.ts";

/** The words that a stranger cannot be expected to know, in the order of the glossary page. */
export const TERMS = {
  suite: "A set of scenarios that are played and scored together.",
  scenario:
    "One kind of task, such as rendering with exact settings. A pass scores 2, a partial result 1 and a failure 0.",
  seed: "The number from which a task's values are drawn. Models that play one seed get the very same tasks.",
  attempt: "One model playing one scenario once.",
  trial: "One attempt at each scenario of a suite, on one seed. Only complete trials are ranked.",
  tools:
    "The functions through which a model reaches ComfyUI, also called the tool surface. A model can do far better with one set than with another.",
  cohort:
    "The trials that can be compared: the same suite, tools and limits, on the same kind of server. Each cohort has a board of its own.",
  sandbox: "A built-in stand-in for ComfyUI, which checks graphs but runs no model. It is for trying a set-up.",
  "scripted baseline":
    "A fixed script that plays in place of a model. One that has the solutions shows that the tasks can be passed, and one that guesses shows what luck earns.",
  score:
    "A trial's points, averaged over the trials. On a hub it is the median of the owners' averages, so nobody's many uploads outweigh the others'.",
  interval:
    "The range that holds the model's true average with 95% confidence. It takes three trials, and narrows with more.",
  track:
    "One kind of job at growing sizes. It is played from the smallest up, and stops after two failures in a row. The sizes above are not reached, and score 0.",
  horizon: ABOUT_HORIZON,
  share:
    "How many of the things that a task asks for are right. It shows how near a failure came, and changes no score.",
  "pass^3":
    "The chance that three attempts in a row all pass. It shows whether a model can be relied on, and takes three trials.",
  milestone:
    "One condition of a pass, such as getting a job accepted. Milestones show how far a model gets when it fails.",
  turn: "One message of a task, with all that the model does about it. Most tasks have one.",
  round: "One reply of the model, with any tool calls in it.",
  nudge: "A reminder to the model to call a tool, or to give its answer.",
  quantization:
    "How few bits a model's weights are stored in. Q4 takes about half the memory of Q8, and may make more mistakes.",
  card: "The graphics memory that holds the whole loaded model, with 3 GB left for ComfyUI. A model with no measured size fits no card.",
  tier: "A label for a kind of model, such as local or hosted. It follows from the provider's address, unless whoever ran the model chose another.",
  suspect:
    "A scenario whose failures may not be the models' fault: several of them reach for the same wrong tool, or even the strongest fail it.",
  owner: "The GitHub account that sent a result, or the hub's operator.",
  provisional: "Not yet confirmed. Nobody but its first owner has reached the score on seeds of their own.",
  reproduced: "Independent owners, on different seeds, agree on the score within a tenth of the maximum.",
  disputed: "Its first two owners disagree by more than a tenth of the maximum, and no agreement has followed.",
  contested: "Its first owners agreed, but most of all its owners do not.",
  trust: "How a result reached the hub. It shows who sent it, and not that their machine was honest.",
  attested: "Sent by a GitHub workflow, for whose owner GitHub vouched. The hub scored its evidence again.",
  community: "Sent as a pull request that a maintainer merged. The hub scored its evidence again.",
  token: "Sent by the hub's operator. The hub scored its evidence again.",
  imported: "Copied from the results of the original arena. It has no evidence, so nobody could verify it.",
};
export type TermName = keyof typeof TERMS;

/** What each milestone asks. */
export const MILESTONE_MEANINGS: Record<string, string> = {
  [MILESTONES.called]: "It must make a valid call: to one of its tools, with an action that is offered.",
  [MILESTONES.read]: "It must get the facts from the server.",
  [MILESTONES.refused]: "It must try the missing checkpoint, and be refused.",
  [MILESTONES.submitted]: "The server must accept a graph.",
  [MILESTONES.finished]: "A job must run to its end before the answer.",
  [MILESTONES.right]: "The jobs must make what the task asks for.",
  [MILESTONES.answered]: "Its final answer must name the right job, or give the true facts.",
};

/** Only a folder knows why a trial is incomplete. */
export const STATE_TEXTS = {
  counted: "counted",
  repeat: "not counted: this seed had been played already",
  incomplete: "not counted: incomplete",
  chosen: "a run of chosen tasks",
  queued: "queued",
  playing: "under way",
  silent: "interrupted, or stalled: its run has gone silent",
  interrupted: "interrupted",
  failed: "unfinished",
  replayed: "unfinished, and not needed: this seed has been played in full",
};
export type TrialState = keyof typeof STATE_TEXTS;
