# One command on a KubeRay cluster that is made for it and then removed. Set the images, which
# docker/Dockerfile builds, and the bucket. The secret holds AWS_ACCESS_KEY_ID and the like.
#   kubectl apply -f cluster/deploy/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: flywill
spec:
  entrypoint: >-
    python -m flywill train --preset paper --drive diayn --device cuda
    --out s3://CHANGE-ME/runs/diayn
  shutdownAfterJobFinishes: true
  backoffLimit: 3 # another attempt resumes from the bucket
  rayClusterSpec:
    rayVersion: 2.61.0
    enableInTreeAutoscaling: true
    autoscalerOptions: {idleTimeoutSeconds: 180}
    authOptions: {mode: token}
    headGroupSpec:
      # The dashboard is reached through this service, so from within Kubernetes alone.
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          securityContext: {runAsNonRoot: true, runAsUser: 1000}
          containers:
            - name: head
              image: CHANGE-ME/flywill:cpu
              envFrom: [{secretRef: {name: flywill-storage}}]
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: learner
        replicas: 0
        minReplicas: 0
        maxReplicas: 1
        rayStartParams: {num-cpus: "0"}
        template:
          spec:
            securityContext: {runAsNonRoot: true, runAsUser: 1000}
            containers:
              - name: learner
                image: CHANGE-ME/flywill:cuda
                resources:
                  requests: {cpu: "4", memory: 16Gi}
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
      # Add the nodeSelector and tolerations of your spot pool to this group alone.
      - groupName: worker
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            securityContext: {runAsNonRoot: true, runAsUser: 1000}
            containers:
              - name: worker
                image: CHANGE-ME/flywill:cpu
                resources:
                  requests: {cpu: "15", memory: 26Gi}
                  limits: {cpu: "15", memory: 26Gi}
