apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: pam-worker}
  template:
    metadata:
      labels: {app: pam-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      shareProcessNamespace: true # so that the pod's first process reaps a killed job's children
      terminationGracePeriodSeconds: 30 # longer than PAM_DRAIN_SECONDS
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: pam-service
          command: [pam-worker]
          envFrom:
            - configMapRef: {name: pam-settings}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 5Gi} # above two jobs at PAM_MAX_JOB_MEMORY_BYTES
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
