# Three machines on Google Cloud. Put in your project's id.
# No firewall rule is added: a default network keeps Ray's ports to its own machines.
cluster_name: counterplay
auth_mode: token
max_workers: 2

provider:
  type: gcp
  region: us-west1
  availability_zone: us-west1-a
  project_id: replace-me

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 2}
    node_config: &machine
      machineType: n2-standard-2
      disks:
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams:
            diskSizeGb: 30
            sourceImage: projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64
  worker:
    min_workers: 2
    max_workers: 2
    resources: {CPU: 2}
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
  - ~/counterplay-venv/bin/pip install -q google-api-python-client
head_start_ray_commands:
  - bash ~/counterplay-bundle/start.sh head
worker_start_ray_commands:
  - bash ~/counterplay-bundle/start.sh worker $RAY_HEAD_IP
