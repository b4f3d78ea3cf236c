import { faded } from "../../chart/painter";
import { STATE_COLOURS, type State } from "../../lib/states";
import type { Palette } from "../../shell/theme";

// Tints that no state has, so a call is never taken for one. Its label tells which it is.
const TINTS = ["#b9a7e6", "#c9b8a4", "#a9b7cf", "#d3b1d8", "#b4c4b0", "#9fa3dd"];
const OPERATIONS: Record<string, string> = { read: STATE_COLOURS.iowait, write: "#bbcc33" };
export const CALL_COLOUR = "#b9a7e6";
export const FAILED_COLOUR = "#e8707e";
export const OTHER_TASK_COLOUR = "#a8adb7";

function tintOf(name: string): string {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return TINTS[hash % TINTS.length] ?? CALL_COLOUR;
}

/** Most threads mostly sleep. At full strength that would drown what they do. */
export const stateColour = (state: State, palette: Palette): string =>
  state === "sleeping" ? (palette.dark ? "#25394a" : "#d9f0fc") : STATE_COLOURS[state];

/** Undefined for what is left blank. Of states, those that are not `selected` are pale. */
export function colourOf(
  family: string,
  shade: string,
  name: string | undefined,
  palette: Palette,
  selected: readonly string[],
): string | undefined {
  switch (family) {
    case "states":
    case "samples": {
      const colour = stateColour(shade as State, palette);
      return selected.length === 0 || selected.includes(shade) ? colour : faded(colour, 0.22);
    }
    case "turns":
      if (shade === "idle") return undefined;
      return shade === "thread" ? STATE_COLOURS.running : OTHER_TASK_COLOUR;
    case "requests":
      return OPERATIONS[shade] ?? OTHER_TASK_COLOUR;
    case "calls":
    case "irqs":
      if (shade === "failed") return FAILED_COLOUR;
      return name === undefined ? CALL_COLOUR : tintOf(name);
    default:
      return palette.accent;
  }
}
