# Three machines on AWS. Put in the ImageId of Ubuntu 24.04 for your region.
# Ray's security group lets in SSH, and otherwise only the cluster's own machines.
cluster_name: counterplay
auth_mode: token
max_workers: 2

provider:
  type: aws
  region: us-west-2
  availability_zone: us-west-2a  # one zone, since lock-step play pays for every millisecond
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config: &machine
      InstanceType: m7i.large
      ImageId: ami-REPLACE-ME
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 30}
  worker:
    min_workers: 2
    max_workers: 2
    resources: {}
    node_config: *machine

# Written by `make cluster`. Run `ray up` from the root of the checkout.
file_mounts:
  ~/counterplay-bundle: ./dist/cluster

initialization_commands:
  - cloud-init status --wait || true
  - sudo apt-get update -qq && sudo apt-get install -y -qq python3-venv rsync
setup_commands:
  - bash ~/counterplay-bundle/setup.sh
head_setup_commands:
  - ~/counterplay-venv/bin/pip install -q boto3
head_start_ray_commands:
  - bash ~/counterplay-bundle/start.sh head
worker_start_ray_commands:
  - bash ~/counterplay-bundle/start.sh worker $RAY_HEAD_IP
