import { useState } from "preact/hooks";
import { ApiError, sendToken } from "../api/client";
import { useApi } from "../api/useApi";
import { counted } from "../lib/format";
import { Failure, Loading } from "../parts/Status";
import { shareParams } from "../shell/location";
import { Shell, type View } from "../shell/Shell";
import type { Labels } from "./answers";
import { DiffView } from "./DiffView";
import { FilterBar } from "./FilterBar";
import { FlameView } from "./FlameView";
import { OutliersView } from "./OutliersView";
import { LabelsContext, SCOPE_KEYS, usePeriod } from "./scope";
import { TopView } from "./TopView";
import { WaitsView } from "./WaitsView";
import "./fleet.css";

const VIEWS: readonly View[] = [
  { id: "outliers", title: "Outliers", component: OutliersView },
  { id: "top", title: "Top", component: TopView },
  { id: "flame", title: "Flame graph", component: FlameView },
  { id: "diff", title: "Compare", component: DiffView },
  { id: "waits", title: "Long waits", component: WaitsView },
];

// Not in the URL, so that a link can be passed on.
const TOKEN_KEY = "dwell-token";

shareParams(SCOPE_KEYS);
sendToken(sessionStorage.getItem(TOKEN_KEY) ?? "");

function SignIn({ refusal, retry }: { refusal: ApiError; retry: () => void }) {
  const [token, setToken] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    sessionStorage.setItem(TOKEN_KEY, token.trim());
    sendToken(token.trim());
    retry();
  };
  return (
    <form class="status sign-in" onSubmit={submit}>
      <h3>This server needs its token for reading</h3>
      <input
        type="password"
        aria-label="Token"
        autoFocus
        required
        pattern="\s*[!-~]+\s*"
        onInput={(event) => setToken(event.currentTarget.value)}
      />
      <button class="primary">Open</button>
      {sessionStorage.getItem(TOKEN_KEY) && <p role="alert">{refusal.message}</p>}
    </form>
  );
}

export function FleetApp() {
  const labels = useApi<Labels>(
    "labels",
    { since: usePeriod().since, limit: 1000 },
    { remember: false },
  );
  const { data, error, retry } = labels;
  if (error instanceof ApiError && [401, 403].includes(error.status)) {
    return <SignIn refusal={error} retry={retry} />;
  }
  if (error) return <Failure error={error} retry={retry} />;
  if (!data) return <Loading label="Asking the server" />;
  return (
    <LabelsContext.Provider value={data}>
      <Shell
        views={VIEWS}
        subject={counted(data.hosts, "host")}
        bar={<FilterBar refresh={retry} />}
      />
    </LabelsContext.Provider>
  );
}
