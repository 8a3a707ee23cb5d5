import type { Child } from "hono/jsx";
import type { Row } from "../../../../core/ranking/rows.ts";
import { groupBy } from "../../../../core/ranking/stats.ts";
import { TRUST_LEVELS } from "../../../../core/ranking/tally.ts";
import type { Cohort } from "../../../../core/ranking/trial.ts";
import { figure, oneLine } from "../../../../core/record/text.ts";
import { suiteName, toolsName, variantNames } from "../../../../core/report/cohort-names.ts";
import type { BoardView } from "../site.ts";
import { link, useVisit } from "../visit.ts";
import { type Element, HiddenFields } from "./basics.tsx";
import { Term } from "./term.tsx";

// Every choice is a link. A form's fields outlive Back, and would then disagree with the board under them.

export const CARDS_GB = [6, 8, 12, 16, 24];
const MAX_TIERS = 6;
const MAX_COHORTS = 6;
const MAX_LETTERS = 40;

interface Option {
  text: string;
  href: string;
  isChosen: boolean;
}

function Choice({ label, options, children }: { label: Child; options: Option[]; children?: Child }): Element {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        {options.map(({ text, href, isChosen }) => (
          <a href={href} aria-current={isChosen ? "true" : undefined}>
            {oneLine(text)}
          </a>
        ))}
        {children}
      </dd>
    </div>
  );
}

/** Anybody's upload can bring a name, and with it a message. Its end stays, where a version is. */
function short(option: Option): Option {
  const letters = [...option.text];
  if (letters.length <= MAX_LETTERS) return option;
  return { ...option, text: [...letters.slice(0, MAX_LETTERS / 2), "…", ...letters.slice(-MAX_LETTERS / 2)].join("") };
}

/** A hub's cohorts come with the most owners first, so one owner's many are those that are left to the list of all. */
function CohortChoice({ label, options, hasMore }: { label: Child; options: Option[]; hasMore?: boolean }): Element {
  const visit = useVisit();
  const shown = options.filter(({ isChosen }, index) => !visit.isHub || isChosen || index < MAX_COHORTS);
  return (
    <Choice label={label} options={shown}>
      {(hasMore || shown.length < options.length) && <a href="/cohorts">more…</a>}
    </Choice>
  );
}

/** The suite, the tools and, where those leave several cohorts, what tells them apart. Then any `children`. */
export function CohortChoices({ cohort, children }: { cohort: Cohort; children?: Child }): Element {
  const visit = useVisit();
  const { front } = visit;
  const all = front.cohorts.some(({ key }) => key === cohort.key) ? front.cohorts : [...front.cohorts, cohort];
  const optionsBy = (among: Cohort[], nameOf: (item: Cohort) => string): Option[] =>
    groupBy(among, nameOf).map((group) => {
      // A step keeps as much of the present choice as it can.
      const likeness = (item: Cohort): number =>
        4 * Number(item.key === cohort.key) +
        2 * Number(item.kind === cohort.kind) +
        Number(toolsName(item) === toolsName(cohort));
      const [{ key }] = group.sort((a, b) => likeness(b) - likeness(a));
      // Another board has other models, which this one's filters may all leave out.
      const isChosen = key === cohort.key;
      const href = isChosen ? visit.toChoice({}) : link(visit.url.pathname, { cohort: key });
      return { text: nameOf(group[0]), href, isChosen };
    });
  const ofSuite = all.filter((item) => suiteName(item) === suiteName(cohort));
  const withTools = ofSuite.filter((item) => toolsName(item) === toolsName(cohort));
  const variants = variantNames(withTools);
  return (
    <dl class="choices">
      <CohortChoice
        label={<Term name="suite">Suite</Term>}
        options={optionsBy(all, suiteName).map(short)}
        hasMore={front.hasMoreCohorts}
      />
      <CohortChoice label={<Term name="tools">Tools</Term>} options={optionsBy(ofSuite, toolsName).map(short)} />
      {withTools.length > 1 && (
        <CohortChoice
          label={<Term name="cohort">Cohort</Term>}
          options={optionsBy(withTools, ({ key }) => variants.get(key) ?? key)}
        />
      )}
      {children}
    </dl>
  );
}

function CardChoice(): Element {
  const visit = useVisit();
  const { vram, q, sort } = visit.filters;
  const sizes = [...new Set(vram ? [...CARDS_GB, vram] : CARDS_GB)].sort((a, b) => a - b);
  const options = [undefined, ...sizes].map((size) => ({
    text: size ? `${figure(size, 2)} GB` : "any",
    href: visit.toChoice({ vram: size }),
    isChosen: size === vram,
  }));
  return (
    <Choice label={<Term name="card">My card</Term>} options={options}>
      <form action={visit.url.pathname} autocomplete="off">
        <HiddenFields of={{ ...visit.carried, q, sort, vram: undefined }} />
        <input
          name="vram"
          type="number"
          min="1"
          max="1024"
          step="any"
          placeholder="other"
          aria-label="My card, in GB"
        />
        <button type="submit">Show</button>
      </form>
    </Choice>
  );
}

/** An address is trimmed, and cannot hold half a character. */
function isAddressable(tier: string): boolean {
  return tier !== "" && tier === tier.trim() && tier.isWellFormed();
}

function TierChoice({ rows }: { rows: Row[] }): Element {
  const visit = useVisit();
  const chosen = visit.filters.tier?.toLowerCase();
  const present = [...new Set(rows.map(({ model }) => model.tier.toLowerCase()))]
    .filter(isAddressable)
    .slice(0, MAX_TIERS);
  const tiers = [...new Set(chosen ? [...present, chosen] : present)].sort();
  const options = [undefined, ...tiers].map((tier) => ({
    text: tier ?? "any",
    href: visit.toChoice({ tier }),
    isChosen: tier === chosen,
  }));
  return <Choice label={<Term name="tier">Tier</Term>} options={options.map(short)} />;
}

/** Each level is a switch, so several can be on. */
export function TrustChoice({ cohort }: { cohort: Cohort }): Element {
  const visit = useVisit();
  const chosen = visit.filters.trust ?? [];
  const canOccur = (level: string): boolean => (level === "imported") === (cohort.kind === "imported");
  const levels = TRUST_LEVELS.filter((level) => canOccur(level) || chosen.includes(level));
  const options = levels.map((level) => {
    const isChosen = chosen.includes(level);
    const toggled = isChosen ? chosen.filter((other) => other !== level) : [...chosen, level].sort();
    return { text: level, href: visit.toChoice({ trust: toggled.join() }), isChosen };
  });
  const any = { text: "any", href: visit.toChoice({ trust: undefined }), isChosen: chosen.length === 0 };
  return <Choice label={<Term name="trust">Trust</Term>} options={[any, ...options]} />;
}

/** By size and by cost only where some row has one. */
export function SortChoice({ best }: BoardView): Element | null {
  const visit = useVisit();
  const { sort = "score" } = visit.filters;
  const isKnown = {
    score: true,
    size: best.some(({ loadedBytes }) => loadedBytes),
    cost: best.some(({ cost }) => cost),
  };
  const options = Object.entries(isKnown)
    .filter(([text, known]) => known || text === sort)
    .map(([text]) => ({ text, href: visit.toChoice({ sort: text }), isChosen: text === sort }));
  if (options.length < 2) return null;
  return (
    <dl class="choices">
      <Choice label="Sort by" options={options} />
    </dl>
  );
}

/** All the choices of a board. A phone shows what is chosen, and opens the rest on a touch. */
export function BoardChoices({ cohort, best }: BoardView): Element {
  const { isHub, filters } = useVisit();
  const { vram, tier, trust } = filters;
  const card = vram ? `${figure(vram, 2)} GB card` : "any card";
  const chosen = [suiteName(cohort), toolsName(cohort), card, tier, trust?.join(", ")];
  return (
    <details class="filters">
      <summary>{oneLine(chosen.filter(Boolean).join(" · "))}</summary>
      <CohortChoices cohort={cohort}>
        <CardChoice />
        <TierChoice rows={best} />
        {isHub && <TrustChoice cohort={cohort} />}
      </CohortChoices>
    </details>
  );
}
