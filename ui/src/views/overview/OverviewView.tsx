import { useApi } from "../../api/useApi";
import { Card } from "../../parts/Controls";
import { Await } from "../../parts/Status";
import { Table } from "../../parts/Table";
import { type Thread, useSelection } from "../../recording/recording";

export function OverviewView() {
  const answer = useApi<{ threads: Thread[] }>("threads", useSelection().params);
  const columns = [{ title: "Thread", value: (row: Thread) => row.name }];
  return (
    <div class="page">
      <Card title="Threads">
        <Await answer={answer}>
          {({ threads }) => <Table label="Threads" columns={columns} rows={threads} />}
        </Await>
      </Card>
    </div>
  );
}
