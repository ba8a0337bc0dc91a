apiVersion: apps/v1
kind: Deployment
metadata:
  name: paceptron
spec:
  # No `replicas`: the autoscaler owns the count, and each apply would undo its work.
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      # Service links would set PACEPTRON_PORT=tcp://..., which stops start-up.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The preStop sleep and PACEPTRON_GRACEFUL_TIMEOUT both have to fit.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: paceptron}
      containers:
        - name: paceptron
          image: paceptron
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: paceptron}
            - secretRef: {name: paceptron-keys, optional: true}
          env:
            # A postgresql:// URL. Without the Secret the pods serve, but monitor nothing.
            - name: PACEPTRON_DATABASE
              valueFrom:
                secretKeyRef: {name: paceptron-database, key: url, optional: true}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 1
            failureThreshold: 60
          # Not /health/ready, which fails while a pod is full: under overload, all would leave the Service at once.
          readinessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Proxies hear that a pod is leaving a little after the pod does, and go on sending to it.
            preStop:
              sleep: {seconds: 10}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory}
