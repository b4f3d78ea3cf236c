import { Card, Choice, Popover } from "../../parts/Controls";
import { Empty, Failure, Loading } from "../../parts/Status";
import { useRecording, useSelection } from "../../recording/recording";
import { go, type Patch, useParams } from "../../shell/location";
import type { Rows } from "./api";
import { type Example, EXAMPLES } from "./examples";
import { type QueryAnswer, QueryCard, useQuery } from "./QueryCard";
import { NO_CHOICES, ResultChart } from "./ResultChart";
import { ResultTable } from "./ResultTable";
import { Schema } from "./Schema";
import "./sql.css";

const FORMS = [
  ["table", "Table"],
  ["chart", "Chart"],
] as const;

function show({ query, chart }: Omit<Example, "title">): void {
  go({ query, as: chart && "chart", kind: undefined, log: undefined, ...NO_CHOICES });
}

function Examples({ onChosen }: { onChosen?: () => void }) {
  const { trace } = useRecording();
  return (
    <>
      {EXAMPLES.filter((example) => trace || !example.trace).map((example) => (
        <button
          key={example.title}
          onClick={() => {
            show(example);
            onChosen?.();
          }}
        >
          {example.title}
        </button>
      ))}
    </>
  );
}

function NoRows({ answer }: { answer: QueryAnswer<Rows> }) {
  const { cancelled, error, loading, data } = answer;
  if (cancelled) return <Empty title="The query was cancelled" />;
  if (error) return <Failure error={error} />;
  if (loading) return <Loading label="Running" />;
  if (data)
    return (
      <Empty title="No rows" command={data.remedy}>
        {data.lack}
      </Empty>
    );
  return (
    <div class="status">
      <h3>Run a query, or start from an example</h3>
      <div class="examples">
        <Examples />
      </div>
    </div>
  );
}

function Result({ answer, params }: { answer: QueryAnswer<Rows>; params: Patch }) {
  const form = useParams().as === "chart" ? "chart" : "table";
  const { data, loading } = answer;
  if (!data?.rows.length) {
    return (
      <Card title="Result">
        <div class="grows no-rows">
          <NoRows answer={answer} />
        </div>
      </Card>
    );
  }
  const tools = (
    <Choice label="Show as" value={form} options={FORMS} onChange={(as) => go({ as })} />
  );
  return (
    <div class="answer" aria-busy={loading}>
      {form === "chart" ? (
        <ResultChart result={data} params={loading ? undefined : params} tools={tools} />
      ) : (
        // The order that a click on a header gave does not suit other columns.
        <ResultTable
          key={JSON.stringify(data.columns)}
          result={data}
          params={params}
          tools={tools}
        />
      )}
    </div>
  );
}

export function SqlView() {
  const { query } = useParams();
  const selection = useSelection();
  const params = { ...selection.params, query };
  const answer = useQuery<Rows>(query ? "sql" : undefined, params);
  const narrowed = Object.values(selection.params).some(Boolean);
  return (
    <div class="fill sql">
      <div class="sql-work">
        <QueryCard
          id="sql"
          query={query}
          initial={EXAMPLES[0]!.query}
          note={
            narrowed
              ? "The selection above narrows the tables; all_waits and all_samples keep every row."
              : "One SELECT, in DuckDB's SQL. Times are nanoseconds. Ctrl+Enter runs it."
          }
          tools={
            <Popover label="Examples" align="right">
              {(close) => (
                <div class="menu">
                  <Examples onChosen={close} />
                </div>
              )}
            </Popover>
          }
          answer={answer}
          onRun={(typed) => go({ query: typed, ...NO_CHOICES })}
        />
        <Result answer={answer} params={params} />
      </div>
      <Schema onShow={(text) => show({ query: text })} />
    </div>
  );
}
