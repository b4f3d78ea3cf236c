// The URL's fragment holds the whole view, so Back, reload and links work, also in a saved page.
import { Store, useStore } from "../lib/store";

export type Params = Readonly<Record<string, string | undefined>>;
/** Undefined, false and "" remove a parameter. True is written as 1. */
export type Patch = Readonly<Record<string, string | number | boolean | undefined>>;

const parse = (): Params => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const params = new Store(parse());
let shared: readonly string[] = [];
let unwritten: number | undefined;

// Following a link within the page fires this too.
addEventListener("popstate", () => {
  clearTimeout(unwritten);
  unwritten = undefined;
  params.set(parse());
});
addEventListener("click", flush, { capture: true });

export function encodeParams(patch: Patch): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(patch)) {
    if (value === undefined || value === false || value === "") continue;
    search.set(key, value === true ? "1" : String(value));
  }
  return search.toString().replaceAll("%2C", ",");
}

function flush(): void {
  if (unwritten === undefined) return;
  clearTimeout(unwritten);
  unwritten = undefined;
  history.replaceState(null, "", `#${encodeParams(params.value)}`);
}

const merged = (patch: Patch): string => encodeParams({ ...params.value, ...patch });

/** Names the parameters that stay when the view changes: the selection. */
export function shareParams(keys: readonly string[]): void {
  shared = keys;
}

export const currentParams = (): Params => params.value;
export const useParams = (): Params => useStore(params);

export function numberParam(text: string | undefined): number | undefined {
  return text && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** Changes some parameters, as a step that Back undoes. */
export function go(patch: Patch): void {
  const next = merged(patch);
  if (next === merged({})) return;
  flush();
  history.pushState(null, "", `#${next}`);
  params.set(parse());
}

/** The same without a step, for typing, zooming and panning. It may be called on every frame. */
export function amend(patch: Patch): void {
  params.set(Object.fromEntries(new URLSearchParams(merged(patch))));
  // Browsers refuse more than a few changes of the history a second.
  unwritten ??= setTimeout(flush, 350);
}

/** The address of another view. The selection stays, and this view's own parameters go. */
export function href(view: string, patch: Patch = {}): string {
  const kept = Object.fromEntries(shared.map((key) => [key, params.value[key]]));
  return `#${encodeParams({ view, ...kept, ...patch })}`;
}

/** Follows an address from href(). */
export function follow(address: string): void {
  flush();
  history.pushState(null, "", address);
  params.set(parse());
}
