/** What a pod's volumes demand of its node: a place in the topology, and attachment slots. */
import { isDefined, unique } from "../model/collections.ts";
import { type Selector, wellKnownLabel, ZONE } from "../model/labels.ts";
import type { Entry, Inventory } from "./inventory.ts";
import type { ClaimSpec, PodSpec } from "./pod-spec.ts";

/** Drivers and provisioners of cloud disks, which count against the node's attach limit. */
export const BLOCK_DRIVER = /ebs|gce-pd|pd\.csi|azure-disk|disk\.csi|linodebs|dobs/;

export interface VolumeNeeds {
  affinity: Selector[][];
  attachments: number;
}

interface ClaimNeeds {
  terms: Selector[];
  attaches: boolean;
}

export class Volumes {
  readonly #byClaim = new Map<string, Entry<"PersistentVolume">>();
  readonly #defaultClass: Entry<"StorageClass"> | undefined;

  constructor(private readonly inventory: Inventory) {
    for (const volume of inventory.all("PersistentVolume")) {
      const { claimRef } = volume.spec;
      if (claimRef) this.#byClaim.set(`${claimRef.namespace}/${claimRef.name}`, volume);
    }
    this.#defaultClass = inventory
      .all("StorageClass")
      .find(
        ({ metadata }) =>
          String(metadata.annotations["storageclass.kubernetes.io/is-default-class"]) === "true",
      );
  }

  /** `templated` are the claims that a StatefulSet makes for this pod, which may or may not exist yet. */
  needsOf(spec: PodSpec, namespace: string, templated: Map<string, ClaimSpec>): VolumeNeeds {
    const claims = unique([...claimNames(spec), ...templated.keys()]).map((name) => {
      const claim = this.inventory.get("PersistentVolumeClaim", name, namespace)?.spec ?? templated.get(name);
      const volume =
        this.inventory.get("PersistentVolume", claim?.volumeName ?? "") ??
        this.#byClaim.get(`${namespace}/${name}`);
      return volume ? boundNeeds(volume) : this.#unboundNeeds(claim);
    });
    for (const { ephemeral } of spec.volumes) {
      if (ephemeral) claims.push(this.#unboundNeeds(ephemeral.volumeClaimTemplate.spec));
    }
    const inline = spec.volumes.filter(
      (each) => each.awsElasticBlockStore ?? each.gcePersistentDisk ?? each.azureDisk,
    );
    return {
      affinity: claims.map(({ terms }) => terms).filter((terms) => terms.length > 0),
      attachments: inline.length + claims.filter(({ attaches }) => attaches).length,
    };
  }

  /** Whether only one node at a time can mount this claim. */
  isSingleNode(name: string, namespace: string): boolean {
    const claim = this.inventory.get("PersistentVolumeClaim", name, namespace)?.spec;
    return claim !== undefined && claim.accessModes.length > 0 && !isShared(claim);
  }

  /** A claim of unknown class is taken for a cloud disk, unless many nodes can mount it. */
  #unboundNeeds(claim: ClaimSpec | undefined): ClaimNeeds {
    const className = claim?.storageClassName;
    const storageClass =
      className === undefined ? this.#defaultClass : this.inventory.get("StorageClass", className);
    if (!storageClass) return { terms: [], attaches: !claim || !isShared(claim) };
    return {
      terms: storageClass.allowedTopologies.map(({ matchLabelExpressions }) =>
        matchLabelExpressions.map(({ key, values }) => ({ key, operator: "In", values })),
      ),
      attaches: BLOCK_DRIVER.test(storageClass.provisioner),
    };
  }
}

export function claimNames({ volumes }: PodSpec): string[] {
  return unique(volumes.map((volume) => volume.persistentVolumeClaim?.claimName).filter(isDefined));
}

function isShared({ accessModes }: ClaimSpec): boolean {
  return accessModes.some((mode) => mode.endsWith("Many"));
}

function boundNeeds({ metadata, spec }: Entry<"PersistentVolume">): ClaimNeeds {
  const stated = spec.nodeAffinity.required.nodeSelectorTerms;
  // Older volumes have a zone label instead; a regional disk joins its zones with "__".
  const zones = wellKnownLabel(metadata.labels, ZONE)?.split("__");
  const inTree = spec.awsElasticBlockStore ?? spec.gcePersistentDisk ?? spec.azureDisk;
  return {
    terms: stated.length === 0 && zones ? [[{ key: ZONE, operator: "In", values: zones }]] : stated,
    attaches: inTree !== undefined || BLOCK_DRIVER.test(spec.csi?.driver ?? ""),
  };
}
