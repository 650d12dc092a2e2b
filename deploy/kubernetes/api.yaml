apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 2
  selector:
    matchLabels: {app: pam-api}
  template:
    metadata:
      labels: {app: pam-api}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named pam would set PAM_PORT
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: api
          image: pam-service
          command: [pam-service, api]
          envFrom:
            - configMapRef: {name: pam-settings}
          ports:
            - {name: http, containerPort: 8000}
          # A pod with the wrong key or bucket never gets requests, and so halts its rollout.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          # Not /readyz: it fails on every pod at once when Redis is away, while the pods can
          # still validate small files and tell other callers to try again.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]} # until the Service has stopped sending requests
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 4Gi} # PAM_MAX_JOB_MEMORY_BYTES for searches, and 1.5 GiB for the rest
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: secrets, mountPath: /run/secrets/pam, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: secrets, secret: {secretName: pam-secrets, defaultMode: 0440}}
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: {app: pam-api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: pam-api}
