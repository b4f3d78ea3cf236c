// The page that `dwell report -o` writes. src/web/report_page.cpp puts its answers within it.
import { render } from "preact";
import { answerCallsWith } from "./api/client";
import { STATE_COLOURS, STATES } from "./lib/states";
import { Swatch } from "./parts/Controls";
import { SavedContext } from "./recording/recording";
import { StateChips } from "./parts/StateChips";
import { RecordingApp } from "./recording/RecordingApp";
import { shareParams, useParams } from "./shell/location";
import { FlameView } from "./views/flame/FlameView";
import { OverviewView } from "./views/overview/OverviewView";

const { filters, answers } = JSON.parse(document.getElementById("saved")?.textContent ?? "") as {
  filters: string;
  answers: Record<string, unknown>;
};
answerCallsWith((route) => Promise.resolve(answers[route]));
// Only the flame graph can select anything without a server.
shareParams([]);

function Bar() {
  const { view } = useParams();
  return (
    <div class="bar">
      <span class="muted">A saved report{filters && " of"}</span>
      <code>{filters}</code>
      {view === "flame" ? (
        <StateChips />
      ) : (
        STATES.map((state) => (
          <span key={state} class="muted">
            <Swatch colour={STATE_COLOURS[state]} /> {state}
          </span>
        ))
      )}
    </div>
  );
}

const views = [
  { id: "overview", title: "Overview", component: OverviewView },
  { id: "flame", title: "Flame graph", component: FlameView },
];

render(
  <SavedContext.Provider value={true}>
    <RecordingApp views={views} bar={<Bar />} />
  </SavedContext.Provider>,
  document.body,
);
