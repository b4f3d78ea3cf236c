import type { ComponentChildren } from "preact";
import { useApi } from "../api/useApi";
import { Await } from "../parts/Status";
import { shareParams } from "../shell/location";
import { Shell, type View } from "../shell/Shell";
import { type Recording, RecordingContext, SELECTION_KEYS } from "./recording";
import { SelectionBar } from "./SelectionBar";

shareParams(SELECTION_KEYS);

/** The shell around the views of one recording. */
export function RecordingApp(props: { views: readonly View[]; bar?: ComponentChildren }) {
  return (
    <Await answer={useApi<Recording>("recording")} label="Opening the recording">
      {(recording) => (
        <RecordingContext.Provider value={recording}>
          <Shell views={props.views} subject={recording.path} bar={props.bar ?? <SelectionBar />} />
        </RecordingContext.Provider>
      )}
    </Await>
  );
}
