// The application of `dwell ui`.
import { render } from "preact";
import { RecordingApp } from "./recording/RecordingApp";
import { VIEWS } from "./views";

render(<RecordingApp views={VIEWS} />, document.body);
