/** GET requests to price sources: through a proxy or a mirror, with time-outs and retries. */
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { pipeline, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { HttpsProxyAgent } from "hpagent";
import { codeOf, ExternalError, InputError, messageOf } from "../../model/errors.ts";
import { proxyFromEnv } from "../../read/cluster/proxy.ts";

export interface DownloadOptions {
  /** A mirror that serves each vendor's own paths. No other host is contacted then. */
  sourceUrl?: string;
  /** How long a server may stay silent. 0 is no limit. */
  timeoutMillis?: number;
  attempts?: number;
  firstBackoffMillis?: number;
  /** For the proxy settings. */
  env?: NodeJS.ProcessEnv;
  onProgress?: (progress: DownloadProgress) => void;
}

export interface DownloadProgress {
  /** What is being fetched or waited for, in words. */
  activity: string;
  bytes: number;
  totalBytes?: number;
}

export interface Feed {
  /** Such as "spot prices". */
  name: string;
  /** The vendor's address, also where a mirror serves it. */
  url: string;
}

const RETRIED_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const CUT_OFF_CODES = new Set(["ECONNRESET", "EPIPE", "ERR_STREAM_PREMATURE_CLOSE", "Z_BUF_ERROR"]);
const MAX_REDIRECTS = 5;
const MAX_RETRY_AFTER_MILLIS = 120_000;
const SILENCE_MILLIS = 30_000;
/** A server that trickles is never silent, so a whole text gets this many times the time-out. */
const TIMEOUTS_PER_TEXT = 10;
const MAX_TEXT_BYTES = 128 * 2 ** 20;

/** A failure that another attempt may not have. */
class Passing extends Error {
  constructor(
    message: string,
    readonly retryAfterMillis = 0,
  ) {
    super(message);
  }
}

export class Downloader {
  readonly mirror: URL | undefined;

  constructor(private readonly options: DownloadOptions = {}) {
    this.mirror = options.sourceUrl ? mirrorAt(options.sourceUrl) : undefined;
  }

  /** What `parse` throws is reported as the feed's fault. */
  text<T>(feed: Feed, parse: (text: string) => T): Promise<T> {
    return this.stream(feed, async (body) => {
      const limitMillis = TIMEOUTS_PER_TEXT * (this.options.timeoutMillis ?? SILENCE_MILLIS);
      const deadline = limitMillis > 0 ? Date.now() + limitMillis : Number.POSITIVE_INFINITY;
      const chunks: Buffer[] = [];
      let bytes = 0;
      for await (const chunk of body) {
        bytes += chunk.length;
        if (bytes > MAX_TEXT_BYTES) throw new Error("the answer is far larger than any price list");
        if (Date.now() > deadline) throw new Error(`no whole answer within ${limitMillis / 1000} s`);
        chunks.push(chunk);
      }
      if (bytes === 0) throw new Error("the answer is empty");
      return parse(new TextDecoder().decode(Buffer.concat(chunks)));
    });
  }

  /** `read` is called anew for each attempt. */
  async stream<T>(feed: Feed, read: (body: Readable) => Promise<T>): Promise<T> {
    const { attempts = 4, firstBackoffMillis = 500, onProgress } = this.options;
    const url = this.#addressOf(feed);
    for (let attempt = 1; ; attempt++) {
      let response: http.IncomingMessage | undefined;
      try {
        onProgress?.({ activity: feed.name, bytes: 0 });
        response = await this.#open(url);
        return await read(await decompressed(this.#counted(response, feed)));
      } catch (caught) {
        const error = CUT_OFF_CODES.has(codeOf(caught) ?? "")
          ? new Passing("the answer was cut off")
          : caught;
        if (error instanceof InputError) throw error;
        if (!(error instanceof Passing) || attempt >= attempts) {
          const tries = attempt > 1 ? ` (${attempt} attempts)` : "";
          const cause = messageOf(error) || codeOf(error);
          throw new ExternalError(`${feed.name} at ${url.origin}${url.pathname}: ${cause}${tries}`);
        }
        const waitMillis = Math.max(error.retryAfterMillis, firstBackoffMillis * 2 ** (attempt - 1));
        const activity = `${feed.name}: ${error.message}; again in ${Math.ceil(waitMillis / 1000)} s`;
        onProgress?.({ activity, bytes: 0 });
        await sleep(waitMillis);
      } finally {
        response?.destroy();
      }
    }
  }

  #addressOf(feed: Feed): URL {
    const own = new URL(feed.url);
    if (!this.mirror) return own;
    const url = new URL(this.mirror);
    // A mirror may have pointed a next-page link at itself already.
    url.pathname = (own.origin === url.origin ? "" : url.pathname.replace(/\/+$/, "")) + own.pathname;
    url.search = own.search;
    return url;
  }

  async #open(url: URL, redirects = 0): Promise<http.IncomingMessage> {
    const response = await this.#send(url);
    const { statusCode: status = 0, headers } = response;
    if (status === 200) return response;
    response.destroy();
    if (REDIRECTS.has(status) && headers.location) {
      const next = new URL(headers.location, url);
      if (redirects >= MAX_REDIRECTS) throw new Error("it redirects without end");
      if (this.mirror && next.hostname !== url.hostname)
        throw new Error(`it redirects away from the mirror, to ${next.host}`);
      if (next.protocol !== "https:" && next.protocol !== url.protocol)
        throw new Error(`it redirects to an insecure address at ${next.host}`);
      return this.#open(next, redirects + 1);
    }
    const problem = `HTTP ${status} ${http.STATUS_CODES[status] ?? ""}`.trim();
    if (!RETRIED_STATUSES.has(status)) throw new Error(problem);
    const waitMillis = retryAfterMillis(headers["retry-after"]);
    throw waitMillis > MAX_RETRY_AFTER_MILLIS
      ? new Error(`${problem}, with a request to wait ${Math.ceil(waitMillis / 60_000)} minutes`)
      : new Passing(problem, waitMillis);
  }

  async #send(url: URL): Promise<http.IncomingMessage> {
    const { timeoutMillis: timeout = SILENCE_MILLIS, env = process.env } = this.options;
    const headers = { "Accept-Encoding": "gzip", "User-Agent": "kubectl-nodemix" };
    const request = requestTo(url, proxyFromEnv(url, env), { headers, timeout });
    const silence = new Passing(`no answer for ${timeout / 1000} s`);
    let response: http.IncomingMessage | undefined;
    request.on("timeout", () => (response ?? request).destroy(silence));
    // Once there is a response, its reader hears of errors.
    request.on("error", () => {});
    [response] = (await once(request, "response")) as [http.IncomingMessage];
    return response;
  }

  async *#counted(response: http.IncomingMessage, { name: activity }: Feed): AsyncGenerator<Buffer> {
    const totalBytes = Number(response.headers["content-length"]) || undefined;
    let bytes = 0;
    for await (const chunk of response) {
      bytes += chunk.length;
      this.options.onProgress?.({ activity, bytes, totalBytes });
      yield chunk;
    }
  }
}

function mirrorAt(address: string): URL {
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return new URL(address);
  throw new InputError(
    "--source-url (or NODEMIX_SOURCE_URL, or sourceUrl in the project file) must be an http:// or https:// address.",
  );
}

function requestTo(url: URL, proxy: string | undefined, options: http.RequestOptions): http.ClientRequest {
  const clientOf = ({ protocol }: URL): typeof http | typeof https => (protocol === "https:" ? https : http);
  if (!proxy) return clientOf(url).get(url, { ...options, agent: false });
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
    throw new Error("the proxy in the environment is not an http:// or https:// address");
  if (url.protocol === "https:")
    return https.get(url, { ...options, agent: new HttpsProxyAgent({ proxy, timeout: options.timeout }) });

  // Proxies seldom tunnel plain HTTP. They take the whole address as the path.
  const via = new URL(proxy);
  const login = (header: string, { username, password }: URL): http.OutgoingHttpHeaders =>
    username
      ? { [header]: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64")}` }
      : {};
  return clientOf(via).get(new URL(via.origin), {
    ...options,
    agent: false,
    path: url.origin + url.pathname + url.search,
    headers: {
      ...options.headers,
      ...login("Proxy-Authorization", via),
      ...login("Authorization", url),
      Host: url.host,
    },
  });
}

/** Goes by the first bytes, since a mirror of AWS's feeds keeps the compressed body and loses the header. */
async function decompressed(chunks: AsyncGenerator<Buffer>): Promise<Readable> {
  const { value: first = Buffer.alloc(0) } = await chunks.next();
  async function* whole(): AsyncGenerator<Buffer> {
    yield first;
    yield* chunks;
  }
  const body = Readable.from(whole(), { objectMode: false });
  return first[0] === 0x1f ? pipeline(body, createGunzip(), () => {}) : body;
}

/** The header holds seconds or a date. */
function retryAfterMillis(header = ""): number {
  return (/^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}
