import { NVIDIA_GPU } from "../model/resources.ts";

/** The resource under which the device plugin for this model announces its GPUs. */
export function gpuResource(model: string | undefined): string {
  return /radeon|^mi\d|^v[67]\d0$/i.test(model ?? "") ? "amd.com/gpu" : NVIDIA_GPU;
}

/** The model as the clouds' accelerator labels spell it: `t4` is `nvidia-tesla-t4`, and `l4` is `nvidia-l4`. */
export function acceleratorLabel(model: string): string {
  if (model.startsWith("nvidia-") || gpuResource(model) !== NVIDIA_GPU) return model;
  return /^(k80|m60|p4|p100|v100|t4|a100)$/.test(model) ? `nvidia-tesla-${model}` : `nvidia-${model}`;
}
