# Ray on AWS. Set ImageId to a "Deep Learning Base OSS Nvidia Driver GPU AMI" of your region.
#   make dist && ray up cluster/deploy/aws.yaml
#   ray dashboard cluster/deploy/aws.yaml    # a tunnel to port 8265, for `ray job submit` too
cluster_name: flywill
auth_mode: token
max_workers: 9
upscaling_speed: 8
idle_timeout_minutes: 3

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  # On demand, because the cluster ends with its head. It offers no cores: they are the drivers'.
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: r7i.4xlarge
      ImageId: &image ami-CHANGE-ME
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3}}
  learner:
    min_workers: 0
    max_workers: 1
    resources: {CPU: 0, GPU: 1}
    node_config:
      InstanceType: g6.2xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
  worker:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      InstanceType: c7a.4xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/flywill-dist: ./dist
setup_commands:
  - bash ~/flywill-dist/install.sh boto3
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  # The first setting lets jobs reach the bucket with the head's own credentials.
  - >-
    ulimit -n 65536; AWS_EC2_METADATA_DISABLED=false
    ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml
    --dashboard-host=127.0.0.1 --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
