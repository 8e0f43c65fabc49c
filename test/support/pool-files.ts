/** Small projects for the tests of `check` and the editor. */
import { dump } from "js-yaml";
import { deployment } from "./objects.ts";

/** An eksctl file whose first group starts on line 7. */
export function eksctl(groups, { name = "shop", region = "us-east-1" } = {}) {
  const head = { apiVersion: "eksctl.io/v1alpha5", kind: "ClusterConfig", metadata: { name, region } };
  return dump({ ...head, managedNodeGroups: groups }, { flowLevel: 3 });
}

export const group = (instanceType, desiredCapacity, more = {}) => ({
  name: "general",
  instanceType,
  desiredCapacity,
  ...more,
});

export const manifests = (...objects) => objects.map((each) => dump(each, { noRefs: true })).join("---\n");

/** Twelve pods that need 6 CPUs and 12 GiB. */
export const WEB = manifests(deployment("web", { replicas: 12, cpu: "500m", memory: "1Gi" }));
