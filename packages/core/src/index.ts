/** The library: read a snapshot, load a catalog, advise. */
export type * from "./advise/advice.ts";
export { type AdviseHooks, advise } from "./advise/advise.ts";
export { nodeObjects } from "./advise/node-objects.ts";
export type { AdviseOptions } from "./advise/options.ts";
export { type CatalogRequest, loadCatalog } from "./catalog/load.ts";
export type { Catalog, InstanceType } from "./model/catalog.ts";
export { ExternalError, InputError } from "./model/errors.ts";
export type { NodePool } from "./model/pool.ts";
export type { Snapshot, Warning } from "./model/snapshot.ts";
export { type PoolDefinition, readPools } from "./pools/read.ts";
export { withPools } from "./pools/snapshot.ts";
export { type ClusterOptions, readCluster } from "./read/cluster/cluster.ts";
export { parseManifests, readManifests } from "./read/manifests.ts";
export { snapshotDocument } from "./read/snapshot-file.ts";
export type { RightsizeOptions } from "./rightsize/options.ts";
export type { Rightsizing } from "./rightsize/result.ts";
export { rightsize } from "./rightsize/rightsize.ts";
