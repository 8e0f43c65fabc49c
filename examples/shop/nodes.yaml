# Today's nodes, over three zones: nine m5.2xlarge in the general pool and three r5.2xlarge in the data pool.
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-11.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-1-11.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1a
spec:
  providerID: aws:///us-east-1a/i-0000000010000000b
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-12.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-1-12.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1a
spec:
  providerID: aws:///us-east-1a/i-0000000010000000c
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-13.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-1-13.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1a
spec:
  providerID: aws:///us-east-1a/i-0000000010000000d
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-11.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-2-11.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1b
spec:
  providerID: aws:///us-east-1b/i-0000000020000000b
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-12.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-2-12.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1b
spec:
  providerID: aws:///us-east-1b/i-0000000020000000c
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-13.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-2-13.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1b
spec:
  providerID: aws:///us-east-1b/i-0000000020000000d
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-11.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-3-11.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1c
spec:
  providerID: aws:///us-east-1c/i-0000000030000000b
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-12.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-3-12.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1c
spec:
  providerID: aws:///us-east-1c/i-0000000030000000c
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-13.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: general
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-3-13.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1c
spec:
  providerID: aws:///us-east-1c/i-0000000030000000d
status:
  capacity: { cpu: 8, memory: 32110592Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 31093760Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-1-21.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: data
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-1-21.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: r5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1a
    workload: data
spec:
  providerID: aws:///us-east-1a/i-00000000100000015
  taints:
    - { key: dedicated, value: data, effect: NoSchedule }
status:
  capacity: { cpu: 8, memory: 65028096Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 64011264Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-2-21.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: data
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-2-21.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: r5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1b
    workload: data
spec:
  providerID: aws:///us-east-1b/i-00000000200000015
  taints:
    - { key: dedicated, value: data, effect: NoSchedule }
status:
  capacity: { cpu: 8, memory: 65028096Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 64011264Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-3-21.ec2.internal
  labels:
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: data
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: ip-10-0-3-21.ec2.internal
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: r5.2xlarge
    topology.kubernetes.io/region: us-east-1
    topology.kubernetes.io/zone: us-east-1c
    workload: data
spec:
  providerID: aws:///us-east-1c/i-00000000300000015
  taints:
    - { key: dedicated, value: data, effect: NoSchedule }
status:
  capacity: { cpu: 8, memory: 65028096Ki, ephemeral-storage: 80Gi, pods: 58 }
  allocatable: { cpu: 7910m, memory: 64011264Ki, ephemeral-storage: 71Gi, pods: 58 }
  nodeInfo: { kubeletVersion: v1.34.1 }
