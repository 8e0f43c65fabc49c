import type http from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";

export interface ApiResponse {
  status: number;
  body: unknown;
  retryAfterMillis?: number;
}

export async function readResponse(response: http.IncomingMessage): Promise<ApiResponse> {
  const bytes = await buffer(response);
  const content = (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
  const retryAfter = Number(response.headers["retry-after"]);
  let body: unknown;
  try {
    body = JSON.parse(content);
  } catch {
    // Where the end of the connection is what ends the answer, a dropped one looks like any other.
    if (response.statusCode === 200 && content.startsWith("{"))
      throw Object.assign(new Error("the answer was cut off"), { code: "ECONNRESET" });
    // A gateway's error page, for one. The caller sees the status and no body.
  }
  return {
    status: response.statusCode ?? 0,
    body,
    retryAfterMillis: retryAfter >= 0 ? retryAfter * 1000 : undefined,
  };
}
