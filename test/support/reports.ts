/** Advice for reports to show. */
import { advise } from "@nodemix/core";
import { range } from "@nodemix/core/model/collections";
import { catalogOf, daemonSet, deployment, node, snapshotOf } from "./objects.ts";

export const HOSTILE_NAMES = [
  '<img src=x onerror="alert(1)">',
  "</style></svg><script>alert(1)</script>",
  "a|b `c` **d** [link](https://example.com) www.example.com",
  "@octocat #12 :smile: a@example.com $x$",
  '=HYPERLINK("https://example.com");+1',
  "{a|b} &amp; \u001b[31m\u202e\n# heading",
  "long".repeat(60),
];

export const reportCatalog = () => catalogOf(["small", 4, 16, 0.2], ["large", 16, 64, 1]);
export const largeNodes = (count, options = {}) =>
  range(count).map((n) =>
    node(`node-${n}`, { type: "large", cpu: "16", memory: "64Gi", pods: 110, ...options }),
  );
export const someWorkloads = () => [
  deployment("web", { cpu: "1", memory: "2Gi", replicas: 4, namespace: "shop" }),
  deployment("cache", { cpu: "500m", memory: "6Gi", replicas: 2, namespace: "data" }),
  daemonSet("agent", { namespace: "ops" }),
];

export const adviceOn = (snapshot, options = {}, catalog = reportCatalog()) =>
  advise(snapshot, catalog, { fit: "packed", rollouts: 0, ...options });

/** Every name that a user can choose is hostile. */
export async function hostileAdvice() {
  const [first, second, third] = HOSTILE_NAMES;
  const snapshot = snapshotOf(
    HOSTILE_NAMES.map((name) => deployment(name, { namespace: name, cpu: "1" })),
    deployment(second, { cpu: "99" }),
    largeNodes(2, { zone: first, labels: { "eks.amazonaws.com/nodegroup": third } }),
  );
  const warnings = HOSTILE_NAMES.map((message) => ({ code: "test", message }));
  const catalog = { ...catalogOf([first, 4, 16, 0.2], ["large", 16, 64, 1]), source: second };
  return adviceOn({ ...snapshot, warnings }, {}, catalog);
}

/** The advice, as if each of its nodes and workloads were there many times, in as many namespaces. */
export function multiplied(advice, times) {
  const { plan, bill } = advice;
  const copies = (items, field) =>
    range(times).flatMap((copy) =>
      items.map((item) => ({ ...item, [field]: `${item[field]}${copy || ""}` })),
    );
  return {
    ...advice,
    plan: { ...plan, nodes: copies(plan.nodes, "name") },
    bill: { ...bill, workloads: copies(bill.workloads, "id"), namespaces: copies(bill.namespaces, "name") },
    unschedulable: copies(advice.unschedulable, "workload"),
    warnings: copies(advice.warnings, "message"),
  };
}
