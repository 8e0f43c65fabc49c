# The node groups of examples/shop, as eksctl defines them.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: us-east-1
availabilityZones: [us-east-1a, us-east-1b, us-east-1c]
managedNodeGroups:
  - name: general
    instanceType: m5.2xlarge
    desiredCapacity: 9
    minSize: 3
    maxSize: 15
  # Databases and queues
  - name: data
    instanceType: r5.2xlarge
    desiredCapacity: 3
    labels: { workload: data }
    taints:
      - { key: dedicated, value: data, effect: NoSchedule }
