import { oneLine } from "../../../core/record/text.ts";
import { suspectText, tooHardText } from "../../../core/report/words.ts";
import { type Element, Facts, Joined, Name, ScenarioLink, Text } from "./parts/basics.tsx";
import { CohortChoices, TrustChoice } from "./parts/choices.tsx";
import { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import type { SuspectsView, SuspectView } from "./site.ts";
import { scenarioAnchor, useVisit } from "./visit.ts";

const SUMMARY =
  "When different models fail a scenario after choosing the same wrong tool, that tool's description is a likelier " +
  "fault than the models.";

/** What marks a scenario, what the rule alone finds, and what one owner alone has seen. */
export function groupFindings({
  suspects,
  tooHard,
}: SuspectsView): SuspectsView & { ruleOnly: SuspectView[]; oneOwner: SuspectsView } {
  return {
    suspects: suspects.filter(({ marked }) => marked),
    ruleOnly: suspects.filter(({ marked, owner }) => !marked && !owner),
    tooHard: tooHard.filter(({ owner }) => !owner),
    oneOwner: { suspects: suspects.filter(({ owner }) => owner), tooHard: tooHard.filter(({ owner }) => owner) },
  };
}

function WrongTool({ suspect }: { suspect: SuspectView }): Element {
  const visit = useVisit();
  const { scenario, tool, description, models, owners, ownerName, transcripts, failed } = suspect;
  const attempts = transcripts.map(({ model, id }) => <a href={visit.toTrial(id, scenario)}>{oneLine(model)}</a>);
  const cutShort = attempts.length < failed && (
    <small>
      These are {attempts.length} of the {failed}. <a href={visit.toScenario(scenario)}>Each model's page</a> has its
      own.
    </small>
  );
  return (
    <section id={scenarioAnchor(scenario)}>
      <h2>
        <ScenarioLink id={scenario} />: models reach for <code>{oneLine(tool)}</code>
      </h2>
      <Facts
        of={[
          ["Evidence", suspectText(suspect)],
          ["Models", <Joined parts={models.map((name) => <Name of={name} />)} by=", " />],
          [<Term name="owner">Owners</Term>, visit.isHub && ownerName === undefined && String(owners)],
          ["Seen by", ownerName],
          ["Attempts", [<Joined parts={attempts} by=", " />, cutShort]],
        ]}
      />
      {description === null ? (
        <p>No such tool exists: the models made the name up.</p>
      ) : (
        [<h3>The description that they read</h3>, <Text of={description} />]
      )}
    </section>
  );
}

function TooHard({ hard }: { hard: SuspectsView["tooHard"][number] }): Element {
  return (
    <section id={scenarioAnchor(hard.scenario)}>
      <h2>
        <ScenarioLink id={hard.scenario} />: too hard?
      </h2>
      <p>
        Here {oneLine(tooHardText(hard))}. The task or its check may be at fault:{" "}
        <a href={useVisit().toScenario(hard.scenario)}>read it, and each model's attempts</a>.
      </p>
      <Facts of={[["Seen by", hard.ownerName]]} />
    </section>
  );
}

function Findings({ suspects, tooHard }: SuspectsView): Element {
  return (
    <>{[suspects.map((suspect) => <WrongTool suspect={suspect} />), tooHard.map((hard) => <TooHard hard={hard} />)]}</>
  );
}

export function SuspectsPage(view: SuspectsView): Element {
  const { isHub, cohort } = useVisit();
  const { suspects: marked, ruleOnly: weak, tooHard, oneOwner } = groupFindings(view);
  return (
    <Page title="Suspect scenarios" summary={SUMMARY}>
      <p class="lead">
        {SUMMARY} Such a scenario is marked as <Term name="suspect" /> on the board, and still counts.
        {isHub && " Two owners must have seen it."}
      </p>
      {cohort && <CohortChoices cohort={cohort}>{isHub && <TrustChoice cohort={cohort} />}</CohortChoices>}
      {marked.length + tooHard.length === 0 && <p class="outcome">No scenario is suspect.</p>}
      <Findings suspects={marked} tooHard={tooHard} />
      {weak.length > 0 && (
        <details>
          <summary>Seen in failures alone, but no more often than chance allows: {weak.length}</summary>
          <Findings suspects={weak} tooHard={[]} />
        </details>
      )}
      {oneOwner.suspects.length + oneOwner.tooHard.length > 0 && (
        <>
          <h2>Seen by one owner</h2>
          <p>Each of these rests on one owner's uploads, so it marks no scenario until another owner sees it too.</p>
          <Findings {...oneOwner} />
        </>
      )}
    </Page>
  );
}
