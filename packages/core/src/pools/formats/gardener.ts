import { type Adapter, GARDENER_NAME_LABEL, type Layout } from "../layout.ts";
import { nameOf } from "../objects.ts";
import { stated } from "../text/field.ts";

export const gardener: Adapter = (objects) =>
  objects.ofKind(/^core\.gardener\.cloud\/\w+ Shoot$/).flatMap((shoot) =>
    shoot.at("spec.provider.workers").items.map(
      (worker): Layout => ({
        format: "gardener",
        parts: [worker],
        name: worker.at("name"),
        nameLabels: [GARDENER_NAME_LABEL],
        cluster: nameOf(shoot),
        provider: shoot.at("spec.provider.type").known,
        location: shoot.at("spec.region"),
        type: worker.at("machine.type"),
        image: worker.at("machine.architecture"),
        min: worker.at("minimum"),
        max: worker.at("maximum"),
        // Gardener refuses to take a zone away from a pool.
        zones: worker.at("zones").exists ? worker.at("zones") : undefined,
        labels: [worker.at("labels")],
        taints: [worker.at("taints")],
        maxPods: stated(worker.at("kubernetes.kubelet.maxPods"), shoot.at("spec.kubernetes.kubelet.maxPods")),
        fixed: worker.at("updateStrategy").text?.includes("InPlace") ? ["type", "zones"] : ["zones"],
      }),
    ),
  );
