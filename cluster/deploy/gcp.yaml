# Ray on Google Cloud. Set project_id, and sourceImage to a current Deep Learning VM image.
#   make dist && ray up cluster/deploy/gcp.yaml
#   ray dashboard cluster/deploy/gcp.yaml    # a tunnel to port 8265, for `ray job submit` too
cluster_name: flywill
auth_mode: token
max_workers: 9
upscaling_speed: 8
idle_timeout_minutes: 3

provider:
  type: gcp
  project_id: CHANGE-ME
  region: us-central1
  availability_zone: us-central1-a
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  # On demand, because the cluster ends with its head. It offers no cores: they are the drivers'.
  head:
    resources: {CPU: 0}
    node_config:
      machineType: n2-highmem-16
      disks: &disk
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams:
            diskSizeGb: 150
            diskType: zones/us-central1-a/diskTypes/pd-balanced
            sourceImage: projects/deeplearning-platform-release/global/images/family/CHANGE-ME
  learner:
    min_workers: 0
    max_workers: 1
    resources: {CPU: 0, GPU: 1}
    node_config:
      machineType: g2-standard-8
      disks: *disk
      scheduling: [{onHostMaintenance: TERMINATE}]
      metadata:
        items: [{key: install-nvidia-driver, value: "True"}]
  worker:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      machineType: t2d-standard-16
      disks: *disk
      scheduling: [{provisioningModel: SPOT, instanceTerminationAction: DELETE}]

file_mounts:
  ~/flywill-dist: ./dist
setup_commands:
  - bash ~/flywill-dist/install.sh google-api-python-client cryptography
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  # The first setting lets jobs reach the bucket with the head's own credentials.
  - >-
    ulimit -n 65536; GCE_METADATA_ROOT=metadata.google.internal
    ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml
    --dashboard-host=127.0.0.1 --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
