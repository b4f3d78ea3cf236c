// The two themes. Charts read their colours here, and style sheets the same ones as --NAME.
import { Store, useStore } from "../lib/store";

const LIGHT = {
  page: "#f4f5f7",
  surface: "#ffffff",
  raised: "#eef0f4",
  border: "#dadee5",
  grid: "#e9ebf0",
  text: "#1a1f29",
  muted: "#5b6474",
  accent: "#1f5fd0",
  highlight: "#1f5fd022",
  danger: "#b42318",
  warning: "#8a5a00",
  /** For labels on the colours of states. */
  ink: "#14171c",
};

export type Palette = typeof LIGHT & {
  readonly dark: boolean;
  /** For lines and points: Okabe and Ito's colours, as in src/render/plot_svg.cpp. */
  readonly series: readonly string[];
};

const DARK: typeof LIGHT = {
  page: "#101318",
  surface: "#191d24",
  raised: "#242a34",
  border: "#323a47",
  grid: "#262c36",
  text: "#e4e8ef",
  muted: "#9aa4b5",
  accent: "#7fb0ff",
  highlight: "#7fb0ff2b",
  danger: "#ff9088",
  warning: "#f0c060",
  ink: "#14171c",
};

const SERIES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DARK_SERIES = ["#56b4e9", "#f07a2a", "#1fbf91", "#cc79a7", "#f0e442", "#3d86c6", "#ffffff"];

const KEY = "dwell.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function applied(dark: boolean): Palette {
  const colours = dark ? DARK : LIGHT;
  const root = document.documentElement;
  root.dataset.theme = root.style.colorScheme = dark ? "dark" : "light";
  for (const [name, colour] of Object.entries(colours)) root.style.setProperty(`--${name}`, colour);
  return { ...colours, dark, series: dark ? DARK_SERIES : SERIES };
}

function wantsDark(): boolean {
  try {
    const chosen = localStorage.getItem(KEY);
    if (chosen) return chosen === "dark";
  } catch {
    // A browser may deny storage, above all to a page from a file.
  }
  return system.matches;
}

const palette = new Store(applied(wantsDark()));
system.addEventListener("change", () => palette.set(applied(wantsDark())));

export const usePalette = (): Palette => useStore(palette);

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const dark = !palette.value.dark;
  palette.set(applied(dark));
  try {
    if (dark === system.matches) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, dark ? "dark" : "light");
  } catch {
    // The choice then lasts until the page is closed.
  }
}
