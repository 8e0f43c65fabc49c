/** One HTTP request, to the API server or to Prometheus. No redirect is followed. */
import http from "node:http";
import https from "node:https";
import { type ApiResponse, readResponse } from "./response.ts";

/** `timeout` is the longest silence, in milliseconds. */
export interface Request extends https.RequestOptions {
  body?: string;
}

/** Resolves when the headers have come. */
export function open(url: string, { body, ...options }: Request): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    const outgoing = (url.startsWith("https:") ? https : http).request(url, options, resolve);
    outgoing.on("error", reject);
    // Node's default agent also reports a timeout, after 5 seconds, and a query may well take longer.
    if (options.timeout) outgoing.on("timeout", () => outgoing.destroy(new Error("the request timed out")));
    outgoing.end(body);
  });
}

/** Resolves with the whole answer. Without `limitMillis`, that may take any time. */
export function send(url: string, request: Request, limitMillis?: number): Promise<ApiResponse> {
  const signal = limitMillis ? AbortSignal.timeout(limitMillis) : undefined;
  return new Promise((resolve, reject) => {
    // A proxy agent that is still connecting does not pass the abort on.
    signal?.addEventListener("abort", () => reject(new Error(`no answer within ${limitMillis} ms`)));
    open(url, { ...request, signal })
      .then(readResponse)
      .then(resolve, reject);
  });
}
