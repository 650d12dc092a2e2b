# Set the image and the settings below, make the secret that docs/deployment.md describes, then:
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pam
resources:
  - namespace.yaml
  - api.yaml
  - worker.yaml
  - redis.yaml
images:
  - name: pam-service
    newName: registry.example.org/pam-service
    newTag: 0.2.0
configMapGenerator:
  - name: pam-settings
    literals:
      - PAM_AUTH=keys
      - PAM_API_KEYS_FILE=/run/secrets/pam/PAM_API_KEYS
      - PAM_ENCRYPTION_KEYS_FILE=/run/secrets/pam/PAM_ENCRYPTION_KEYS
      - AWS_SHARED_CREDENTIALS_FILE=/run/secrets/pam/aws-credentials
      - PAM_REDIS_URL=redis://redis:6379
      - PAM_STORAGE_URL=s3://your-bucket/pam
      - PAM_MAX_REQUESTS_PER_MINUTE=600
      - PAM_VALIDATION_WORKERS=1
      - PAM_CONVERSION_WORKERS=1
      - PAM_MAX_JOB_MEMORY_BYTES=2147483648
      - AWS_DEFAULT_REGION=us-east-1
