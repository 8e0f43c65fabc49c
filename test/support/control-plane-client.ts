/** A small client for the rig's API server. Objects and kinds are addressed by `apiVersion` and `kind`. */
import { Agent, request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const PATCH_TYPES = {
  strategic: "application/strategic-merge-patch+json",
  merge: "application/merge-patch+json",
};

export function apiClient(server, certificate, token) {
  const agent = new Agent({ ca: certificate, keepAlive: true, maxSockets: 16 });
  const discovered = new Map();

  /** Rejects with an error that has the HTTP `status`, unless the server accepts the request. */
  async function request(method, path, body = undefined, contentType = "application/json") {
    const content = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": contentType,
      "content-length": Buffer.byteLength(content),
    };
    const response = await new Promise((resolve, reject) => {
      httpsRequest(server + path, { method, agent, headers }, resolve)
        .on("error", reject)
        .end(content);
    });
    const [status, answer] = [response.statusCode, await text(response)];
    if (status >= 300) throw Object.assign(new Error(`${method} ${path}: ${status} ${answer}`), { status });
    return response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : answer;
  }

  async function collectionPath(apiVersion, kind, namespace) {
    const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const known = () => discovered.get(base)?.find((each) => each.kind === kind && !each.name.includes("/"));
    // A custom resource may have been defined since the last look.
    if (!known()) discovered.set(base, (await request("GET", base)).resources);
    const resource = known();
    if (!resource) throw new Error(`The server has no ${kind} in ${apiVersion}`);
    return `${base}${resource.namespaced && namespace ? `/namespaces/${namespace}` : ""}/${resource.name}`;
  }

  const homeOf = ({ apiVersion, kind, metadata }) =>
    collectionPath(apiVersion, kind, metadata.namespace ?? "default");
  const pathOf = async (object) => `${await homeOf(object)}/${object.metadata.name}`;
  const create = async (object) => request("POST", await homeOf(object), object);

  return {
    request,
    create,
    /** All at once, so in no certain order. */
    createAll: (objects) => Promise.all(objects.map(create)),
    /** Defines a custom resource that takes any fields, and waits until it is served. */
    async define(apiVersion, kind, scope = "Cluster") {
      const [[group, version], plural] = [apiVersion.split("/"), `${kind.toLowerCase()}s`];
      const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
      const versions = [{ name: version, served: true, storage: true, schema }];
      await create({
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        // A group under k8s.io needs this annotation.
        metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved" } },
        spec: { group, scope, names: { kind, plural }, versions },
      });
      while (!(await collectionPath(apiVersion, kind).catch(() => false))) await sleep(50);
    },
    get: async (object) => request("GET", await pathOf(object)),
    /** The patch names its target, as a manifest does. */
    async patch(patch, { type = "strategic", subresource = "" } = {}) {
      const path = (await pathOf(patch)) + (subresource && `/${subresource}`);
      return request("PATCH", path, patch, PATCH_TYPES[type]);
    },
    /** In all namespaces, unless one is named. Other options are query parameters, such as `fieldSelector`. */
    async list(apiVersion, kind, { namespace = undefined, ...query } = {}) {
      const path = await collectionPath(apiVersion, kind, namespace);
      const { items } = await request("GET", `${path}?${new URLSearchParams(query)}`);
      return items.map((item) => ({ apiVersion, kind, ...item }));
    },
    remove: async (object) => request("DELETE", `${await pathOf(object)}?gracePeriodSeconds=0`),
    /** Every object of a kind, in all namespaces. */
    async removeAll(apiVersion, kind) {
      const { items } = await request("GET", await collectionPath(apiVersion, kind));
      for (const namespace of new Set(items.map(({ metadata }) => metadata.namespace))) {
        const path = await collectionPath(apiVersion, kind, namespace);
        await request("DELETE", `${path}?gracePeriodSeconds=0`);
      }
    },
    close: () => agent.destroy(),
  };
}
