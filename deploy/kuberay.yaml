# A head and two workers for the KubeRay operator. Put in the image built from deploy/Dockerfile, and first make the token:
#   kubectl create secret generic counterplay-ray --from-file=token=<(openssl rand -hex 32 | tr -d '\n')
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: counterplay
spec:
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams: {}
    template: &pod
      spec:
        containers:
          - name: ray
            image: counterplay:latest
            imagePullPolicy: IfNotPresent
            env:
              - {name: RAY_AUTH_MODE, value: token}
              - name: RAY_AUTH_TOKEN
                valueFrom:
                  secretKeyRef: {name: counterplay-ray, key: token}
            resources:
              requests: {cpu: "2", memory: 4Gi}
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: players
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: {}
      template: *pod
