/** Requests to the API server. Whoever holds an `ApiClient` can only read; `operate/writer.ts` adds the writes. */
import type http from "node:http";
import type https from "node:https";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { codeOf, ExternalError, InputError, messageOf } from "../../model/errors.ts";
import { withoutSecrets } from "../../model/text.ts";
import { isRecord, valueAt } from "../objects.ts";
import { readTextFile } from "../text-file.ts";
import type { Target } from "./kubeconfig.ts";
import { type Credential, logIn } from "./login.ts";
import { proxyFromEnv } from "./proxy.ts";
import { open, send } from "./request.ts";
import { type ApiResponse, readResponse } from "./response.ts";

export interface ClientOptions {
  as?: string;
  asGroups?: string[];
  /** For each request. Without it, only silence ends one. */
  requestTimeoutMillis?: number;
  env: NodeJS.ProcessEnv;
}

export type { ApiResponse };

export interface Write {
  method: "POST" | "PATCH" | "DELETE";
  body?: object;
  contentType?: string;
}

const MAX_ATTEMPTS = 5;
const FIRST_BACKOFF_MILLIS = 250;
const MAX_BACKOFF_MILLIS = 30_000;
const SILENCE_MILLIS = 65_000;
/** Longer than any watch that we ask for. */
const WATCH_SILENCE_MILLIS = 11 * 60_000;
const RETRIED_STATUSES = new Set([429, 500, 502, 503, 504]);
const RETRIED_CODES = new Set(["ECONNRESET", "EPIPE", "ERR_STREAM_PREMATURE_CLOSE", "Z_BUF_ERROR"]);

export class ApiClient {
  #request: https.RequestOptions | undefined;

  constructor(
    readonly target: Target,
    private readonly options: ClientOptions,
  ) {}

  /** The server's address without any user name or password in it. */
  get address(): string {
    return new URL(this.target.server).origin;
  }

  /** Retries a dropped connection, and these statuses. Any status but 401 is the caller's to judge. */
  get(path: string, retried = RETRIED_STATUSES): Promise<ApiResponse> {
    return this.exchange(path, undefined, retried);
  }

  /**
   * The events of a watch, until the server ends it or the signal aborts. A refusal comes as an ERROR event,
   * like the 410 that the server sends within the stream. A lost connection is an `ExternalError`.
   */
  async *stream(path: string, signal?: AbortSignal): AsyncGenerator<unknown> {
    // Each watch logs in afresh, since it may outlast the last token.
    const request = await this.#authenticate();
    const headers = { ...request.headers, "Accept-Encoding": "identity" };
    let response: http.IncomingMessage | undefined;
    try {
      response = await open(this.target.server + path, {
        ...request,
        headers,
        signal,
        timeout: WATCH_SILENCE_MILLIS,
      });
      if (response.statusCode === 200) {
        for await (const line of createInterface({ input: response })) yield eventIn(line);
      } else {
        const { status, body } = withoutCredential(await readResponse(response), request);
        yield { type: "ERROR", object: { code: status, message: valueAt(body, "message") } };
      }
    } catch (error) {
      if (!signal?.aborted) throw this.#unreachable(error);
    } finally {
      response?.destroy();
    }
  }

  /** A write is sent once, since a lost answer does not tell whether it took effect. */
  protected async exchange(path: string, write?: Write, retried = RETRIED_STATUSES): Promise<ApiResponse> {
    const maxAttempts = write ? 1 : MAX_ATTEMPTS;
    let mayLogInAgain = this.#request !== undefined;
    for (let attempt = 1; ; attempt++) {
      this.#request ??= await this.#authenticate();
      const response = await this.#send(path, this.#request, write).catch((error: unknown) => {
        if (attempt < maxAttempts && RETRIED_CODES.has(codeOf(error) ?? "")) return undefined;
        throw this.#unreachable(error);
      });
      if (response?.status === 401) {
        if (!mayLogInAgain)
          throw new ExternalError(
            `${this.address} rejected the credentials (401). Log in again, or check --context.`,
          );
        // A token can expire in the middle of a long read.
        mayLogInAgain = false;
        this.#request = undefined;
      } else if (response && (attempt >= maxAttempts || !retried.has(response.status))) {
        return response;
      } else {
        const backoffMillis = response?.retryAfterMillis ?? FIRST_BACKOFF_MILLIS * 2 ** (attempt - 1);
        await sleep(Math.min(MAX_BACKOFF_MILLIS, backoffMillis));
      }
    }
  }

  async #authenticate(): Promise<https.RequestOptions> {
    const { server, cluster, user } = this.target;
    const { env, as = user.as, asGroups = user["as-groups"] } = this.options;
    const login: Credential = user.exec && !user.token ? await logIn(user.exec, this.target, env) : {};
    const base64 = (pem: string | undefined): string | undefined =>
      pem && Buffer.from(pem).toString("base64");

    const config = new KubeConfig();
    config.loadFromClusterAndUser(
      {
        name: "cluster",
        server,
        caFile: cluster["certificate-authority"],
        caData: cluster["certificate-authority-data"],
        tlsServerName: cluster["tls-server-name"],
        // The library wants this set for plain HTTP, which `kubectl proxy` serves.
        skipTLSVerify: cluster["insecure-skip-tls-verify"] === true || server.startsWith("http:"),
        proxyUrl: cluster["proxy-url"] ?? proxyFromEnv(new URL(server), env),
      },
      {
        name: "user",
        token: login.token ?? (user.tokenFile ? (await readTextFile(user.tokenFile)).trim() : user.token),
        certFile: user["client-certificate"],
        keyFile: user["client-key"],
        certData: base64(login.clientCertificateData) ?? user["client-certificate-data"],
        keyData: base64(login.clientKeyData) ?? user["client-key-data"],
        username: user.username,
        password: user.password,
        authProvider: user["auth-provider"],
      },
    );
    const request: https.RequestOptions = {
      headers: {
        Accept: "application/json",
        "Accept-Encoding": "gzip",
        "User-Agent": "kubectl-nodemix",
        ...(as && { "Impersonate-User": as }),
        ...(asGroups.length > 0 && { "Impersonate-Group": asGroups }),
      },
    };
    await config.applyToHTTPSOptions(request).catch((error: unknown) => {
      throw new InputError(
        `The kubeconfig's credentials for ${this.address} cannot be used: ${messageOf(error)}.`,
      );
    });
    return request;
  }

  async #send(path: string, request: https.RequestOptions, write: Write | undefined): Promise<ApiResponse> {
    const { requestTimeoutMillis } = this.options;
    const body = write?.body && JSON.stringify(write.body);
    const headers = {
      ...request.headers,
      ...(body && {
        "Content-Type": write.contentType ?? "application/json",
        "Content-Length": Buffer.byteLength(body),
      }),
    };
    const timeout = requestTimeoutMillis ?? SILENCE_MILLIS;
    const outgoing = { ...request, method: write?.method, headers, timeout, body };
    return withoutCredential(await send(this.target.server + path, outgoing, requestTimeoutMillis), request);
  }

  #unreachable(error: unknown): ExternalError {
    const cause = messageOf(error) || codeOf(error);
    return new ExternalError(
      `Cannot reach the cluster at ${this.address}: ${cause}. Check the context, network and proxy, or read manifests with -f.`,
    );
  }
}

/** A gateway's refusal may repeat the header that it refuses. */
function withoutCredential(response: ApiResponse, { headers }: https.RequestOptions): ApiResponse {
  const { body } = response;
  if (!isRecord(body) || typeof body.message !== "string") return response;
  const credential = String(valueAt(headers, "Authorization") ?? "").replace(/^\w+ /, "");
  return { ...response, body: { ...body, message: withoutSecrets(body.message, [credential]) } };
}

/** Sets the query for a list's next page. False after the last. */
export function turnPage(client: ApiClient, query: URLSearchParams, body: unknown): boolean {
  const token = String(valueAt(body, "metadata", "continue") ?? "");
  if (token === query.get("continue"))
    throw new ExternalError(
      `${client.address} sent the same page of a list again. Check any proxy or cache in front of the cluster.`,
    );
  if (token) query.set("continue", token);
  return token !== "";
}

function eventIn(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    // The parser's message would quote the object, which may be a pod with its environment.
    throw new Error("a watch sent something other than JSON");
  }
}

export function describeFailure({ status, body }: ApiResponse): string {
  return `${status}: ${valueAt(body, "message") ?? "not a Kubernetes answer"}`;
}
