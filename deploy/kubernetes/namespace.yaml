apiVersion: v1
kind: Namespace
metadata:
  name: pam
  labels:
    pod-security.kubernetes.io/enforce: restricted
