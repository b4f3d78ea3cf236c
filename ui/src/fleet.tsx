// The application of `dwell server`.
import { render } from "preact";
import { FleetApp } from "./fleet/FleetApp";

render(<FleetApp />, document.body);
