/**
 * A second opinion on a plan. It reads the raw manifests and the plan's JSON, and shares no code with the product.
 * It knows the manifests that the test builders make: one container, and no defaults from admission.
 */
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const UNITS = { "": 1, m: 0.001, M: 1e6, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 };

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const idOf = ({ kind, metadata }) => `${metadata.namespace}/${kind}/${metadata.name}`;

function amount(quantity = "0") {
  const [, digits, unit] = /^([\d.]+)(\D*)$/.exec(quantity);
  return digits * UNITS[unit];
}

function meets(labels, { key, operator, values }) {
  const value = labels[key];
  return {
    In: () => values.includes(value),
    NotIn: () => !values.includes(value),
    Exists: () => value !== undefined,
    DoesNotExist: () => value === undefined,
    Gt: () => Number(value) > Number(values[0]),
    Lt: () => Number(value) < Number(values[0]),
  }[operator]();
}

function selects(selector, labels) {
  if (!selector) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((each) => meets(labels, each))
  );
}

function wants({ spec }, { metadata: { name, labels } }) {
  const terms = spec.affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms;
  const isMet = ({ matchExpressions = [], matchFields = [] }) =>
    matchExpressions.length + matchFields.length > 0 &&
    selects({ matchExpressions }, labels) &&
    selects({ matchExpressions: matchFields }, { "metadata.name": name });
  return selects({ matchLabels: spec.nodeSelector }, labels) && (terms?.some(isMet) ?? true);
}

function toleratesAll({ spec }, node) {
  const covers = (taint) => (toleration) =>
    [undefined, taint.key].includes(toleration.key) &&
    [undefined, taint.effect].includes(toleration.effect) &&
    (toleration.operator === "Exists" || toleration.value === taint.value);
  return (node.spec.taints ?? []).every(
    (taint) => taint.effect === "PreferNoSchedule" || spec.tolerations?.some(covers(taint)),
  );
}

function sharePort(a, b) {
  const portsOf = ({ spec }) => spec.containers[0].ports ?? [];
  const clash = (x, y) =>
    x.hostPort === y.hostPort &&
    (x.protocol ?? "TCP") === (y.protocol ?? "TCP") &&
    (!x.hostIP || !y.hostIP || x.hostIP === y.hostIP);
  return portsOf(a).some((x) => portsOf(b).some((y) => clash(x, y)));
}

function together(a, b, topologyKey) {
  const [here, there] = [a, b].map(({ node }) => node.metadata.labels[topologyKey]);
  return here !== undefined && here === there;
}

/** What is wrong with the advice, in words. `nodes` are the plan's Node objects. */
export function recheck(objects, { plan, unschedulable }, nodes) {
  const ofKind = (...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
  const podOf = (owner, node) => {
    const { metadata, spec } = owner.spec.template;
    return {
      id: idOf(owner),
      owner,
      namespace: owner.metadata.namespace,
      labels: metadata.labels,
      spec,
      node,
    };
  };
  const workloads = ofKind("Deployment", "StatefulSet");
  const placed = plan.nodes.flatMap(({ pods }, n) =>
    workloads.flatMap((owner) =>
      Array.from({ length: pods[idOf(owner)] ?? 0 }, () => podOf(owner, nodes[n])),
    ),
  );
  const daemons = ofKind("DaemonSet")
    .flatMap((owner) => nodes.map((node) => podOf(owner, node)))
    .filter((pod) => wants(pod, pod.node) && toleratesAll(pod, pod.node));
  const cluster = { nodes, pods: [...placed, ...daemons], ofKind };

  const miscounted = workloads.filter((owner) => {
    const refused = unschedulable.find(({ workload }) => workload === idOf(owner))?.pods ?? 0;
    return placed.filter((pod) => pod.owner === owner).length + refused !== owner.spec.replicas;
  });
  const faults = [
    ...miscounted.map((owner) => `${idOf(owner)} has pods that are neither placed nor reported`),
    ...plan.nodes.flatMap(({ pool }, n) =>
      overdrawn(
        cluster,
        nodes[n],
        plan.nodes[n].allocatable ?? plan.pools.find(({ name }) => name === pool).allocatable,
      ),
    ),
    ...placed.flatMap((pod) =>
      Object.entries(RULES)
        .filter(([, holds]) => !holds(pod, cluster))
        .map(([rule]) => `${pod.id} breaks its ${rule} on ${pod.node.metadata.name}`),
    ),
  ];
  return [...new Set(faults)];
}

function overdrawn({ pods }, node, allocatable) {
  const requests = pods
    .filter((pod) => pod.node === node)
    .map(
      ({
        owner,
        spec: {
          containers: [{ resources }],
        },
      }) => ({
        pods: "1",
        volumes: String(owner.spec.volumeClaimTemplates?.length ?? 0),
        ...resources.limits,
        ...resources.requests,
      }),
    );
  const room = {
    ...node.status.allocatable,
    volumes: String(allocatable["attachable-volumes"] ?? 1000),
  };
  return [...new Set(requests.flatMap(Object.keys))]
    .filter((name) => sum(requests.map((each) => amount(each[name]))) > amount(room[name]) + 1e-6)
    .map((name) => `${node.metadata.name} lacks ${name}`);
}

/** Whether an affinity term or spread constraint of `pod` counts `other`. */
function counts(rule, pod, other, { ofKind }) {
  const {
    labelSelector,
    namespaces = [],
    namespaceSelector,
    matchLabelKeys = [],
    mismatchLabelKeys = [],
  } = rule;
  const home = ofKind("Namespace").find(({ metadata }) => metadata.name === other.namespace);
  const isInScope =
    namespaces.length > 0 || namespaceSelector
      ? namespaces.includes(other.namespace) || selects(namespaceSelector, home?.metadata.labels ?? {})
      : other.namespace === pod.namespace;
  return (
    isInScope &&
    selects(labelSelector, other.labels) &&
    matchLabelKeys.every((key) => other.labels[key] === pod.labels[key]) &&
    mismatchLabelKeys.every((key) => other.labels[key] !== pod.labels[key])
  );
}

const RULES = {
  "node affinity": (pod) => wants(pod, pod.node),
  tolerations: (pod) => toleratesAll(pod, pod.node),
  "host ports": (pod, { pods }) =>
    !pods.some((other) => other !== pod && other.node === pod.node && sharePort(pod, other)),
  "anti-affinity": (pod, cluster) =>
    (pod.spec.affinity?.podAntiAffinity?.[REQUIRED] ?? []).every((term) =>
      cluster.pods.every(
        (other) =>
          other === pod || !together(pod, other, term.topologyKey) || !counts(term, pod, other, cluster),
      ),
    ),
  affinity(pod, cluster) {
    const terms = pod.spec.affinity?.podAffinity?.[REQUIRED] ?? [];
    const partners = cluster.pods.filter((other) => terms.every((term) => counts(term, pod, other, cluster)));
    // The first pod of a group is its own partner. Where the group is one workload, the rest have joined it.
    const isAlone = partners.every(({ id }) => id === pod.id);
    return terms.every(({ topologyKey }) => {
      const near = partners.filter((other) => together(pod, other, topologyKey));
      return near.length > 0 && (!isAlone || near.length === partners.length);
    });
  },
  "topology spread"(pod, cluster) {
    const constraints = (pod.spec.topologySpreadConstraints ?? []).filter(
      ({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule",
    );
    const hasKeys = ({ metadata }) => constraints.every(({ topologyKey }) => topologyKey in metadata.labels);
    return hasKeys(pod.node) && constraints.every((each) => isWithinSkew(each, pod, cluster, hasKeys));
  },
  "volume's zone"(pod, { pods, ofKind }) {
    const prefixes = (pod.owner.spec.volumeClaimTemplates ?? []).map(
      ({ metadata }) => `${metadata.name}-${pod.owner.metadata.name}-`,
    );
    const volumes = ofKind("PersistentVolume").filter(({ metadata }) =>
      metadata.name.startsWith(prefixes[0]),
    );
    const isInReach = ({ spec }) =>
      selects(spec.nodeAffinity.required.nodeSelectorTerms[0], pod.node.metadata.labels);
    const neighbours = pods.filter(
      (other) => other.id === pod.id && together(pod, other, "topology.kubernetes.io/zone"),
    );
    return volumes.length === 0 || volumes.filter(isInReach).length >= Math.max(1, neighbours.length);
  },
};

/** Pods of other workloads may arrive later and tip the balance, so only a workload's own spread can be judged. */
function isWithinSkew(constraint, pod, cluster, hasKeys) {
  const { topologyKey, maxSkew, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const members = cluster.pods.filter((other) => counts(constraint, pod, other, cluster));
  if (members.some(({ id }) => id !== pod.id)) return true;
  const eligible = cluster.nodes.filter(
    (node) =>
      hasKeys(node) &&
      (nodeAffinityPolicy === "Ignore" || wants(pod, node)) &&
      (nodeTaintsPolicy !== "Honor" || toleratesAll(pod, node)),
  );
  const domainOf = ({ metadata }) => metadata.labels[topologyKey];
  const podsIn = (domain) => members.filter(({ node }) => domainOf(node) === domain).length;
  const domains = [...new Set(eligible.map(domainOf))];
  const fewest = domains.length < minDomains ? 0 : Math.min(...domains.map(podsIn));
  return podsIn(domainOf(pod.node)) - fewest <= maxSkew;
}
