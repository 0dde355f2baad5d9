# Your own machines, over SSH. Put in their addresses on a private network, and your user and key.
# `ray up` copies that private key to the head, which uses it to start the workers: make one just for this.
cluster_name: counterplay
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: ubuntu
  ssh_private_key: ~/.ssh/counterplay

# Written by `make cluster`. Run `ray up` from the root of the checkout.
file_mounts:
  ~/counterplay-bundle: ./dist/cluster

setup_commands:
  - bash ~/counterplay-bundle/setup.sh
head_start_ray_commands:
  - bash ~/counterplay-bundle/start.sh head
worker_start_ray_commands:
  - bash ~/counterplay-bundle/start.sh worker $RAY_HEAD_IP
