/** Tells without parsing whether a text may hold pool documents, so that other input never loads their parser. */

const API_GROUP =
  /apiVersion["']?\s*:\s*["']?(eksctl\.io|karpenter\.(sh|k8s\.aws|azure\.com)|(\w+\.)?cluster\.x-k8s\.io|kops(\.k8s\.io)?|container\.cnrm\.cloud\.google\.com|cloud\.google\.com|containerservice\.azure\.com|(eks|ec2)\.services\.k8s\.aws|[\w.]+\.upbound\.io|(machine|autoscaling)\.openshift\.io|core\.gardener\.cloud)\//;
const KIND =
  /kind["']?\s*:\s*["']?(\w*(Cluster|ControlPlane|Pool|NodeClass|Template)|(Cluster|Kubeadm|Nodeadm|EKS)Config|Machine(Deployment|Set|Autoscaler|HealthCheck)|InstanceGroup|ComputeClass|Node[gG]roup|Shoot|Subnet)\b/;

/** Also true for the objects that pools refer to, such as machine templates and clusters. */
export function mentionsPools(text: string): boolean {
  return API_GROUP.test(text) && KIND.test(text);
}

/** Blanks the YAML documents that are themselves such objects. The others keep their lines. */
export function withoutPoolDocuments(text: string): string {
  const isPoolDocument = (piece: string): boolean =>
    mentionsPools(piece.match(/^(apiVersion|kind):.*/gm)?.join("\n") ?? "");
  return splitDocuments(text)
    .map((piece) => (isPoolDocument(piece) ? piece.replace(/^(?!---).+/gm, "") : piece))
    .join("");
}

/** Cuts before each `---` line. The pieces add up to the text. */
export function splitDocuments(text: string): string[] {
  return text.split(/(?<=\n)(?=---(?:\s|$))/);
}
