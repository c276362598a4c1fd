# For the Dask Kubernetes operator. Set the image, then:  kubectl apply -f kubernetes.yaml
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: distbayes
spec:
  worker:
    replicas: 4
    spec:
      containers:
        - name: worker
          image: &image registry.example.com/distbayes:0.2.0
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "4", --memory-limit, 8GiB]
          resources:
            limits: {cpu: "4", memory: 8Gi}
  scheduler:
    spec:
      containers:
        - name: scheduler
          image: *image
          args: [dask, scheduler]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
            - {name: http-dashboard, containerPort: 8787, protocol: TCP}
          readinessProbe:
            httpGet: {port: http-dashboard, path: /health}
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: distbayes
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
        - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
