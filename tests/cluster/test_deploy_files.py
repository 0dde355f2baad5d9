import json
from importlib.metadata import distribution

import jsonschema
import pytest
import yaml
from support import ROOT

SCHEMA = json.loads(distribution("ray").locate_file("ray/autoscaler/ray-schema.json").read_text())


@pytest.mark.parametrize("name", ["ssh", "aws", "gcp"])
def test_cluster_files_fit_rays_schema_and_override_its_defaults(name):
    config = yaml.safe_load((ROOT / "deploy" / f"{name}.yaml").read_text())
    jsonschema.validate(config, SCHEMA)
    # The defaults would install a nightly Ray and put the dashboard on every interface.
    assert all(config[key] for key in ("setup_commands", "head_start_ray_commands", "worker_start_ray_commands"))
    assert config["auth_mode"] == "token" and "security_group" not in config["provider"]


def test_the_kuberay_cluster_is_closed_and_needs_a_token():
    spec = yaml.safe_load((ROOT / "deploy" / "kuberay.yaml").read_text())["spec"]
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        (container,) = group["template"]["spec"]["containers"]
        assert {"name": "RAY_AUTH_MODE", "value": "token"} in container["env"]
