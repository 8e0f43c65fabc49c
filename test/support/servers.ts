/** Loopback servers and kubeconfigs that last for one test. */
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { tempFolder } from "./cli.ts";

export async function serve(handler = undefined) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** The path of a kubeconfig with one context, named `test`. */
export function kubeconfigOf(cluster, user = {}, context = {}) {
  const config = {
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test", ...context } }],
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user }],
  };
  return join(tempFolder({ config: JSON.stringify(config) }), "config");
}

/** A kubeconfig user who logs in by running this script, which leaves the credential in `status`. */
export function loginHelper(script) {
  const apiVersion = "client.authentication.k8s.io/v1";
  const print = `console.log(JSON.stringify({ apiVersion: "${apiVersion}", kind: "ExecCredential", status }))`;
  return { exec: { apiVersion, command: process.execPath, args: ["-e", `${script};${print}`] } };
}
