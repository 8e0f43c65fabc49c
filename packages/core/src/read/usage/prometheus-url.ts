/** A Prometheus with an address of its own. Redirects are not followed, so credentials go nowhere else. */
import querystring from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { codeOf, ExternalError, InputError, messageOf } from "../../model/errors.ts";
import { withoutSecrets } from "../../model/text.ts";
import { proxyFromEnv } from "../cluster/proxy.ts";
import { send } from "../cluster/request.ts";
import { type Endpoint, RETRIED_STATUSES } from "./prometheus-api.ts";

export interface UrlOptions {
  url: string;
  token?: string;
  /** Each as `Name: value`. */
  headers?: string[];
  env?: NodeJS.ProcessEnv;
}

const FIRST_ANSWER_MILLIS = 15_000;
const ANSWER_MILLIS = 65_000;
const BACKOFFS_MILLIS = [250, 1000, 3000];

export function endpointAt({
  url: given,
  token,
  headers: lines = [],
  env = process.env,
}: UrlOptions): Endpoint {
  const url = parsedUrl(given);
  const address = url.origin + url.pathname.replace(/(\/api\/v1(\/query)?|\/graph)?\/*$/, "");
  const [user, password] = [url.username, url.password].map((part) => querystring.unescape(part));
  const basic =
    user || password ? `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` : undefined;
  const authorization = token?.trim() ? `Bearer ${token.trim().replace(/^Bearer +/i, "")}` : basic;
  const own = Object.fromEntries(
    [...(authorization ? [`Authorization: ${authorization}`] : []), ...lines].map(parsedHeader),
  );
  const secrets = [
    ...Object.values(own).map((value) => value.replace(/^(Bearer|Basic) /, "")),
    url.password,
    password,
    ...url.searchParams.values(),
  ];

  const proxy = proxyFromEnv(url, env);
  const ProxyAgent = url.protocol === "https:" ? HttpsProxyAgent : HttpProxyAgent;
  const options = {
    headers: {
      accept: "application/json",
      "accept-encoding": "gzip",
      "user-agent": "kubectl-nodemix",
      ...own,
    },
    agent: proxy ? new ProxyAgent({ proxy }) : undefined,
  };
  let patienceMillis = FIRST_ANSWER_MILLIS;

  return {
    address,
    redact: (text) => withoutSecrets(text, secrets),
    async get(path, parameters) {
      const target = `${address}${path}?${new URLSearchParams([...url.searchParams, ...Object.entries(parameters)])}`;
      for (let attempt = 0; ; attempt++) {
        const isLast = attempt === BACKOFFS_MILLIS.length;
        const response = await send(target, options, patienceMillis).catch((error: unknown) => {
          if (isLast || codeOf(error) !== "ECONNRESET") throw unreachable(address, error);
        });
        patienceMillis = ANSWER_MILLIS;
        if (response && (isLast || !RETRIED_STATUSES.has(response.status))) return response;
        await sleep(Math.min(response?.retryAfterMillis ?? BACKOFFS_MILLIS[attempt], ANSWER_MILLIS));
      }
    },
  };
}

/** The text is not repeated, since it may hold a password. */
function parsedUrl(given: string): URL {
  const text = given.trim();
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new InputError(
    "--prometheus takes a URL such as http://localhost:9090. For a service in the cluster, pass --prometheus-service NAMESPACE/NAME:PORT.",
  );
}

function parsedHeader(line: string): [name: string, value: string] {
  const [, name, value] = /^\s*([\w-]+)\s*[:=]\s*([ -~]+?)\s*$/.exec(line) ?? [];
  if (name) return [name.toLowerCase(), value];
  throw new InputError(
    '--prometheus-header takes "Name: value". It and the token must be one line of ASCII.',
  );
}

function unreachable(address: string, error: unknown): ExternalError {
  const cause = messageOf(error).trim() || codeOf(error);
  const advice = /certificate/i.test(String(cause))
    ? "Name its authority's file in NODE_EXTRA_CA_CERTS"
    : "Check the URL, network and proxy";
  return new ExternalError(`Cannot reach Prometheus at ${address}: ${cause}. ${advice}.`);
}
