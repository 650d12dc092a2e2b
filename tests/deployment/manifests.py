"""What the Kubernetes manifests say."""

from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[2] / "deploy/kubernetes"
SECRETS_FOLDER = "/run/secrets/pam"
KUSTOMIZATION = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())
VARIABLES_OF_PODS = dict(
    line.split("=", 1) for line in KUSTOMIZATION["configMapGenerator"][0]["literals"]
)


def pod_of(part):
    deployment = next(yaml.safe_load_all((FOLDER / f"{part}.yaml").read_text()))
    return deployment["spec"]["template"]["spec"]


def memory_limit_of(part):
    limit = pod_of(part)["containers"][0]["resources"]["limits"]["memory"]
    return int(limit.removesuffix("Gi")) << 30
