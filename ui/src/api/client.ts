// Calls to the JSON API. A saved report answers them from within the page instead.
import { encodeParams, type Patch } from "../shell/location";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly remedy = "",
    readonly status = 0,
  ) {
    super(message);
  }
}

export interface CallOptions {
  signal?: AbortSignal;
}

type Transport = (route: string, params: Patch, options: CallOptions) => Promise<unknown>;

// Servers refuse long addresses, and a query or a list of threads can be long.
const LONGEST_QUERY = 2000;

let bearer = "";

/** For a fleet's server. That of `dwell ui` has its token in the page's path. */
export function sendToken(token: string): void {
  bearer = token;
}

/** The response of api/ROUTE, if it is a success. */
export async function request(route: string, params: Patch, { signal }: CallOptions = {}) {
  const query = encodeParams(params);
  const long = query.length > LONGEST_QUERY;
  const response = await fetch(long || !query ? `api/${route}` : `api/${route}?${query}`, {
    method: long ? "POST" : "GET",
    body: long ? query : undefined,
    headers: bearer ? { Authorization: `Bearer ${bearer}` } : {},
    signal,
  }).catch((error: unknown) => {
    if (signal?.aborted) throw error;
    throw new ApiError("dwell does not answer", "Check that it still runs, and your tunnel too.");
  });
  if (response.ok) return response;
  const failure = (await response.json().catch(() => ({}))) as { error?: string; remedy?: string };
  throw new ApiError(failure.error ?? `HTTP ${response.status}`, failure.remedy, response.status);
}

const overHttp: Transport = async (route, params, options) =>
  (await (await request(route, params, options)).json()) as unknown;

let transport: Transport = overHttp;

export function answerCallsWith(other: Transport): void {
  transport = other;
}

/** Calls api/ROUTE. Throws ApiError, or the signal's reason. */
export function call<T>(route: string, params: Patch = {}, options: CallOptions = {}): Promise<T> {
  return transport(route, params, options) as Promise<T>;
}
