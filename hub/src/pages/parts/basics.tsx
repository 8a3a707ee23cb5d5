import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Row } from "../../../../core/ranking/rows.ts";
import { cut, oneLine } from "../../../../core/record/text.ts";
import { given, type Query, useVisit } from "../visit.ts";

// JSX escapes every value, and no component takes raw HTML. Their policy lets pages run no inline script.

export type Element = JSX.Element;

// Escaping can make a text six times as long, and a Worker's memory is small. So a hub shows only so much of one text,
// and of one list. A folder's pages show all.
const MAX_TEXT = 100_000;
const MAX_LIST = 400_000;

/** The first of `items`, as many as a page has room for. */
export function useFitting<T>(items: T[]): T[] {
  if (!useVisit().isHub) return items;
  let length = 0;
  const end = items.findIndex((item) => {
    length += Math.min(MAX_TEXT, JSON.stringify(item).length);
    return length > MAX_LIST;
  });
  return end < 0 ? items : items.slice(0, end);
}

export function LeftOut({ count }: { count: number }): Element | null {
  return count > 0 ? <li class="muted">{count} more are left out here. The signed record has them.</li> : null;
}

/** Somebody's text within a line of ours. Whichever way it runs, it moves nothing around it. */
export function Name({ of }: { of: string }): Element {
  return <bdi>{oneLine(of) || "(no name)"}</bdi>;
}

export function ModelLink({ row }: { row: Pick<Row, "key" | "model"> }): Element {
  return <a href={useVisit().toModel(row.key)}>{oneLine(row.model.name) || "(no name)"}</a>;
}

export function ScenarioLink({ id }: { id: string }): Element {
  return (
    <a href={useVisit().toScenario(id)}>
      <Name of={id} />
    </a>
  );
}

export function HiddenFields({ of }: { of: Query }): Element {
  return (
    <>
      {Object.entries(given(of)).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
    </>
  );
}

/** The parts that are given, with a separator between them. */
export function Joined({ parts, by = " · " }: { parts: Child[]; by?: string }): Element {
  return <>{parts.filter(Boolean).flatMap((part, index) => (index > 0 ? [by, part] : [part]))}</>;
}

/** Labels and values, less those that are not known. */
export function Facts({ of }: { of: [Child, Child][] }): Element {
  const known = of.filter(([, value]) => value);
  return (
    <dl>
      {known.map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table({ headings, rows }: { headings: Child[]; rows: Child[][] }): Element {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([first, ...rest]) => (
            <tr>
              <th scope="row">{first}</th>
              {rest.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Text as it was written, with its lines. */
export function Text({ of }: { of: string }): Element {
  const text = useVisit().isHub ? cut(of, MAX_TEXT) : of;
  // A parser drops a line break that opens a `pre`, so the text gets one to lose.
  return <pre>{`\n${text}`}</pre>;
}

/** One click selects all of it. */
export function Snippet({ label, text }: { label: string; text: string }): Element {
  return (
    <figure>
      <figcaption>{label}</figcaption>
      <pre class="snippet">{text}</pre>
    </figure>
  );
}

export function Pager({ hasMore }: { hasMore: boolean }): Element | null {
  const visit = useVisit();
  const { page } = visit.filters;
  if (page === 1 && !hasMore) return null;
  return (
    <p class="pager">
      {page > 1 && (
        <a rel="prev" href={visit.toChoice({ page: page - 1 })}>
          Previous
        </a>
      )}
      <span>Page {page}</span>
      {hasMore && (
        <a rel="next" href={visit.toChoice({ page: page + 1 })}>
          Next
        </a>
      )}
    </p>
  );
}

/** What a list says in place of its items, on a page after its last. */
export function PastTheEnd(): Element {
  const visit = useVisit();
  return (
    <p>
      This list ends before page {visit.filters.page}. <a href={visit.toChoice({})}>Go to its first page</a>.
    </p>
  );
}

export function Search({ label }: { label: string }): Element {
  const { url, carried, filters } = useVisit();
  return (
    <form class="search" action={url.pathname} autocomplete="off">
      <HiddenFields of={{ ...carried, sort: filters.sort }} />
      <input name="q" type="search" maxlength={100} value={filters.q} placeholder={label} aria-label={label} />
      <button type="submit">Find</button>
    </form>
  );
}

export function Notice({ children }: { children: Child }): Element {
  return <p class="notice">{children}</p>;
}

export function timeText(iso: string | null): string {
  return iso ? `${iso.slice(0, 16).replace("T", " ")} UTC` : "";
}
